// Restores the early exit of a nest that Frontend/SearchNest.h has removed.
//
// A copy of the nest, sliced down to its exit test, finds the first iteration
// that exits, as a minimum. The original statements then skip later iterations.
#include "Frontend/SearchNest.h"
#include "Model/Recurrences/Recurrence.h"
#include "Support/RejectReason.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace polylift {
namespace {

class ExitFinder {
public:
  ExitFinder(const RecurrenceContext &Context, Array &Marker)
      : Context(Context), M(Context.M), Marker(Marker),
        First(addScalar(M, "the first exit", Marker.Type)) {
    First.InitialValue = ConstantInt::get(Marker.Type, INT64_MAX);
  }
  /// Returns false if the exit test cannot run ahead of the other statements.
  bool run();

private:
  bool isResultStatement(const Statement &S) const;
  std::optional<Statement> slice(const Statement &S);
  bool findSlices();
  bool readsWrittenMemory(const Statement &Slice,
                          const Statement &Source) const;
  void addMinimum(Statement &Slice);
  void addPredicate(Statement &S);

  const RecurrenceContext &Context;
  Model &M;
  /// The scalar that becomes nonzero on an exit.
  Array &Marker;
  Array &First;
  /// The scalars on which the exit test depends.
  SetVector<Array *> Needed;
  SmallVector<std::pair<Statement, Statement *>, 2> Slices;
};

/// Returns true if `S` computes a live-out, after the last iteration.
bool ExitFinder::isResultStatement(const Statement &S) const {
  isl::set Iterations =
      truncateDimensions(Context.Info.Flow.getDomain(M.Nest.getLoopLatch()), 1);
  return isEmpty(truncateDimensions(S.Domain, 1).intersect(Iterations)) &&
         all_of(S.Accesses, [](const Access &A) {
           return !A.IsWrite || !A.Target->LiveOutPhis.empty();
         });
}

std::optional<Statement> ExitFinder::slice(const Statement &S) {
  Statement Slice = cloneStatement(S);
  auto IsNeeded = [&](const Access &A) { return Needed.contains(A.Target); };
  if (!sliceStatement(Slice, IsNeeded, Context.Optimizer) ||
      readsWrittenMemory(Slice, S))
    return std::nullopt;
  return Slice;
}

bool ExitFinder::findSlices() {
  Needed.insert(&Marker);
  for (size_t Count = 0;
       std::exchange(Count, Needed.size()) != Needed.size();) {
    Slices.clear();
    for (Statement &S : M.Statements) {
      if (isResultStatement(S) || none_of(S.Accesses, [&](const Access &A) {
            return A.IsWrite && Needed.contains(A.Target);
          }))
        continue;
      std::optional<Statement> Slice = slice(S);
      if (!Slice)
        return false;
      for (const Access &A : Slice->Accesses)
        if (A.Target->Kind == Array::StorageKind::Scalar)
          Needed.insert(A.Target);
      Slices.emplace_back(std::move(*Slice), &S);
    }
  }
  return true;
}

/// Returns true if `Slice` may read memory that an earlier instance wrote.
bool ExitFinder::readsWrittenMemory(const Statement &Slice,
                                    const Statement &Source) const {
  for (const Access &Read : Slice.Accesses) {
    if (Read.Target->Kind != Array::StorageKind::Memory)
      continue;
    for (AccessRef Write : M.getAccessesTo(*Read.Target)) {
      if (!Write->IsWrite)
        continue;
      isl::map Pairs = Write->Relation.apply_range(Read.Relation.reverse());
      bool MayPrecede =
          Write.Stmt->Order[1] < Source.Order[1] ||
          (Write.Stmt->Order[1] == Source.Order[1] && Source.getDepth() > 1);
      if (!isEmpty(Pairs.order_lt(isl::dim::in, 0, isl::dim::out, 0)) ||
          (MayPrecede && !isEmpty(equateLeadingDimensions(Pairs, 1))))
        return true;
    }
  }
  return false;
}

/// Replaces the marker in `Slice`: it reads as zero, and storing any other
/// value lowers `First` to the current iteration.
void ExitFinder::addMinimum(Statement &Slice) {
  {
    StatementEditor Editor(Slice);
    for (unsigned Index : seq<unsigned>(Slice.Accesses.size())) {
      if (Slice.Accesses[Index].Target != &Marker)
        continue;
      for (Instruction *I : getAccessUsers(Slice, Index)) {
        IRBuilder<> B(I);
        if (isa<LoadInst>(I)) {
          I->replaceAllUsesWith(B.getInt64(0));
        } else {
          Access Element = makeScalarAccess(First, Slice);
          Value *Exit =
              B.CreateSelect(B.CreateIsNull(I->getOperand(0)),
                             First.InitialValue, Slice.Body->getArg(0));
          Value *Old =
              B.CreateLoad(First.Type, Editor.addAccess(Element, false));
          B.CreateStore(B.CreateBinaryIntrinsic(Intrinsic::smin, Old, Exit),
                        Editor.addAccess(Element, true));
        }
        I->eraseFromParent();
      }
    }
  }
  removeDeadCode(Slice, Context.Optimizer);
}

void ExitFinder::addPredicate(Statement &S) {
  S.IsOpaque = true;
  auto IsReadAfterLoop = [&](const Array &Target) {
    // A read-modify-write is never privatized, and may become a reduction.
    bool IsUpdated = any_of(S.Accesses, [&](const Access &A) {
      return !A.IsWrite && A.Target == &Target;
    });
    return !Target.IsDeadAfterNest ||
           (!IsUpdated && any_of(M.getAccessesTo(Target), [&](AccessRef A) {
             return isResultStatement(*A.Stmt);
           }));
  };
  // Privatization would take the value of the last iteration, which is skipped.
  for (Access &Write : S.Accesses)
    if (Write.IsWrite && IsReadAfterLoop(*Write.Target))
      Write.IsMustAccess = false;
  StatementEditor Editor(S);
  IRBuilder<> B(&*S.Body->front().getFirstNonPHIOrDbgOrAlloca());
  Value *IsSkipped = B.CreateICmpSGT(
      S.Body->getArg(0),
      B.CreateLoad(First.Type,
                   Editor.addAccess(makeScalarAccess(First, S), false)));
  ReplaceInstWithInst(
      SplitBlockAndInsertIfThen(IsSkipped, B.GetInsertPoint(), true),
      ReturnInst::Create(B.getContext()));
}

bool ExitFinder::run() {
  if (!findSlices() || !reserveRewriteWork())
    return false;
  for (Statement &S : M.Statements) {
    ++S.Order[0];
    if (!isResultStatement(S))
      addPredicate(S);
  }
  DenseMap<Array *, Array *> Copies;
  for (Array *Scalar : drop_begin(Needed)) {
    Copies[Scalar] = &addScalar(M, Scalar->Name, Scalar->Type);
    Copies[Scalar]->InitialValue = Scalar->InitialValue;
  }
  for (auto &[Slice, Source] : Slices) {
    for (Access &A : Slice.Accesses)
      A.Target = Copies.lookup_or(A.Target, A.Target);
    addMinimum(Slice);
    Slice.Cost = Source->Cost /= 2;
    M.Statements.push_back(std::move(Slice));
  }
  renumberStatements(M);
  return true;
}

} // namespace

Error restoreEarlyExit(const RecurrenceContext &Context) {
  Model &M = Context.M;
  Value *Expected = getExpectedTripCount(M.Nest);
  auto Marker = find_if(
      M.Arrays, [&](const Array &A) { return A.InitialValue == Expected; });
  SymbolicEvaluator &Evaluator = Context.Info.Evaluator;
  std::optional<SymbolicValue> TripCount = Evaluator.evaluate(Expected);
  if (Marker == M.Arrays.end() || !TripCount ||
      !ExitFinder(Context, *Marker).run())
    return reject(RejectTag::EarlyExit, {},
                  "the exit test cannot run ahead of earlier iterations");
  M.ExpectedTripCount = Evaluator.toParametric(TripCount->Value);
  return Error::success();
}

} // namespace polylift
