// `fmin` and `fmax` of +0 and -0 may return either operand. A GPU selects by
// sign, and the host's code by operand position.
#ifndef POLYLIFT_MODEL_SIGNEDZEROS_H
#define POLYLIFT_MODEL_SIGNEDZEROS_H

#include "llvm/IR/Function.h"

namespace polylift {

/// Makes each `minnum` and `maxnum` in `Body` return the same zero as the host.
void lowerMinMaxSignedZero(llvm::Function &Body);

} // namespace polylift

#endif
