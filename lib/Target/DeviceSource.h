// The file of device functions that -polylift-device-source names. The program
// embeds it and compiles it at run time; the plugin only scans it for function
// names. Implemented by the target.
#ifndef POLYLIFT_TARGET_DEVICESOURCE_H
#define POLYLIFT_TARGET_DEVICESOURCE_H

#include "llvm/IR/InstrTypes.h"
#include "llvm/Support/Error.h"

namespace polylift {

/// Fails if the option is set and the file cannot be read as text.
llvm::Error checkDeviceSource();
llvm::StringRef getDeviceSourceText();

/// Returns true if kernels call the file's definition of `Callee`.
bool isDeviceFunction(const llvm::Function &Callee);

/// Returns an error that names the unmet requirement if `Call` appears to be
/// intended for a function in that file.
llvm::Error diagnoseMissingDeviceFunction(const llvm::CallBase &Call);

} // namespace polylift

#endif
