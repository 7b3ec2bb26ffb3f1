#ifndef POLYLIFT_LINKER_LINKCOMMAND_H
#define POLYLIFT_LINKER_LINKCOMMAND_H

#include "Process.h"

#include "llvm/ADT/StringSet.h"
#include <optional>

namespace polylift {

/// A command line of a GNU-compatible linker, parsed as far as it decides which
/// definition of a symbol is used.
class LinkCommand {
public:
  struct Input {
    std::string Path;
    /// The index of its argument, unless a linker script names it.
    std::optional<size_t> ArgumentIndex;
    /// Whether objects and archive members are linked only if referenced.
    bool AreObjectsLazy = false, AreMembersLazy = true;
  };

  explicit LinkCommand(llvm::ArrayRef<const char *> Args);

  /// Returns the linker called \p Name that the compiler would have run.
  std::optional<std::string> findLinker(llvm::StringRef Name) const;

  /// The arguments without `--dependency-file`, and with each `-l` joined to
  /// its value.
  Command Arguments;
  std::vector<Input> Inputs;
  /// The symbols that `--wrap`, `--defsym` or a script may redirect.
  llvm::StringSet<> RedirectedSymbols;
  /// False for a partial link, and for options that may name objects by their
  /// paths or add definitions.
  bool AllowsReplacement = true;
  /// Whether a library is in none of the `-L` directories.
  bool HasUnknownInput = false;
  bool AllowsMultipleDefinitions = false;
  bool WritesDependencyFile = false;

  /// Whether another library may define a function of default visibility.
  bool allowsInterposition() const {
    return IsShared && (!IsSymbolic || HasDynamicList);
  }

private:
  struct InputState {
    bool IsStatic = false, AreObjectsLazy = false, AreMembersLazy = true;
  };

  void parseOption(llvm::StringRef Name, llvm::StringRef Value);
  void addInput(llvm::StringRef Argument, InputState State,
                std::optional<size_t> Index);
  void addScript(llvm::StringRef Path, InputState State);
  std::string findInSearchPath(llvm::ArrayRef<std::string> Names) const;

  std::vector<std::string> SearchPath;
  /// The last is current; the others are saved by `--push-state`.
  llvm::SmallVector<InputState> States = {InputState{}};
  llvm::StringSet<> Scripts;
  bool IsShared = false, IsSymbolic = false, HasDynamicList = false;
};

} // namespace polylift

#endif
