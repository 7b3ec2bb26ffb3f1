#include "Residency/SignalHandlers.h"
#include "Residency/PrivateMemory.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace polylift::residency {

/// A handler may also reinstall itself, set an alarm or write a constant
/// string.
static bool isAllowedInFlagHandler(const CallBase &Call,
                                   PrivateMemory &Private) {
  if (const auto *Intrinsic = dyn_cast<IntrinsicInst>(&Call))
    return Intrinsic->isAssumeLikeIntrinsic() || Call.doesNotAccessMemory();
  StringRef Name = Call.getCalledOperand()->getName();
  return is_contained({"alarm", "signal", "write"}, Name) &&
         all_of(Call.args(), [&](const Value *Argument) {
           return !Argument->getType()->isPointerTy() ||
                  Argument == Call.getFunction() || Private.contains(Argument);
         });
}

// Regions contain no volatile or atomic access, so a flag is never resident.
bool isFlagHandler(Function &F, PrivateMemory &Private) {
  return F.getReturnType()->isVoidTy() && F.arg_size() <= 3 &&
         all_of(instructions(F), [&](const Instruction &I) {
           if (const auto *Call = dyn_cast<CallBase>(&I))
             return isAllowedInFlagHandler(*Call, Private);
           const Value *Address = getLoadStorePointerOperand(&I);
           return !I.mayReadOrWriteMemory() || I.isVolatile() || I.isAtomic() ||
                  (Address && Private.contains(Address));
         });
}

} // namespace polylift::residency
