#include "Frontend/ArithmeticIntensity.h"
#include "Model/Operations.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace polylift {

/// In instructions. A module's size excludes templates and inline functions.
constexpr unsigned MaxSmallModuleSize = 400, MaxShortBodySize = 100;
/// A module is numerical if at least this fraction of its instructions is
/// floating-point or array arithmetic.
constexpr double MinArithmeticFraction = 0.05;

static bool producesFloatingPoint(const Instruction &I) {
  return (I.getType()->isFPOrFPVectorTy() && !isa<LoadInst>(I)) ||
         (isa<StoreInst>(I) && getLoadStoreType(&I)->isFPOrFPVectorTy());
}

static const Value *stripCasts(const Value *V) {
  while (const auto *Cast = dyn_cast<CastInst>(V))
    V = Cast->getOperand(0);
  return V;
}

/// Returns true if \p I computes data, as opposed to copying it or computing an
/// address.
static bool computesData(const Instruction &I, const Loop &L) {
  if (producesFloatingPoint(I))
    return true;
  if (const auto *Store = dyn_cast<StoreInst>(&I)) {
    const Value *Stored = stripCasts(Store->getValueOperand());
    return !L.isLoopInvariant(Stored) && !isa<LoadInst>(Stored) &&
           !Stored->getType()->isPointerTy();
  }
  return isa<CallBase>(I) && !isa<MemIntrinsic>(I) && !isHint(I);
}

static bool
containsInstruction(const Loop &L,
                    function_ref<bool(const Instruction &)> Predicate) {
  return any_of(L.blocks(), [&](const BasicBlock *Block) {
    return any_of(*Block, Predicate);
  });
}

unsigned getInstructionCount(const Loop &L) {
  unsigned Size = 0;
  for (const BasicBlock *Block : L.blocks())
    Size += Block->size();
  return Size;
}

static bool isCall(const Instruction &I) {
  return isa<CallBase>(I) && !isa<IntrinsicInst>(I);
}

bool hasLowArithmeticIntensity(const Loop &L) {
  if (L.isInnermost() && getInstructionCount(L) <= MaxShortBodySize &&
      !containsInstruction(L, isCall))
    return !containsInstruction(L, producesFloatingPoint);
  return (getInstructionCount(L) <= MaxShortBodySize ||
          containsInstruction(L, IsaPred<StoreInst, MemIntrinsic>)) &&
         !containsInstruction(
             L, [&](const Instruction &I) { return computesData(I, L); });
}

/// Returns true if \p L is an innermost, single-exit, call-free loop that
/// stores computed values to an array.
static bool isArrayLoop(const Loop &L) {
  return L.isInnermost() && L.getExitingBlock() &&
         containsInstruction(L,
                             [&](const Instruction &I) {
                               return isa<StoreInst>(I) && computesData(I, L) &&
                                      !L.isLoopInvariant(
                                          getLoadStorePointerOperand(&I));
                             }) &&
         !containsInstruction(L, isCall);
}

bool mayBeNumericalModule(Module &Program) {
  unsigned Size = 0, ArithmeticCount = 0;
  for (Function &F : Program) {
    if (F.isDeclarationForLinker())
      continue;
    Size += F.hasLinkOnceLinkage() ? 0 : F.getInstructionCount();
    DominatorTree Dominators(F);
    LoopInfo Loops(Dominators);
    ArithmeticCount += count_if(instructions(F), producesFloatingPoint);
    for (const Loop *L : Loops.getLoopsInPreorder())
      ArithmeticCount += isArrayLoop(*L) ? getInstructionCount(*L) : 0;
  }
  return Size <= MaxSmallModuleSize ||
         ArithmeticCount >= MinArithmeticFraction * Size;
}

} // namespace polylift
