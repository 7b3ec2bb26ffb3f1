// Constant tables. Constant memory serves a warp one address at a time, so only
// warp-uniform reads use it. Other reads use the program's table, like any
// input, through the read-only cache.
#ifndef POLYLIFT_CODEGEN_KERNEL_CONSTANTTABLES_H
#define POLYLIFT_CODEGEN_KERNEL_CONSTANTTABLES_H

#include "CodeGen/Kernel/KernelBuilder.h"

namespace polylift {

/// Returns the base of the array of `A` in constant memory, or null if `A`
/// should read global memory.
llvm::Value *getConstantMemoryBase(KernelBuilder &B, const Plan &P,
                                   const Access &A);

} // namespace polylift

#endif
