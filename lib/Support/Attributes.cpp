#include "Support/Attributes.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"

using namespace llvm;

namespace polylift {

bool isGeneratedFunction(const Function &F) {
  return isRegion(F) || isBaseline(F) || F.hasFnAttribute(InspectorAttribute);
}

bool isAnnotatedCpuOnly(const Function &F) {
  // Each annotation is a record in llvm.global.annotations: function, text.
  return any_of(F.users(), [](const User *U) {
    StringRef Text;
    return isa<ConstantStruct>(U) && U->getNumOperands() > 1 &&
           getConstantStringInfo(U->getOperand(1), Text) &&
           Text == "polylift_cpu";
  });
}

bool hasAddressTakenBlock(const Function &F) {
  return any_of(F, std::mem_fn(&BasicBlock::hasAddressTaken));
}

} // namespace polylift
