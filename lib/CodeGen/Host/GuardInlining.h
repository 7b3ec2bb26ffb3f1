#ifndef POLYLIFT_CODEGEN_HOST_GUARDINLINING_H
#define POLYLIFT_CODEGEN_HOST_GUARDINLINING_H

#include "llvm/IR/Module.h"

namespace polylift {

/// Marks calls `noinline` where LLVM's inliner would otherwise accumulate many
/// guards in one function, which makes register allocation quadratic.
void limitGuardInlining(llvm::Module &Program);

} // namespace polylift

#endif
