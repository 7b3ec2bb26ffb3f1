#ifndef POLYLIFT_RESIDENCY_SIGNALHANDLERS_H
#define POLYLIFT_RESIDENCY_SIGNALHANDLERS_H

namespace llvm {
class Function;
} // namespace llvm

namespace polylift::residency {

class PrivateMemory;

/// Returns true if \p F could be a signal handler that only sets flags. Such a
/// handler needs no write-back.
bool isFlagHandler(llvm::Function &F, PrivateMemory &Private);

} // namespace polylift::residency

#endif
