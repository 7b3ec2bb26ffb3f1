// An integer loop of low arithmetic intensity never amortises a transfer.
// Offloading it is profitable only between compute-intensive loops, where it
// keeps their data resident. In a module without such loops, such as an
// interpreter, it would only add compile time and guard overhead.
#ifndef POLYLIFT_FRONTEND_ARITHMETICINTENSITY_H
#define POLYLIFT_FRONTEND_ARITHMETICINTENSITY_H

#include "llvm/Analysis/LoopInfo.h"

namespace polylift {

unsigned getInstructionCount(const llvm::Loop &L);

/// Returns true if \p L produces no floating-point value, and either only
/// copies and fills, or is short and is innermost or free of stores.
bool hasLowArithmeticIntensity(const llvm::Loop &L);

/// Returns true if \p Program does array arithmetic, or is too small to
/// classify.
bool mayBeNumericalModule(llvm::Module &Program);

} // namespace polylift

#endif
