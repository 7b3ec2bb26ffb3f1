#ifndef POLYLIFT_MODEL_RELOADS_H
#define POLYLIFT_MODEL_RELOADS_H

#include "llvm/IR/Function.h"

namespace polylift {

/// Replaces later uses of a stored value with a reload, where that is
/// profitable.
void reloadStoredValues(llvm::Function &F);

} // namespace polylift

#endif
