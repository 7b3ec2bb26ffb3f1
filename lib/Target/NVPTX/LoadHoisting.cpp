// The PTX assembler treats a division or square root as a call, and neither
// unrolls the loop nor moves loads across it. Each iteration would stall on
// memory, so this pass unrolls such loops and issues their loads together.
#include "Target/NVPTX/LoadHoisting.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace polylift::nvptx {

constexpr unsigned UnrollCount = 4, MaxLoadsPerIteration = 6, MaxLoopSize = 100;
constexpr const char *Marker = "polylift.lookahead";

static bool isConstantLoad(const Instruction &I) {
  return I.hasMetadata(LLVMContext::MD_invariant_load);
}

static bool isLatencyBound(const Loop &L) {
  const BasicBlock &Body = *L.getHeader();
  return L.getNumBlocks() == 1 && Body.size() <= MaxLoopSize &&
         hasUnrollTransformation(&L) == TM_Unspecified &&
         count_if(Body, isConstantLoad) <= MaxLoadsPerIteration &&
         any_of(Body, isConstantLoad) && any_of(Body, [](const Instruction &I) {
           return I.getOpcode() == Instruction::FDiv ||
                  match(&I, m_Sqrt(m_Value()));
         });
}

/// Moves loads and their address arithmetic to the top of the block.
static void hoistLoads(BasicBlock &Body) {
  BasicBlock::iterator InsertPoint = Body.getFirstNonPHIIt();
  for (Instruction &I :
       make_early_inc_range(make_range(InsertPoint, Body.end()))) {
    bool CanHoist = isConstantLoad(I) ||
                    (I.getType()->isIntOrPtrTy() && !I.mayReadOrWriteMemory() &&
                     isSafeToSpeculativelyExecute(&I));
    if (!CanHoist || any_of(I.operands(), [&](Value *V) {
          auto *Operand = dyn_cast<Instruction>(V);
          return Operand && Operand->getParent() == &Body &&
                 !Operand->comesBefore(&*InsertPoint);
        }))
      continue;
    if (&I == &*InsertPoint)
      ++InsertPoint;
    else
      I.moveBefore(InsertPoint);
  }
}

static void forEachLoop(Module &Code, function_ref<void(Loop &)> Visit) {
  for (Function &F : Code)
    if (!F.isDeclaration())
      for (LoopInfo Loops{DominatorTree(F)};
           Loop *L : Loops.getLoopsInPreorder())
        Visit(*L);
}

void unrollLoops(Module &Code, PassRunner &Optimizer) {
  forEachLoop(Code, [](Loop &L) {
    if (!isLatencyBound(L))
      return;
    addStringMetadataToLoop(&L, "llvm.loop.unroll.count", UnrollCount);
    addStringMetadataToLoop(&L, Marker, 1);
  });
  Optimizer.run(Code, "function(loop-unroll<O3>,sroa,early-cse,"
                      "instcombine<no-verify-fixpoint>,dse,adce,simplifycfg)");
  forEachLoop(Code, [](Loop &L) {
    if (getBooleanLoopAttribute(&L, Marker))
      hoistLoads(*L.getHeader());
  });
}

} // namespace polylift::nvptx
