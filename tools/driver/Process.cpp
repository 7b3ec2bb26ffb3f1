#include "Process.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include <cerrno>
#include <cstring>
#include <unistd.h>

using namespace llvm;

namespace polylift {

SmallVector<const char *> expandResponseFiles(ArrayRef<const char *> Args,
                                              BumpPtrAllocator &Storage) {
  SmallVector<const char *> Expanded;
  copy_if(Args, std::back_inserter(Expanded), [](StringRef Arg) {
    return !Arg.consume_front("@") || sys::fs::is_regular_file(Arg);
  });
  // The compiler reports a bad response file itself.
  consumeError(cl::ExpansionContext(Storage, cl::TokenizeGNUCommandLine)
                   .expandResponseFiles(Expanded));
  return Expanded;
}

int reportExecFailure(StringRef Tool, StringRef Program, StringRef Message) {
  errs() << Tool << ": error: cannot run " << Program << ": " << Message
         << '\n';
  return 127;
}

int execCommand(StringRef Tool, Command Arguments) {
  std::vector<char *> Argv;
  for (std::string &Argument : Arguments)
    Argv.push_back(Argument.data());
  Argv.push_back(nullptr);
  execv(Argv[0], Argv.data());
  return reportExecFailure(Tool, Arguments[0], std::strerror(errno));
}

} // namespace polylift
