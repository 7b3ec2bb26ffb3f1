#ifndef POLYLIFT_DRIVER_INPUTS_H
#define POLYLIFT_DRIVER_INPUTS_H

#include "Options.h"

#include <string>
#include <vector>

namespace polylift {

/// Returns the arguments for clang that declare to ccache and to dependency
/// files an object's inputs other than its source: the plugin, and the files
/// that the plugin reads. \p SupportDirectory ends with a slash.
std::vector<std::string> declarePluginInputs(const Options &Parsed,
                                             llvm::StringRef SupportDirectory);

} // namespace polylift

#endif
