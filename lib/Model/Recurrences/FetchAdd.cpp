// Separates the counters of a bucket scatter, `out[next[key[i]]++] = x`, from
// their uses. A slice performs the updates, as a reduction of the category
// `FetchAdd`, and the original statements read the values that it fetched.
#include "Model/Recurrences/Recurrence.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace polylift {

/// Returns the increment, if `Write` adds a constant to what `Accesses` read in
/// the same iteration, and that value has another use.
static std::optional<int64_t> matchFetchAdd(const RecurrenceContext &Context,
                                            AccessRef Write,
                                            ArrayRef<AccessRef> Accesses) {
  using namespace PatternMatch;
  auto *Store = dyn_cast_or_null<StoreInst>(Write->Inst);
  Value *Old = nullptr;
  const APInt *Step = nullptr;
  if (!Store ||
      !(Write->Type->isIntegerTy(32) || Write->Type->isIntegerTy(64)) ||
      !match(Store->getValueOperand(),
             m_CombineOr(m_Add(m_Value(Old), m_APInt(Step)),
                         m_Sub(m_Value(Old), m_APInt(Step)))))
    return std::nullopt;
  auto *Load = dyn_cast<LoadInst>(Old);
  Value *New = Store->getValueOperand();
  if (!Load || Load->getPointerOperand() != Store->getPointerOperand() ||
      Load->getParent() != Store->getParent() ||
      (Load->hasOneUse() && New->hasOneUse()) ||
      Write->getAlignment() < Step->getBitWidth() / 8 ||
      Context.Info.Loops.getLoopFor(Store->getParent()) !=
          Write.Stmt->Loops.back() ||
      !all_of(Accesses, [&](AccessRef A) {
        return A == Write ||
               (A->Inst == Load && hasSameIterations(*A.Stmt, *Write.Stmt) &&
                A.Stmt->Order.back() <= Write.Stmt->Order.back());
      }))
    return std::nullopt;
  return (isa<SubOperator>(New) ? -*Step : *Step).getSExtValue();
}

/// Returns the slice of the statement of `Write` that updates the counter and
/// stores its previous value in `Fetched`.
static std::optional<Statement> sliceUpdate(const RecurrenceContext &Context,
                                            AccessRef Write, int64_t Increment,
                                            Array &Fetched) {
  Statement S = cloneStatement(*Write.Stmt);
  SmallVector<Instruction *, 2> Stores = getAccessUsers(S, Write.Index);
  if (Stores.size() != 1)
    return std::nullopt;
  auto *Store = cast<StoreInst>(Stores.front());
  {
    StatementEditor Editor(S);
    IRBuilder<> B(Store);
    auto *Address =
        B.Insert(cast<Instruction>(Store->getPointerOperand())->clone());
    Address->setOperand(3, B.getInt32(S.Accesses.size()));
    Editor.addAccess(*Write, false);
    Value *Old = B.CreateLoad(Write->Type, Address);
    Store->setOperand(
        0, B.CreateAdd(Old, ConstantInt::getSigned(Write->Type, Increment)));
    B.CreateStore(Old,
                  Editor.addAccess(makeElementAccess(Fetched, Write->Type,
                                                     getDimensions(S.Domain)),
                                   true));
  }
  auto IsUpdated = [&](const Access &A) {
    return A.Target == Write->Target || A.Target == &Fetched;
  };
  if (!sliceStatement(S, IsUpdated, Context.Optimizer) ||
      count_if(S.Accesses, IsUpdated) != 3)
    return std::nullopt;

  Reduction &R = S.Reductions.emplace_back();
  R.Kind = Reduction::Category::FetchAdd;
  R.TermCount = 1;
  R.Increment = Increment;
  auto Last = static_cast<unsigned>(S.Accesses.size()) - 1;
  R.Variables = {
      {Last - 1, getAccessIndex(*cast<CallInst>(Store->getPointerOperand()))}};
  R.DirectOperands = {Last};
  emitTargetOutput(S, R, Store);
  return S;
}

static bool replaceCounters(const RecurrenceContext &Context, AccessRef Write) {
  Model &M = Context.M;
  SmallVector<AccessRef, 8> Accesses = M.getAccessesTo(*Write->Target);
  std::optional<int64_t> Increment = matchFetchAdd(Context, Write, Accesses);
  if (!Increment || Write->Relation.is_injective().is_true() ||
      !isAmongDeepest(M, *Write.Stmt) || !reserveRewriteWork())
    return false;
  Array &Fetched =
      M.addArray(Array::StorageKind::Temporary, Write->Target->Name,
                 Write->Type->getIntegerBitWidth() / 8);
  std::optional<Statement> Slice =
      sliceUpdate(Context, Write, *Increment, Fetched);
  if (!Slice)
    return false;

  getAccessUsers(*Write.Stmt, Write.Index).front()->eraseFromParent();
  SmallSetVector<Statement *, 4> Changed;
  for (AccessRef A : Accesses) {
    Changed.insert(A.Stmt);
    if (A == Write)
      continue;
    SmallVector<Instruction *, 2> Loads = getAccessUsers(*A.Stmt, A.Index);
    StatementEditor Editor(*A.Stmt);
    Value *Address = Editor.addAccess(
        makeElementAccess(Fetched, A->Type, getDimensions(A.Stmt->Domain)),
        false);
    for (Instruction *Load : Loads)
      Load->setOperand(0, Address);
  }
  for (Statement *S : Changed)
    removeDeadCode(*S, Context.Optimizer);
  insertSlice(M, std::move(*Slice), *Changed.front());
  return true;
}

bool replaceWithFetchAdd(const RecurrenceContext &Context) {
  for (Statement &S : Context.M.Statements)
    for (unsigned Index = 0; Index < S.Accesses.size(); ++Index)
      if (const Access &A = S.Accesses[Index];
          A.IsWrite && A.AddressingMode == Access::Addressing::Computed &&
          !A.Target->DeclaredDepth && !S.getReduction(Index) &&
          replaceCounters(Context, {&S, Index}))
        return true;
  return false;
}

} // namespace polylift
