#include "Workspace.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include <csignal>

using namespace llvm;

namespace polylift {

constexpr int TerminationSignals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
static std::atomic<int> PendingSignal = 0;

static void delaySignal(int Signal) { PendingSignal = Signal; }

/// Sets \p Handler for the termination signals that are not ignored.
static void setTerminationHandler(void (*Handler)(int)) {
  for (int Signal : TerminationSignals)
    if (std::signal(Signal, Handler) == SIG_IGN)
      std::signal(Signal, SIG_IGN);
}

Workspace::Workspace() {
  setTerminationHandler(delaySignal);
  CreationFailure = sys::fs::createUniqueDirectory("polylift-link", Directory);
}

Workspace::~Workspace() {
  if (!CreationFailure)
    consumeError(errorCodeToError(sys::fs::remove_directories(Directory)));
  setTerminationHandler(SIG_DFL);
  if (PendingSignal)
    std::raise(PendingSignal);
}

Expected<std::string> Workspace::createPath(StringRef Name) {
  std::string Parent = (Directory + "/" + Twine(PathCount++)).str();
  if (std::error_code Failure =
          CreationFailure ? CreationFailure : sys::fs::create_directory(Parent))
    return createFileError(Directory, Failure);
  return Parent + "/" + sys::path::filename(Name).str();
}

Expected<std::string> Workspace::writeFile(StringRef Name, StringRef Contents) {
  Expected<std::string> Path = createPath(Name);
  if (Path)
    if (std::error_code Failure = sys::writeFileWithEncoding(*Path, Contents))
      return createFileError(*Path, Failure);
  return Path;
}

bool Workspace::isInterrupted() { return PendingSignal != 0; }

static std::string readFile(StringRef Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  return File ? (*File)->getBuffer().str() : "";
}

Workspace::Result Workspace::runCommand(const Command &Arguments) {
  Expected<std::string> Output = createPath("output");
  if (!Output)
    return {false, "", toString(Output.takeError())};
  if (isInterrupted())
    return {};
  std::string Diagnostics = *Output + ".diagnostics", Message;
  int Status = sys::ExecuteAndWait(
      Arguments[0], SmallVector<StringRef>(Arguments.begin(), Arguments.end()),
      std::nullopt, {std::nullopt, *Output, Diagnostics}, 0, 0, &Message);
  return {Status == 0, readFile(*Output), readFile(Diagnostics) + Message};
}

} // namespace polylift
