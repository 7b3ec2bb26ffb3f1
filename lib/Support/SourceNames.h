#ifndef POLYLIFT_SUPPORT_SOURCENAMES_H
#define POLYLIFT_SUPPORT_SOURCENAMES_H

#include "llvm/ADT/StringRef.h"
#include <string>

namespace polylift {

/// Returns the source-level name of `Symbol`, for diagnostics: demangled, and
/// for a function without its return type and parameters. An intrinsic such as
/// `llvm.exp.f64` has its base name, `exp`.
std::string getSourceName(llvm::StringRef Symbol);

} // namespace polylift

#endif
