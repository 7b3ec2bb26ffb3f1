// Rewrites of branches that depend on data.
#include "Frontend/Canonical/NestRewriter.h"
#include "Model/Preconditions.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace polylift {

static bool storesAheadOf(NestRewriter &R, const Loop &L, BasicBlock &Writer,
                          BasicBlock &Reader) {
  ScalarEvolution &Evolution = R.getEvolution();
  for (Instruction &Store : make_filter_range(Writer, IsaPred<StoreInst>))
    for (Instruction &Load : make_filter_range(Reader, IsaPred<LoadInst>)) {
      const SCEVAddRecExpr *Written =
          R.getAffineRecurrence(getLoadStorePointerOperand(&Store), L);
      std::optional<APInt> Distance =
          Written ? Evolution.computeConstantDifference(
                        Written,
                        Evolution.getSCEV(getLoadStorePointerOperand(&Load)))
                  : std::nullopt;
      if (Distance && !Distance->isZero() &&
          Distance->isNegative() ==
              Evolution.isKnownNegative(Written->getOperand(1)))
        return true;
    }
  return false;
}

/// An `if` with an `else` is one statement of the model. If one arm stores what
/// the other loads in a later iteration, that statement is a recurrence,
/// although each arm is parallel. Two `if`s in sequence can be distributed.
bool rewriteDependentBranches(NestRewriter &R, Loop &L) {
  if (!L.isOutermost() || !L.isInnermost())
    return false;
  for (BasicBlock *Block : L.blocks()) {
    auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    if (!Branch || !Branch->isConditional())
      continue;
    for (unsigned Side : {0, 1}) {
      BasicBlock *First = Branch->getSuccessor(Side);
      BasicBlock *Second = Branch->getSuccessor(1 - Side);
      BasicBlock *Join = First->getSingleSuccessor();
      if (!Join || Join != Second->getSingleSuccessor() ||
          !First->getSinglePredecessor() || !Second->getSinglePredecessor() ||
          !Join->phis().empty() || !Second->phis().empty() ||
          !storesAheadOf(R, L, *First, *Second))
        continue;
      BasicBlock *Test = BasicBlock::Create(Block->getContext(), "",
                                            Block->getParent(), Second);
      auto *Repeated = cast<BranchInst>(Branch->clone());
      Repeated->insertInto(Test, Test->end());
      Repeated->setSuccessor(Side, Join);
      Branch->setSuccessor(1 - Side, Test);
      First->getTerminator()->setSuccessor(0, Test);
      return true;
    }
  }
  return false;
}

/// Returns the operand of `Test` that is loaded from `Address`, if no store
/// follows that load in its block.
static LoadInst *findComparedLoad(CmpInst &Test, Value *Address) {
  for (Value *Operand : Test.operands())
    if (auto *Load = dyn_cast<LoadInst>(Operand);
        Load && Load->getPointerOperand() == Address &&
        Load->getParent() == Test.getParent() &&
        std::none_of(Load->getIterator(), Load->getParent()->end(),
                     [](Instruction &I) { return I.mayWriteToMemory(); }))
      return Load;
  return nullptr;
}

/// `if (x > *max) *max = x` becomes `*max = x > *max ? x : *max`, which the
/// model recognises as a reduction.
bool rewriteConditionalExtrema(NestRewriter &R, Loop &L) {
  for (BasicBlock *Update : L.blocks()) {
    auto *Store = dyn_cast<StoreInst>(&Update->front());
    BasicBlock *Block = Update->getSinglePredecessor();
    if (!Store || !Store->isSimple() || Update->size() != 2 || !Block ||
        !R.getNest().isLoopInvariant(Store->getPointerOperand()))
      continue;
    BasicBlock *Join = Update->getSingleSuccessor();
    auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    auto *Test = Branch && Branch->isConditional()
                     ? dyn_cast<CmpInst>(Branch->getCondition())
                     : nullptr;
    if (!Test || Test->getParent() != Block ||
        !is_contained(successors(Block), Join) || !Join->phis().empty())
      continue;
    Value *New = Store->getValueOperand();
    LoadInst *Old = findComparedLoad(*Test, Store->getPointerOperand());
    if (!Old || !is_contained(Test->operand_values(), New))
      continue;
    bool IsTaken = Branch->getSuccessor(0) == Update;
    Store->setOperand(0, IRBuilder<>(Branch).CreateSelect(
                             Test, IsTaken ? New : Old, IsTaken ? Old : New));
    Store->setMetadata(precondition::MayNotStore,
                       MDNode::get(Store->getContext(), {}));
    Store->moveBefore(Branch->getIterator());
    ReplaceInstWithInst(Branch, BranchInst::Create(Join));
    DeleteDeadBlock(Update);
    return true;
  }
  return false;
}

} // namespace polylift
