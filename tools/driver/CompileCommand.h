#ifndef POLYLIFT_DRIVER_COMPILECOMMAND_H
#define POLYLIFT_DRIVER_COMPILECOMMAND_H

#include "Options.h"

#include <optional>
#include <string>
#include <vector>

namespace polylift {

/// Returns the options with which the compiler turns a file's unoptimised
/// bitcode into the object that \p Parsed makes of its source. Fails if no
/// options would, as with sanitizers, profiles and other plugins.
std::optional<std::vector<std::string>>
selectRecompileOptions(const Options &Parsed);

} // namespace polylift

#endif
