// Reconstructs source-level names and expressions for diagnostics.
#ifndef POLYLIFT_MODEL_VALUENAMES_H
#define POLYLIFT_MODEL_VALUENAMES_H

#include "llvm/IR/Value.h"
#include <string>

namespace polylift {

/// The name of a value that the front end left unnamed.
constexpr llvm::StringRef Unnamed = "unnamed";

/// Returns the name of the variable or field that holds `V`.
std::string getValueName(const llvm::Value *V);

/// Returns the source expression for `*Pointer`, such as `a[i-1]`.
std::string describeElement(const llvm::Value *Pointer);

} // namespace polylift

#endif
