#ifndef POLYLIFT_FRONTEND_COMMONBLOCKS_H
#define POLYLIFT_FRONTEND_COMMONBLOCKS_H

#include "llvm/IR/Function.h"

namespace polylift {

/// Makes the loops of `F` address each member of a Fortran common block from a
/// pointer of its own, so that the model sees separate arrays.
void splitCommonBlocks(llvm::Function &F);

} // namespace polylift

#endif
