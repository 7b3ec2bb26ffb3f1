#ifndef POLYLIFT_CODEGEN_KERNEL_DEBUGINFO_H
#define POLYLIFT_CODEGEN_KERNEL_DEBUGINFO_H

#include "llvm/IR/Module.h"

namespace polylift {

/// Inlined statements have debug locations in the host function's scope. Under
/// -g this moves them to the kernels' scopes, and otherwise drops them.
/// Instructions without a location get `Nest`.
void attachDebugInfo(llvm::Module &Code, const llvm::DebugLoc &Nest);

} // namespace polylift

#endif
