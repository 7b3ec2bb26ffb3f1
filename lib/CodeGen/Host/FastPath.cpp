#include "CodeGen/Host/FastPath.h"
#include "CodeGen/Host/Guard.h"
#include "Residency/InstrumentedClone.h"
#include "Support/Attributes.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace polylift {

/// A larger function needs a frame anyway.
constexpr unsigned MaxInstructionCount = 200;

/// Returns the call of `F`'s region, if it has exactly one.
static CallInst *findSingleRegionCall(Function &F) {
  SmallVector<CallInst *, 2> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && Call->hasFnAttr(RegionAttribute))
      Calls.push_back(Call);
  return Calls.size() == 1 ? Calls.front() : nullptr;
}

/// Returns true if no side effect can precede `Region`.
static bool canRestartAt(CallInst &Region) {
  return all_of(
      inverse_depth_first(Region.getParent()), [&](BasicBlock *Block) {
        return !is_contained(successors(Region.getParent()), Block) &&
               none_of(*Block, [&](Instruction &I) {
                 return I.mayHaveSideEffects() &&
                        (Block != Region.getParent() || I.comesBefore(&Region));
               });
      });
}

CallInst *forwardArguments(IRBuilderBase &B, Function &F, Function &Clone) {
  CallInst *Call = B.CreateCall(
      &Clone, SmallVector<Value *, 8>(make_pointer_range(F.args())));
  Call->setCallingConv(F.getCallingConv());
  Call->setAttributes(F.getAttributes().removeFnAttributes(F.getContext()));
  return Call;
}

static void restartInClone(Function &F, CallInst &Region) {
  ValueToValueMapTy Unused;
  Function *Copy = CloneFunction(&F, Unused);
  Copy->setName(F.getName() + ".long");
  Copy->setLinkage(GlobalValue::InternalLinkage);
  Copy->setComdat(F.getComdat());
  Copy->setPrefixData(nullptr);

  BasicBlock *Block = Region.getParent();
  IRBuilder<> B(&Region);
  CallInst *SlowPathCall = forwardArguments(B, F, *Copy);
  SlowPathCall->setTailCall();
  changeToUnreachable(&Region);
  ReplaceInstWithInst(
      Block->getTerminator(),
      ReturnInst::Create(F.getContext(), SlowPathCall->getType()->isVoidTy()
                                             ? nullptr
                                             : SlowPathCall));
}

PreservedAnalyses FastPathPass::run(Module &Program, ModuleAnalysisManager &) {
  SmallVector<CallInst *, 8> Regions;
  for (Function &F : Program) {
    // Instrumented clones, which have a section prefix, are not on the fast
    // path.
    if (F.getInstructionCount() > MaxInstructionCount || F.getSectionPrefix() ||
        F.isVarArg() || any_of(F.args(), [](const Argument &Parameter) {
          return Parameter.hasPassPointeeByValueCopyAttr();
        }))
      continue;
    CallInst *Region = findSingleRegionCall(F);
    if (Region && (Region->getDebugLoc() || !F.getSubprogram()) &&
        residency::canInstrument(F) && canRestartAt(*Region))
      Regions.push_back(Region);
  }
  if (Regions.empty())
    return PreservedAnalyses::all();
  PassRunner Optimizer;
  for (CallInst *Region : Regions) {
    Function &F = *Region->getFunction();
    restartInClone(F, *Region);
    Optimizer.run(F, "sccp,simplifycfg,instsimplify,adce");
  }
  verifyAfter("fast path", Program);
  return PreservedAnalyses::none();
}

} // namespace polylift
