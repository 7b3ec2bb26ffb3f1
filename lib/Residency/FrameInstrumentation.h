#ifndef POLYLIFT_RESIDENCY_FRAMEINSTRUMENTATION_H
#define POLYLIFT_RESIDENCY_FRAMEINSTRUMENTATION_H

namespace llvm {
class Function;
} // namespace llvm

namespace polylift::residency {

class HookEmitter;
class PrivateMemory;

/// Makes \p Clone invalidate the device copy of each stack variable at the end
/// of its lifetime.
void instrumentFrame(llvm::Function &Clone, PrivateMemory &Private);

} // namespace polylift::residency

#endif
