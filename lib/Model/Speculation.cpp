#include "Model/Speculation.h"
#include "Model/MathCalls.h"
#include "Support/PassRunner.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace polylift {

/// Polling alone is insufficient, because the thread that would detect the
/// error may not have been scheduled.
constexpr uint32_t MaxIterations = 1 << 20;

static bool dependsOnData(const Loop &L, ScalarEvolution &Evolution) {
  const SCEV *Count = Evolution.getSymbolicMaxBackedgeTakenCount(&L);
  return isa<SCEVCouldNotCompute>(Count) ||
         SCEVExprContains(Count, [](const SCEV *Term) {
           const auto *Unknown = dyn_cast<SCEVUnknown>(Term);
           return Unknown && !isa<Argument>(Unknown->getValue());
         });
}

static void addBailOut(Instruction &Next) {
  IRBuilder<> B(Next.getNextNode());
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      B.CreateIsNull(B.CreateAnd(&Next, PollingInterval - 1)),
      B.GetInsertPoint(), false));
  Value *ShouldStop =
      B.CreateOr(B.CreateICmpUGE(&Next, B.getInt32(MaxIterations)),
                 emitHookCall(B, hook::HasBailedOut, B.getInt1Ty(), {}));
  Instruction *End =
      SplitBlockAndInsertIfThen(ShouldStop, B.GetInsertPoint(), true);
  B.SetInsertPoint(End);
  emitHookCall(B, hook::BailOut, B.getVoidTy(), {B.getTrue()});
  ReplaceInstWithInst(End, ReturnInst::Create(B.getContext()));
}

void boundDataDependentLoops(Function &Body) {
  LoopAnalyses Analyses(Body);
  SmallVector<Instruction *, 2> Counts;
  for (Loop *L : Analyses.Loops.getLoopsInPreorder()) {
    if (!dependsOnData(*L, Analyses.Evolution))
      continue;
    BasicBlock *Header = L->getHeader();
    IRBuilder<> B(Header, Header->getFirstNonPHIIt());
    PHINode *Count = B.CreatePHI(B.getInt32Ty(), 2);
    Value *Next = B.CreateAdd(Count, B.getInt32(1));
    for (BasicBlock *From : predecessors(Header))
      Count->addIncoming(L->contains(From) ? Next : B.getInt32(0), From);
    Counts.push_back(cast<Instruction>(Next));
  }
  for (Instruction *Next : Counts)
    addBailOut(*Next);
}

bool needsValidValues(const Statement &S) {
  // Apart from math results, an inspector reads only the nest's inputs.
  return S.hasInnerLoop() || any_of(S.Accesses, [&](const Access &A) {
           return A.AddressingMode != Access::Addressing::Element &&
                  (!A.IsInspected ||
                   (S.Inspector && callsMathFunction(*S.Inspector)));
         });
}

Value *clampAddress(IRBuilderBase &B, Value *Address, uint64_t Bytes,
                    Value *Start, uint64_t VariableBytes) {
  Value *Offset = B.CreatePtrDiff(B.getInt8Ty(), Address, Start);
  Value *IsInside = B.CreateICmpULE(
      Offset, B.getInt64(VariableBytes - std::min(Bytes, VariableBytes)));
  return B.CreatePtrAdd(
      Start, B.CreateSelect(B.CreateFreeze(IsInside), Offset, B.getInt64(0)));
}

} // namespace polylift
