#include "CodeGen/Host/GuardInlining.h"
#include "Support/Attributes.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace polylift {

constexpr unsigned MaxInlinedGuards = 64;

void limitGuardInlining(Module &Program) {
  CallGraph Graph(Program);
  // An upper bound on each function's guard count after inlining.
  DenseMap<const Function *, unsigned> GuardCounts;
  for (CallGraphNode *Node : post_order(&Graph)) {
    Function *F = Node->getFunction();
    if (!F)
      continue;
    unsigned OwnCount = 0, InlinedCount = 0;
    SmallVector<CallBase *> Inlinable;
    for (Instruction &I : instructions(*F)) {
      auto *Call = dyn_cast<CallBase>(&I);
      unsigned Count = Call ? GuardCounts.lookup(Call->getCalledFunction()) : 0;
      OwnCount += Call && Call->hasFnAttr(RegionAttribute);
      if (!Count || Call->isNoInline())
        continue;
      InlinedCount += Count;
      Inlinable.push_back(Call);
    }
    if (InlinedCount > MaxInlinedGuards) {
      InlinedCount = 0;
      for (CallBase *Call : Inlinable)
        if (!Call->hasFnAttr(Attribute::AlwaysInline))
          Call->setIsNoInline();
    }
    GuardCounts[F] = OwnCount + InlinedCount;
  }
}

} // namespace polylift
