#include "Support/Remarks.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace polylift {

void emitOffloadedRemark(const Function &F, const DebugLoc &Location,
                         StringRef Summary) {
  F.getContext().diagnose(
      OptimizationRemark(RemarkPassName, "Offload", Location, &F.front())
      << ("offloaded as " + Summary).str());
}

void emitMissedRemark(const Function &F, const DebugLoc &Location,
                      StringRef Subject, const RejectReason &Reason) {
  StringRef Tag = Reason.getTagName();
  F.getContext().diagnose(
      OptimizationRemarkMissed(RemarkPassName, Tag, Location, &F.front())
      << (Subject + " stays on the CPU: " + Reason.message() + " [" + Tag + "]")
             .str());
}

void emitMissedRemark(const Function &F, const Loop &L,
                      const RejectReason &Reason) {
  emitMissedRemark(F, L.getStartLoc(), L.isInnermost() ? "loop" : "outer loop",
                   Reason);
}

void emitMissedRemarks(Function &F, const RejectReason &Reason) {
  LoopInfo Loops{DominatorTree(F)};
  // LoopInfo lists the top-level loops in reverse program order.
  for (const Loop *L : reverse(Loops))
    emitMissedRemark(F, *L, Reason);
}

} // namespace polylift
