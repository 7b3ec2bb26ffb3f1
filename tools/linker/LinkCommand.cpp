#include "LinkCommand.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace polylift {

/// Whether the option \p Name takes its value from the next argument. The value
/// of any other option counts as an input, which only makes the link step more
/// conservative.
static bool takesValue(StringRef Name) {
  return is_contained({"L",
                       "Map",
                       "R",
                       "T",
                       "defsym",
                       "dependency-file",
                       "dynamic-linker",
                       "dynamic-list",
                       "e",
                       "exclude-libs",
                       "export-dynamic-symbol",
                       "h",
                       "l",
                       "library",
                       "library-path",
                       "m",
                       "mllvm",
                       "o",
                       "output",
                       "plugin",
                       "retain-symbols-file",
                       "rpath",
                       "rpath-link",
                       "soname",
                       "symbol-ordering-file",
                       "u",
                       "undefined",
                       "version-script",
                       "wrap",
                       "y",
                       "z"},
                      Name);
}

/// Returns the name of \p Option without dashes, and its attached value.
static std::pair<StringRef, StringRef> splitOption(StringRef Option) {
  if (Option.size() > 2 && StringRef("LRTlz").contains(Option[1]))
    return {Option.substr(1, 1), Option.drop_front(2)};
  return Option.ltrim('-').split('=');
}

LinkCommand::LinkCommand(ArrayRef<const char *> Args) {
  SmallVector<std::pair<size_t, InputState>> InputArguments;
  while (!Args.empty()) {
    StringRef Argument = Args.consume_front();
    if (!Argument.starts_with("-")) {
      InputArguments.emplace_back(Arguments.size(), States.back());
      Arguments.push_back(Argument.str());
      continue;
    }
    auto [Name, Value] = splitOption(Argument);
    bool IsSeparate = Value.empty() && !Argument.contains('=') &&
                      takesValue(Name) && !Args.empty();
    if (IsSeparate)
      Value = Args.consume_front();
    if (Name == "l" || Name == "library") {
      InputArguments.emplace_back(Arguments.size(), States.back());
      Arguments.push_back("-l" + Value.str());
    } else if (Name == "dependency-file") {
      WritesDependencyFile = true;
    } else {
      parseOption(Name, Value);
      Arguments.push_back(Argument.str());
      if (IsSeparate)
        Arguments.push_back(Value.str());
    }
  }
  // Every -L applies to every -l, whatever their order.
  for (auto [Index, State] : InputArguments)
    addInput(Arguments[Index], State, Index);
}

void LinkCommand::parseOption(StringRef Name, StringRef Value) {
  auto IsOneOf = [&](std::initializer_list<StringRef> Names) {
    return is_contained(Names, Name);
  };
  InputState &State = States.back();
  if (IsOneOf({"L", "library-path"}))
    SearchPath.push_back(Value.str());
  else if (IsOneOf({"Bstatic", "static", "dn", "non_shared"}))
    State.IsStatic = true;
  else if (IsOneOf({"Bdynamic", "dy", "call_shared"}))
    State.IsStatic = false;
  else if (IsOneOf({"whole-archive", "no-whole-archive"}))
    State.AreMembersLazy = Name != "whole-archive";
  else if (IsOneOf({"start-lib", "end-lib"}))
    State.AreObjectsLazy = Name == "start-lib";
  else if (Name == "push-state")
    States.push_back(State);
  else if (Name == "pop-state" && States.size() > 1)
    States.pop_back();
  else if (IsOneOf({"shared", "Bshareable"}))
    IsShared = true;
  else if (Name.starts_with("Bsymbolic") || Name == "Bno-symbolic")
    IsSymbolic = IsOneOf({"Bsymbolic", "Bsymbolic-functions"});
  else if (Name.starts_with("dynamic-list") ||
           Name.starts_with("export-dynamic-symbol"))
    HasDynamicList = true;
  else if (IsOneOf({"wrap", "defsym"}))
    RedirectedSymbols.insert(Value.split('=').first.trim());
  else if (Name == "allow-multiple-definition" ||
           (Name == "z" && Value == "muldefs"))
    AllowsMultipleDefinitions = true;
  else if (IsOneOf({"r", "i", "Ur", "relocatable", "T", "script", "dT",
                    "default-script", "just-symbols", "remap-inputs",
                    "remap-inputs-file", "thinlto-index-only"}) ||
           (Name == "R" && !sys::fs::is_directory(Value)))
    AllowsReplacement = false;
}

std::string LinkCommand::findInSearchPath(ArrayRef<std::string> Names) const {
  for (const std::string &Directory : SearchPath)
    for (const std::string &Name : Names)
      if (std::string Path = Directory + "/" + Name; sys::fs::exists(Path))
        return Path;
  return "";
}

void LinkCommand::addInput(StringRef Argument, InputState State,
                           std::optional<size_t> Index) {
  std::string Path = Argument.str();
  if (Argument.consume_front("-l")) {
    std::string Stem = "lib" + Argument.str();
    Path = Argument.consume_front(":") ? findInSearchPath({Argument.str()})
           : State.IsStatic ? findInSearchPath({Stem + ".a"})
                            : findInSearchPath({Stem + ".so", Stem + ".a"});
  } else if (!Index && !sys::fs::is_regular_file(Path)) {
    Path = findInSearchPath({Path});
    // Most words of a script are not file names.
    if (!sys::fs::is_regular_file(Path))
      return;
  }
  file_magic Magic;
  if (!sys::fs::is_regular_file(Path) || identify_magic(Path, Magic))
    HasUnknownInput = true;
  else if (Magic == file_magic::unknown)
    addScript(Path, State);
  else
    Inputs.push_back({Path, Index, State.AreObjectsLazy, State.AreMembersLazy});
}

/// Any word of a script may be an input, or a symbol that the script defines.
void LinkCommand::addScript(StringRef Path, InputState State) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> Text = MemoryBuffer::getFile(Path);
  if (!Text || !Scripts.insert(Path).second)
    return;
  SmallVector<StringRef> Words;
  SplitString((*Text)->getBuffer(), Words, " \t\r\n(),;=\"");
  for (StringRef Word : Words) {
    RedirectedSymbols.insert(Word);
    addInput(Word, State, std::nullopt);
  }
}

// Repeats clang's search, since asking clang takes half as long as a small
// link.
std::optional<std::string> LinkCommand::findLinker(StringRef Name) const {
  std::vector<std::string> Directories = {POLYLIFT_LLVM_BIN};
  // GCC's libraries are in PREFIX/lib/gcc/TRIPLE/VERSION.
  std::string StartFile = findInSearchPath({"crtbegin.o"});
  if (StringRef Gcc = sys::path::parent_path(StartFile); !Gcc.empty()) {
    std::string Prefix = Gcc.str() + "/../../../../";
    Directories.push_back(
        Prefix + sys::path::filename(sys::path::parent_path(Gcc)).str() +
        "/bin");
    if (Gcc.starts_with("/opt/rh/"))
      Directories.push_back(Prefix + "bin");
  }
  std::string Path = sys::Process::GetEnv("PATH").value_or("");
  for (StringRef Directory : split(Path, ':'))
    Directories.push_back(Directory.empty() ? "." : Directory.str());

  std::string Self = sys::fs::getMainExecutable(nullptr, nullptr);
  for (StringRef Prefix : {LLVM_DEFAULT_TARGET_TRIPLE "-", ""})
    for (const std::string &Directory : Directories)
      if (std::string File = (Directory + "/" + Prefix + Name).str();
          sys::fs::can_execute(File) && !sys::fs::equivalent(File, Self))
        return File;
  return std::nullopt;
}

} // namespace polylift
