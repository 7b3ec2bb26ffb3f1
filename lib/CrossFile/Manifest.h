// What the plugin and the link step exchange. Both compile Manifest.cpp.
// docs/internals/cross-file.md describes the mechanism.
#ifndef POLYLIFT_CROSSFILE_MANIFEST_H
#define POLYLIFT_CROSSFILE_MANIFEST_H

#include "llvm/ADT/StringRef.h"
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace polylift {

/// The sections of an object that hold its manifest and its unoptimised
/// bitcode. Linkers exclude both from executables and shared libraries.
constexpr llvm::StringLiteral ManifestSection = ".polylift.manifest",
                              BitcodeSection = ".polylift.bitcode";

/// The environment variable in which a driver passes Manifest::Command, with
/// one word on each line.
constexpr const char *CommandVariable = "POLYLIFT_COMPILE_COMMAND";

/// Named metadata of a module that the link step recompiles. Its operands are
/// the locations of the loops whose callees have been imported.
constexpr llvm::StringLiteral RecompiledLoopsMetadata = "polylift.recompiled";
/// Named metadata of a recompiled module whose object is needed even if none of
/// those loops is offloaded, because it exports static variables.
constexpr llvm::StringLiteral ExportsStaticsMetadata = "polylift.exports";
/// Marks a function copied from another module, which the value identifies.
constexpr llvm::StringLiteral ImportedAttribute = "polylift-imported";

/// Describes a loop or a function, including its callees in the same module.
struct CallSummary {
  /// The undefined functions that must be imported for it to run on a device.
  std::vector<std::string> Callees;
  /// Whether it is likely to compute enough to justify a recompilation.
  bool IsNumerical = false;
  /// Whether it contains a loop, other than itself.
  bool ContainsLoop = false;
  /// Of a loop: whether it has too few iterations to be offloaded.
  bool IsShort = false;
  /// Of a loop: whether only its exit test uses its counter.
  bool IgnoresCounter = false;
};

struct Manifest {
  /// The name of a driver, and the options that recompile the bitcode.
  std::vector<std::string> Command;
  /// The deferred loops, by `file:line:column`.
  std::map<std::string, CallSummary> Loops;
  /// The functions that other modules may import, by symbol.
  std::map<std::string, CallSummary> Functions;

  std::string serialize() const;
  /// Fails unless \p Text is one manifest of this version of PolyLift.
  static std::optional<Manifest> parse(llvm::StringRef Text);
};

/// Returns the words of CommandVariable.
std::vector<std::string> getDriverCommand();

/// Returns a remark as clang prints it. \p Option is `-Rpass` or a variant.
std::string formatRemark(llvm::StringRef Location, llvm::StringRef Message,
                         llvm::StringRef Option);

} // namespace polylift

#endif
