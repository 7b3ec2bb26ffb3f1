// Command lines and child processes, for the drivers and the link step.
#ifndef POLYLIFT_DRIVER_PROCESS_H
#define POLYLIFT_DRIVER_PROCESS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Allocator.h"
#include <string>
#include <vector>

namespace polylift {

using Command = std::vector<std::string>;

/// Returns the arguments with response files expanded. A pipe is left out,
/// since it can be read only once.
llvm::SmallVector<const char *>
expandResponseFiles(llvm::ArrayRef<const char *> Args,
                    llvm::BumpPtrAllocator &Storage);

/// Prints an error of \p Tool, and returns the exit status for it.
int reportExecFailure(llvm::StringRef Tool, llvm::StringRef Program,
                      llvm::StringRef Message);

/// Replaces this process, so that signals and the exit status are the child's.
int execCommand(llvm::StringRef Tool, Command Arguments);

} // namespace polylift

#endif
