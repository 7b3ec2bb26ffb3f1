#include "Frontend/Canonical/NestRewriter.h"
#include "Model/Preconditions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace polylift {
namespace {

/// Replaces each recurrence by a polynomial in its loop's counter. LLVM's
/// expander would emit phis, or binomials in types that the model rejects.
struct RecurrenceExpander : SCEVRewriteVisitor<RecurrenceExpander> {
  explicit RecurrenceExpander(NestRewriter &R)
      : SCEVRewriteVisitor(R.getEvolution()), R(R) {}

  const SCEV *visitAddRecExpr(const SCEVAddRecExpr *Recurrence) {
    PHINode *Counter = R.getCounter(*Recurrence->getLoop());
    auto GetTerm = [&](unsigned Index, Value *Factor) {
      const SCEV *Coefficient = visit(Recurrence->getOperand(Index));
      return SE.getMulExpr(
          Coefficient,
          SE.getTruncateOrNoop(SE.getUnknown(Factor), Coefficient->getType()));
    };
    const SCEV *Sum =
        SE.getAddExpr(visit(Recurrence->getStart()), GetTerm(1, Counter));
    if (Recurrence->isAffine())
      return Sum;
    IRBuilder<> B(&*Counter->getParent()->getFirstInsertionPt());
    Value *PairCount =
        B.CreateSDiv(B.CreateMul(Counter, B.CreateSub(Counter, B.getInt64(1))),
                     B.getInt64(2));
    return SE.getAddExpr(Sum, GetTerm(2, PairCount));
  }

  NestRewriter &R;
};

} // namespace

NestRewriter::NestRewriter(Function &F, PassRunner &Optimizer)
    : F(F), Optimizer(Optimizer), Analyses(std::make_unique<LoopAnalyses>(F)) {
  hoistControlInvariants();
}

void NestRewriter::update() {
  Analyses.reset();
  Optimizer.run(F, "instsimplify,adce,lcssa");
  Analyses = std::make_unique<LoopAnalyses>(F);
  hoistControlInvariants();
}

/// Moves `V` to the entry block if it is invariant. For a load that is a guess,
/// which the model and the runtime check.
bool NestRewriter::hoistInvariant(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || I->getParent()->isEntryBlock())
    return true;
  auto *Load = dyn_cast<LoadInst>(I);
  auto MayOverwrite = [&](const StoreInst *Store) {
    return getUnderlyingObject(Store->getPointerOperand()) ==
               getUnderlyingObject(Load->getPointerOperand()) &&
           Store->getValueOperand()->getType() == Load->getType();
  };
  if (!Variants.insert(I).second || isa<PHINode>(I) ||
      !I->getType()->isIntOrPtrTy() ||
      I->getType()->getScalarSizeInBits() > 64 ||
      !(Load ? Load->isSimple() && none_of(Stores, MayOverwrite)
             : I->isIntDivRem() || isSafeToSpeculativelyExecute(I)) ||
      !all_of(I->operands(), [&](Use &U) { return hoistInvariant(U); }))
    return false;

  BasicBlock &Entry = F.getEntryBlock();
  I->dropPoisonGeneratingFlags();
  auto Same = find_if(Entry, [&](Instruction &Other) {
    return Other.isIdenticalToWhenDefined(I);
  });
  if (Same != Entry.end()) {
    auto *Block = cast_or_null<BasicBlock>(LoadBlocks.lookup(&*Same));
    if (Block && !getDominators().dominates(Block, I->getParent()))
      LoadBlocks.erase(&*Same);
    I->replaceAllUsesWith(&*Same);
    return true;
  }
  if (Load) {
    LoadBlocks[Load] = Load->getParent();
    Load->setMetadata(precondition::Invariant, MDNode::get(F.getContext(), {}));
  }
  I->moveBefore(Entry.getTerminator()->getIterator());
  return true;
}

/// Hoists the invariants on which loop bounds, counters and divisions depend,
/// so that scalar evolution recognises them.
void NestRewriter::hoistControlInvariants() {
  Stores.clear();
  Variants.clear();
  SetVector<Value *> Slice;
  for (Instruction &I : instructions(F)) {
    const Loop *L = getLoops().getLoopFor(I.getParent());
    bool IsInHeader = L && L->getHeader() == I.getParent();
    if (auto *Store = dyn_cast<StoreInst>(&I))
      Stores.push_back(Store);
    else if (I.isIntDivRem() || (IsInHeader && isa<PHINode, BranchInst>(I)))
      Slice.insert(&I);
  }
  for (size_t Next = 0; Next < Slice.size(); ++Next) {
    auto *I = cast<Instruction>(Slice[Next]);
    if (hoistInvariant(I) || isa<LoadInst>(I))
      continue;
    for (Value *Operand : I->operands())
      if (isa<Instruction>(Operand) && Operand->getType()->isIntOrPtrTy())
        Slice.insert(Operand);
  }
}

void NestRewriter::restoreLoads() {
  for (Instruction &I : make_early_inc_range(F.getEntryBlock())) {
    if (!isa<LoadInst>(I))
      continue;
    if (auto *Block = cast_or_null<BasicBlock>(LoadBlocks.lookup(&I)))
      I.moveBefore(Block->getFirstInsertionPt());
    else
      I.setMetadata(precondition::Speculated, MDNode::get(F.getContext(), {}));
  }
}

bool isEmittable(const SCEV *Expression) {
  return !SCEVExprContains(Expression, [](const SCEV *Term) {
    const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(Term);
    return Recurrence && Recurrence->getNumOperands() > 3;
  });
}

const SCEVAddRecExpr *NestRewriter::getRecurrence(Value *V,
                                                  const Loop &L) const {
  if (!V->getType()->isIntOrPtrTy() || V->getType()->isIntegerTy(1) ||
      V->getType()->getScalarSizeInBits() > 64)
    return nullptr;
  const auto *Found = dyn_cast<SCEVAddRecExpr>(getEvolution().getSCEV(V));
  return Found && Found->getLoop() == &L && isEmittable(Found) ? Found
                                                               : nullptr;
}

const SCEVAddRecExpr *NestRewriter::getAffineRecurrence(Value *V,
                                                        const Loop &L) const {
  const SCEVAddRecExpr *Found = getRecurrence(V, L);
  return Found && Found->isAffine() ? Found : nullptr;
}

PHINode *NestRewriter::getCounter(const Loop &L) {
  IRBuilder<> B(L.getHeader(), L.getHeader()->begin());
  if (PHINode *Found = L.getCanonicalInductionVariable();
      Found && Found->getType() == B.getInt64Ty())
    return Found;
  PHINode *Counter = B.CreatePHI(B.getInt64Ty(), 2, "iteration");
  B.SetInsertPoint(L.getLoopLatch()->getTerminator());
  Counter->addIncoming(B.getInt64(0), L.getLoopPreheader());
  Counter->addIncoming(B.CreateNSWAdd(Counter, B.getInt64(1)),
                       L.getLoopLatch());
  return Counter;
}

const SCEV *NestRewriter::evaluateAffine(const SCEVAddRecExpr &Recurrence,
                                         const SCEV *Iteration) const {
  ScalarEvolution &Evolution = getEvolution();
  const SCEV *Step = Recurrence.getOperand(1);
  return Evolution.getAddExpr(
      Recurrence.getStart(),
      Evolution.getMulExpr(
          Step, Evolution.getTruncateOrNoop(Iteration, Step->getType())));
}

Value *NestRewriter::emit(const SCEV *Expression, Instruction *InsertBefore) {
  if (isInvariant(Expression))
    InsertBefore = getEntryPoint();
  const SCEV *Polynomial = RecurrenceExpander(*this).visit(Expression);
  return SCEVExpander(getEvolution(), "", /*PreserveLCSSA=*/false)
      .expandCodeFor(Polynomial, nullptr, InsertBefore);
}

void NestRewriter::requireRange(const SCEV *Expression, int64_t Min,
                                int64_t Max, Instruction *InsertBefore) {
  // Only constants are decided here: other ranges may follow from flags of
  // operations that the rewrite removes.
  const auto *Number = dyn_cast<SCEVConstant>(Expression);
  if (Number && Number->getAPInt().sge(Min) && Number->getAPInt().sle(Max))
    return;
  if (isInvariant(Expression))
    InsertBefore = getEntryPoint();
  Value *Checked = emit(Expression, InsertBefore);
  IRBuilder<> B(InsertBefore);
  requireInRange(B, Checked, Min, Max);
}

void NestRewriter::requireEqual(Value *Left, Value *Right) {
  IRBuilder<> B(getEntryPoint());
  requireTrue(B, B.CreateICmpEQ(Left, Right));
}

bool feedsAddress(Value *V) {
  SmallSetVector<Value *, 16> Slice;
  Slice.insert(V);
  for (size_t Next = 0; Next < Slice.size(); ++Next) {
    if (Slice[Next]->getType()->isPointerTy())
      return true;
    if (Slice[Next]->getType()->isIntegerTy())
      Slice.insert_range(Slice[Next]->users());
  }
  return false;
}

} // namespace polylift
