#include "Options.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace polylift {

static bool isOneOf(StringRef Argument, Options::Names Arguments) {
  return is_contained(Arguments, Argument);
}

static bool containsAny(ArrayRef<StringRef> Parsed, Options::Names Flags) {
  return any_of(Parsed, [&](StringRef Flag) { return isOneOf(Flag, Flags); });
}

/// Whether the next argument belongs to \p Option although it may name a file.
static bool takesFile(StringRef Option) {
  return isOneOf(Option, {"-o", "-MF", "-MT", "-MQ", "-MJ", "-include",
                          "-include-pch", "-imacros", "-ivfsoverlay",
                          "-Xpreprocessor", "--serialize-diagnostics"});
}

static bool isHeader(StringRef File, StringRef Language) {
  if (Language != "none")
    return Language.ends_with("-header");
  return isOneOf(sys::path::extension(File),
                 {".h", ".H", ".hh", ".hpp", ".hxx"});
}

Options::Options(ArrayRef<const char *> Args) {
  StringRef Language = "none";
  while (!Args.empty()) {
    StringRef Arg = Args.consume_front();
    auto TakeValue = [&]() -> StringRef {
      return Args.empty() ? "" : Args.consume_front();
    };
    if (takesFile(Arg))
      TakeValue();
    else if (isOneOf(Arg, {"-Xclang", "-Xflang", "-Xassembler"}))
      ForwardedFlags.push_back(TakeValue());
    else if (Arg == "--config")
      CompilerFlags.append({Arg, TakeValue()});
    else if (Arg == "-Xlinker")
      LinkerFlags.push_back(TakeValue());
    else if (Arg.consume_front("-Wl,"))
      Arg.split(LinkerFlags, ',');
    else if (Arg.consume_front("-mllvm"))
      PluginFlags.push_back(Arg.consume_front("=") ? Arg : TakeValue());
    else if (Arg.consume_front("-x"))
      Language = Arg.empty() ? TakeValue() : Arg;
    else if (Arg == "-" || sys::fs::is_regular_file(Arg))
      ++(isHeader(Arg, Language) ? HeaderCount : OtherInputCount);
    else
      CompilerFlags.push_back(Arg);
  }
}

bool Options::hasAny(Names Flags) const {
  return containsAny(CompilerFlags, Flags);
}

StringRef Options::findLast(Names Prefixes) const {
  for (StringRef Flag : reverse(CompilerFlags))
    if (any_of(Prefixes, [&](StringRef P) { return Flag.starts_with(P); }))
      return Flag;
  return {};
}

bool Options::passesToLinker(Names Flags) const {
  return containsAny(LinkerFlags, Flags);
}

bool Options::mayLinkSeveralFiles() const {
  return !hasAny({"-c", "-S", "-E"}) &&
         (OtherInputCount > 1 || !LinkerFlags.empty() ||
          any_of(CompilerFlags, [](StringRef Flag) {
            return Flag.starts_with("-l") && Flag != "-lm";
          }));
}

StringRef Options::getPluginOption(StringRef Name) const {
  for (size_t Index = PluginFlags.size(); Index-- > 0;) {
    auto [Key, Value] = PluginFlags[Index].ltrim('-').split('=');
    if (Key == Name)
      return Value.empty() && Index + 1 < PluginFlags.size()
                 ? PluginFlags[Index + 1]
                 : Value;
  }
  return {};
}

} // namespace polylift
