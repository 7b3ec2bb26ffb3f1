#ifndef POLYLIFT_LINKER_WORKSPACE_H
#define POLYLIFT_LINKER_WORKSPACE_H

#include "Process.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"
#include <atomic>

namespace polylift {

/// A temporary directory, and the child processes that use it. While it exists,
/// a termination signal is delayed until they have exited and it is removed.
class Workspace {
public:
  struct Result {
    bool Succeeded = false;
    std::string Output, Diagnostics;
  };

  Workspace();
  ~Workspace();
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;

  /// Returns a path that ends in \p Name, in a new subdirectory.
  llvm::Expected<std::string> createPath(llvm::StringRef Name);
  /// Creates a file at such a path.
  llvm::Expected<std::string> writeFile(llvm::StringRef Name,
                                        llvm::StringRef Contents);
  /// Whether a termination signal is pending.
  static bool isInterrupted();
  /// Runs \p Arguments and captures its output. Thread-safe.
  Result runCommand(const Command &Arguments);

private:
  llvm::SmallString<128> Directory;
  std::error_code CreationFailure;
  std::atomic<unsigned> PathCount = 0;
};

} // namespace polylift

#endif
