// Replaces a running sum with a scan. Slices of its statements store their
// terms in a temporary, one new statement replaces each term with its partial
// sum, and the original statements read those.
#include "Model/Recurrences/Recurrence.h"
#include "Model/Reductions/RecurrenceChain.h"

using namespace llvm;

namespace polylift {
namespace {

class ScanBuilder {
public:
  ScanBuilder(const RecurrenceContext &Context, Recurrence &R)
      : Context(Context), M(Context.M), R(R), Ty(R.Written.Type) {
    if (Ty->isPointerTy())
      Ty = Type::getInt64Ty(Ty->getContext());
  }

  /// Returns false unless every link only adds to the value.
  bool analyze();
  void build();

private:
  Constant *getIdentity(bool IsFactor) const {
    return Ty->isIntegerTy() ? Constant::getNullValue(Ty)
                             : ConstantFP::get(Ty, IsFactor ? 1.0 : -0.0);
  }
  /// Returns term `Slot` of the iteration `Counters`, or its factor.
  Access getTerm(Affs Counters, const Statement &S, unsigned Slot,
                 bool IsFactor = false) const {
    Counters.push_back(makeConstant(S.Domain, Slot));
    return makeElementAccess(*Lists[IsFactor], Ty, Counters);
  }
  isl::set getAllTerms() const;
  void addTermStatement(ChainLink &Link, unsigned &Slot);
  Access getAccumulator(const Statement &S) const;
  void addInitialization();
  void addClearing();
  void addScanStatement();

  const RecurrenceContext &Context;
  Model &M;
  Recurrence &R;
  Type *Ty;
  /// The bounding box of the recurrence's iterations.
  isl::set Iterations;
  /// The number of terms in one iteration.
  unsigned SlotCount = 0;
  bool IsFused = false;
  /// The terms, then any factors.
  SmallVector<Array *, 2> Lists;
  /// Holds the running sum if the program has no fixed element for it.
  Array *Scalar = nullptr;
};

bool ScanBuilder::analyze() {
  if (!Ty->isIntegerTy(32) && !Ty->isIntegerTy(64) && !Ty->isFloatingPointTy())
    return false;
  if (R.IsFixedElement &&
      R.Written.getAlignment() < Ty->getScalarSizeInBits() / 8)
    return false;
  for (const ChainLink &Link : R.Links) {
    RecurrenceChain Steps(Link.Step);
    if (Link.Step.Load->getType() != R.Written.Type)
      return false;
    if (Link.Step.Store->getValueOperand() == Link.Step.Load)
      continue;
    if (Ty->isIntegerTy()
            ? Steps.Kind != RecurKind::Add
            : Steps.Kind != RecurKind::FAdd || !Steps.hasFixedTermCount())
      return false;
    SlotCount += Ty->isIntegerTy() ? 1 : Steps.Steps.size();
    IsFused |= Steps.isFused();
  }
  // The terms are contiguous only if the initial value, at (-1, 0, ...), does
  // not widen an inner dimension.
  Iterations = getBoundingBox(R.getWriter().Domain);
  return SlotCount > 0 &&
         all_of(drop_begin(getBounds(Iterations)), [](const Interval &Range) {
           return getMaximum(Range.First) == 0;
         });
}

isl::set ScanBuilder::getAllTerms() const {
  unsigned Slot = getRank(Iterations);
  return Iterations.add_dims(isl::dim::set, 1)
      .lower_bound_si(isl::dim::set, Slot, 0)
      .upper_bound_val(isl::dim::set, Slot,
                       isl::val(IslScope::getContext(), SlotCount - 1));
}

/// Makes the slice of `Link` store its terms from `Slot` on.
void ScanBuilder::addTermStatement(ChainLink &Link, unsigned &Slot) {
  Statement &S = Link.Slice;
  auto [_, Load, Store] = Link.Step;
  if (Store->getValueOperand() == Load)
    return;
  {
    StatementEditor Editor(S);
    RecurrenceChain Steps(Link.Step);
    auto StoreTerm = [&](Value *Term, bool IsFactor) {
      Value *Address = Editor.addAccess(
          getTerm(getDimensions(S.Domain), S, Slot, IsFactor), true);
      if (S.maySetErrnoOrBailOut() || S.hasInnerLoop())
        IRBuilder<>(Load).CreateStore(getIdentity(IsFactor), Address);
      IRBuilder<>(Store).CreateStore(Term, Address);
    };
    if (Ty->isIntegerTy()) {
      // Integer additions commute, so the term is the result from zero.
      for (Instruction *Step : Steps.Steps)
        Step->dropPoisonGeneratingFlags();
      StoreTerm(IRBuilder<>(Store).CreateBitOrPointerCast(
                    Store->getValueOperand(), Ty),
                false);
      Load->replaceAllUsesWith(Constant::getNullValue(Load->getType()));
      ++Slot;
    } else {
      for (Instruction *Step : Steps.Steps) {
        for (unsigned IsFactor = 0; IsFactor <= IsFused; ++IsFactor)
          StoreTerm(Steps.emitTerm(Step, IsFactor), IsFactor);
        ++Slot;
      }
    }
    Store->eraseFromParent();
  }
  removeDeadCode(S, Context.Optimizer);
  insertSlice(M, std::move(S), *Link.Source);
}

Access ScanBuilder::getAccumulator(const Statement &S) const {
  Access Element =
      Scalar ? makeScalarAccess(*Scalar, S) : R.getInitialElement(S);
  Element.Type = Ty;
  return Element;
}

/// Copies the initial value to the iteration before the first.
void ScanBuilder::addInitialization() {
  Statement S = makeSingleStatement(M, R.Carried.Target->InitialValue
                                           ? makeParameterUniverse()
                                           : R.getWriter().Domain.params());
  {
    StatementEditor Editor(S);
    IRBuilder<> B(findNormalReturn(S));
    Access From = R.getInitialElement(S);
    Value *Initial = B.CreateAlignedLoad(Ty, Editor.addAccess(From, false),
                                         From.getAlignment());
    Affs Counters(getRank(Iterations), makeConstant(S.Domain, 0));
    Counters[0] = makeConstant(S.Domain, -1);
    B.CreateStore(Initial,
                  Editor.addAccess(getTerm(Counters, S, SlotCount - 1), true));
    if (Scalar)
      B.CreateStore(Initial, Editor.addAccess(getAccumulator(S), true));
  }
  insertStatement(M, std::move(S), Side::Before, R.getWriter(), 0);
}

/// Fills the lists with identities, for the iterations that store no term.
void ScanBuilder::addClearing() {
  Statement S = makeEmptyStatement(M, getAllTerms());
  {
    StatementEditor Editor(S);
    for (auto [IsFactor, List] : enumerate(Lists))
      IRBuilder<>(findNormalReturn(S))
          .CreateStore(getIdentity(IsFactor),
                       Editor.addAccess(
                           makeElementAccess(*List, Ty, S.Coordinates), true));
  }
  insertStatement(M, std::move(S), Side::Before, R.getWriter(), 0);
}

/// Adds `term = sum += term`.
void ScanBuilder::addScanStatement() {
  Statement S = makeEmptyStatement(M, getAllTerms());
  Reduction Scan;
  Scan.Kind = Reduction::Category::Scan;
  Scan.TermCount = 1;
  Scan.IsFused = IsFused;
  {
    StatementEditor Editor(S);
    IRBuilder<> B(findNormalReturn(S));
    auto GetElement = [&](Array *List) {
      return makeElementAccess(*List, Ty, S.Coordinates);
    };
    SmallVector<Value *, 2> Operands;
    for (Array *List : Lists) {
      Scan.DirectOperands.push_back(S.Accesses.size());
      Operands.push_back(
          B.CreateLoad(Ty, Editor.addAccess(GetElement(List), false)));
    }
    Access Element = getAccumulator(S);
    auto Read = static_cast<unsigned>(S.Accesses.size());
    Scan.Variables = {{Read, Read + 1}};
    Value *Sum = B.CreateLoad(Ty, Editor.addAccess(Element, false));
    Sum = Ty->isIntegerTy() ? B.CreateAdd(Sum, Operands[0])
          : IsFused         ? B.CreateFMA(Operands[0], Operands[1], Sum)
                            : B.CreateFAdd(Sum, Operands[0]);
    B.CreateStore(Sum, Editor.addAccess(Element, true));
    B.CreateStore(Sum, Editor.addAccess(GetElement(Lists[0]), true));
  }
  S.Reductions.push_back(Scan);
  insertStatement(M, std::move(S), Side::After, R.getWriter(),
                  getRank(Iterations));
}

void ScanBuilder::build() {
  const std::string &Name = R.Written.Target->Name;
  for (unsigned IsFactor = 0; IsFactor <= IsFused; ++IsFactor)
    Lists.push_back(&M.addArray(Array::StorageKind::Temporary,
                                Name + (IsFactor ? ".factors" : ".sums"),
                                Ty->getScalarSizeInBits() / 8));
  if (!R.IsFixedElement)
    Scalar = &addScalar(M, Name, Ty);
  promoteInWriters(Context, R);
  bool HasBoundedAccesses = boundCounterAccesses(Context, R);
  unsigned Slot = 0;
  for (ChainLink &Link : R.Links)
    addTermStatement(Link, Slot);
  replaceCarriedReads(
      Context, R, Iterations, [&](AccessRef Read, const Affs &Counters) {
        Access Sum = getTerm(Counters, *Read.Stmt, SlotCount - 1);
        Sum.Type = Read->Type;
        Sum.Relation = makeMap(Read.Stmt->Domain, Sum.Subscripts);
        *Read = Sum;
      });
  addInitialization();
  // After a bail-out, a thread with a serial loop may exit before its terms.
  // The sums must still respect a counter's bounds.
  if (!Iterations.is_subset(R.getWriter().Domain).is_true() ||
      (HasBoundedAccesses && getRank(Iterations) > 1))
    addClearing();
  addScanStatement();
}

} // namespace

bool replaceWithScan(const RecurrenceContext &Context, Recurrence &R) {
  ScanBuilder Builder(Context, R);
  if (!Builder.analyze() || !reserveRewriteWork())
    return false;
  Builder.build();
  return true;
}

} // namespace polylift
