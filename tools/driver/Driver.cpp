// polylift-cc, polylift-c++ and polylift-fc: run clang or flang with the
// configuration files in lib/polylift, which add the plugin and the runtime.
// The compiler itself decides whether a command links; the arguments are only
// read to choose which form of the runtime suits that link.

#include "CompileCommand.h"
#include "CrossFile/Manifest.h"
#include "Inputs.h"
#include "Options.h"
#include "Process.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"
#include <cstdlib>

using namespace llvm;
using namespace polylift;

static constexpr StringLiteral Help = R"(
POLYLIFT: this driver runs the compiler above and moves loops to an NVIDIA GPU.
It needs -O1 or higher.

  --self-check             Check the compiler, libdevice, the driver and the GPU
  -Rpass=polylift          Report each loop nest that can run on the GPU
  -Rpass-missed=polylift   Report each nest that stays on the CPU, and why
  -Rpass-analysis=polylift Report calls that force a write-back from the GPU
  -mllvm -polylift-libdevice=FILE      Take the GPU's math library from FILE
  -mllvm -polylift-dump-ptx=DIR        Write each embedded module to DIR
  -mllvm -polylift-device-source=FILE  Supply device functions in CUDA C++

When the program runs:

  POLYLIFT_OFFLOAD=auto|always|never|verify   Where loops run (default: auto)
  POLYLIFT_STATS=FILE                         Write statistics as JSON at exit
)";

/// Whether `Linker`, a path or a command, is the lld of the plugin's LLVM.
static bool isMatchingLld(StringRef Linker) {
  ErrorOr<std::string> Program = sys::findProgramByName(Linker);
  SmallString<128> Output;
  if (!Program || sys::fs::createTemporaryFile("polylift-ld", "txt", Output))
    return false;
  FileRemover Remover(Output);
  sys::ExecuteAndWait(*Program, {*Program, "--version"}, std::nullopt,
                      {"", Output.str(), ""});
  ErrorOr<std::unique_ptr<MemoryBuffer>> Text = MemoryBuffer::getFile(Output);
  return Text && (*Text)->getBuffer().contains(
                     "LLD " + std::to_string(LLVM_VERSION_MAJOR) + ".");
}

/// LTO implies lld, unless the user has chosen another linker.
static bool linksWithLld(const Options &Parsed) {
  StringRef Path = Parsed.findLast({"--ld-path="}).split('=').second;
  StringRef Name = Parsed.findLast({"-fuse-ld="}).split('=').second;
  if (Path.empty() && Name.contains('/'))
    Path = Name;
  if (!Path.empty())
    return !Parsed.hasAny({"-c", "-S", "-E"}) && isMatchingLld(Path);
  if (Name.empty())
    return Parsed.findLast({"-flto", "-fno-lto"}).starts_with("-flto");
  return Name == "lld" || Name == "lld-22";
}

static StringRef chooseRuntime(const Options &Parsed) {
  if (Parsed.hasAny({"-shared", "--shared"}) ||
      Parsed.passesToLinker({"-shared", "--shared", "-Bshareable"}))
    return "link-library.cfg";
  if (Parsed.hasAny({"-static", "--static", "-static-pie", "-nostdlib",
                     "-nodefaultlibs", "-nolibc"}))
    return "link-static.cfg";
  return "link-program.cfg";
}

static SmallVector<StringRef> chooseConfigurations(const Options &Parsed) {
  // The runtime is 64-bit, and -cc1 must stay the first argument.
  if (!is_contained({"", "-m64"},
                    Parsed.findLast({"-m16", "-m32", "-mx32", "-m64"})) ||
      Parsed.hasAny({"-cc1", "-cc1as", "-fc1"}))
    return {};
  SmallVector<StringRef> Names = {POLYLIFT_CONFIGURATION};
  if (Parsed.hasAny({"-r"}) || Parsed.onlyPrecompilesHeaders() ||
      Parsed.passesToLinker(
          {"-r", "-i", "-Ur", "--relocatable", "-relocatable"}))
    return Names;
  Names.push_back(chooseRuntime(Parsed));
  if (linksWithLld(Parsed))
    Names.push_back("lld.cfg");
  return Names;
}

/// Tells the plugin how the link step can recompile this command's objects.
static void exportCompileCommand(const Options &Parsed) {
  if (std::optional<Command> Selected = selectRecompileOptions(Parsed))
    setenv(CommandVariable,
           (POLYLIFT_NAME "\n" + join(*Selected, "\n")).c_str(), true);
  else
    unsetenv(CommandVariable);
}

/// The compiler's text comes first: build systems identify it by its first
/// line.
static int runThenPrint(const Command &Arguments, StringRef Text) {
  std::string Message;
  int Status = sys::ExecuteAndWait(
      Arguments[0], SmallVector<StringRef>(Arguments.begin(), Arguments.end()),
      std::nullopt, {}, 0, 0, &Message);
  if (Status < 0)
    return reportExecFailure(POLYLIFT_NAME, Arguments[0], Message);
  outs() << Text;
  return Status;
}

int main(int Argc, const char **Argv) {
  std::string Self = sys::fs::getMainExecutable(Argv[0], nullptr);
  std::string Support =
      (sys::path::parent_path(sys::path::parent_path(Self)) + "/lib/polylift/")
          .str();
  ArrayRef<const char *> Args(Argv + 1, Argv + Argc);
  BumpPtrAllocator Storage;
  Options Parsed(expandResponseFiles(Args, Storage));
  if (Parsed.hasAny({"--self-check"}))
    return execCommand(POLYLIFT_NAME, {Support + "self-check"});

  Command Arguments = {POLYLIFT_COMPILER};
  SmallVector<StringRef> Configurations = chooseConfigurations(Parsed);
  for (StringRef Name : Configurations)
    Arguments.push_back("--config=" + Support + Name.str());
  // Last, since only the first -include may be precompiled, but before any
  // `--`.
  ArrayRef<const char *> Flags =
      Args.take_until([](StringRef Arg) { return Arg == "--"; });
  append_range(Arguments, Flags);
  if (is_contained(Configurations, "compile.cfg"))
    append_range(Arguments, declarePluginInputs(Parsed, Support));
  // The compiler finds tools/linker there, unless the user's -B has a linker.
  if (Configurations.size() > 1 && Parsed.mayLinkSeveralFiles())
    Arguments.push_back("-B" + Support + "linker");
  exportCompileCommand(Parsed);
  append_range(Arguments, Args.drop_front(Flags.size()));
  if (Parsed.hasAny({"--help", "-help"}))
    return runThenPrint(Arguments, Help);
  if (Parsed.hasAny({"--version"}))
    return runThenPrint(Arguments, "PolyLift " POLYLIFT_VERSION "\n");
  return execCommand(POLYLIFT_NAME, std::move(Arguments));
}
