#ifndef POLYLIFT_DRIVER_OPTIONS_H
#define POLYLIFT_DRIVER_OPTIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace polylift {

/// A compiler's arguments, sorted by the tool that they are for.
class Options {
public:
  explicit Options(llvm::ArrayRef<const char *> Args);

  using Names = std::initializer_list<llvm::StringRef>;

  /// These two search only the compiler's own options.
  bool hasAny(Names Flags) const;
  llvm::StringRef findLast(Names Prefixes) const;

  bool passesToLinker(Names Flags) const;
  /// The value of `-mllvm -NAME=VALUE`, or an empty string.
  llvm::StringRef getPluginOption(llvm::StringRef Name) const;

  /// Such a command has no -c, and yet any library would make it link.
  bool onlyPrecompilesHeaders() const {
    return HeaderCount && !OtherInputCount;
  }
  /// False if the program's own code is all in one input.
  bool mayLinkSeveralFiles() const;

  llvm::ArrayRef<llvm::StringRef> getCompilerFlags() const {
    return CompilerFlags;
  }
  /// The values of `-mllvm`.
  llvm::ArrayRef<llvm::StringRef> getPluginFlags() const { return PluginFlags; }
  /// The values of `-Xclang`, `-Xflang` and `-Xassembler`.
  llvm::ArrayRef<llvm::StringRef> getForwardedFlags() const {
    return ForwardedFlags;
  }

private:
  llvm::SmallVector<llvm::StringRef> CompilerFlags, LinkerFlags, PluginFlags,
      ForwardedFlags;
  unsigned HeaderCount = 0;
  unsigned OtherInputCount = 0;
};

} // namespace polylift

#endif
