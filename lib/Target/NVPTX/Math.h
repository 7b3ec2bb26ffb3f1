// Implements the functions of Target/MathFunctions.h.
#ifndef POLYLIFT_TARGET_NVPTX_MATH_H
#define POLYLIFT_TARGET_NVPTX_MATH_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace polylift::nvptx {

/// Replaces the `polylift.math.*` calls in `Kernels`. Approximate ones call
/// CUDA's libdevice if it is installed; the runtime defines the other callees.
void lowerMathCalls(llvm::Module &Kernels);

/// Links the libdevice functions that `Kernels` calls, with internal linkage.
llvm::Error linkMathLibrary(llvm::Module &Kernels);

} // namespace polylift::nvptx

#endif
