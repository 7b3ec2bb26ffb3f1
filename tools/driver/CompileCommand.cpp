#include "CompileCommand.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace polylift {

static bool hasPrefix(StringRef Flag, Options::Names Prefixes) {
  return any_of(Prefixes, [&](StringRef P) { return Flag.starts_with(P); });
}

/// Whether \p Flag adds passes, inputs or outputs that a link cannot repeat.
static bool preventsRecompilation(StringRef Flag) {
  if (Flag == "-Wa,--noexecstack")
    return false;
  return is_contained({"-E", "-S", "-emit-llvm", "-p", "-pg"}, Flag) ||
         hasPrefix(Flag, {"--config",
                          "--coverage",
                          "--offload",
                          "-Wa,",
                          "-coverage",
                          "-fauto-profile",
                          "-fbasic-block-sections",
                          "-fcoverage",
                          "-fcs-profile",
                          "-fembed-",
                          "-finstrument",
                          "-fmemory-profile",
                          "-fno-integrated-as",
                          "-foffload",
                          "-fopenmp-targets",
                          "-fpass-plugin",
                          "-fplugin",
                          "-fprofile",
                          "-fsanitize",
                          "-ftest-coverage",
                          "-fthin-link-bitcode",
                          "-fthinlto-index",
                          "-fxray",
                          "-gsplit-dwarf",
                          "-no-integrated-as"});
}

static bool affectsBackEnd(StringRef Flag) {
  return hasPrefix(Flag, {"-O", "-f", "-g", "-m",
                          "-Rpass=", "-Rpass-missed=", "-Wa,", "--target="}) &&
         !hasPrefix(Flag, {"-fdiagnostics-", "-fintrinsic-modules-path",
                           "-fmodule", "-foptimization-record",
                           "-fproc-stat-report", "-fsave-optimization-record",
                           "-ftime-", "-fuse-ld", "-mmlir", "-module-"});
}

std::optional<std::vector<std::string>>
selectRecompileOptions(const Options &Parsed) {
  // CMake passes precompiled headers directly to the front end.
  auto IsHeaderOption = [](StringRef Flag) {
    return !Flag.starts_with("-") ||
           hasPrefix(Flag, {"-include", "-fno-pch-timestamp"});
  };
  if (any_of(Parsed.getCompilerFlags(), preventsRecompilation) ||
      !all_of(Parsed.getForwardedFlags(), IsHeaderOption))
    return std::nullopt;

  std::vector<std::string> Selected;
  for (ArrayRef<StringRef> Flags = Parsed.getCompilerFlags(); !Flags.empty();) {
    StringRef Flag = Flags.consume_front();
    if (!Flags.empty() &&
        is_contained({"-target", "-mthread-model", "-fdebug-compilation-dir"},
                     Flag))
      Selected.insert(Selected.end(),
                      {Flag.str(), Flags.consume_front().str()});
    else if (affectsBackEnd(Flag))
      Selected.push_back(Flag.str());
  }
  for (StringRef Flag : Parsed.getPluginFlags()) {
    if (hasPrefix(Flag.ltrim('-'), {"load", "polylift-device-source"}))
      return std::nullopt;
    Selected.insert(Selected.end(), {"-mllvm", Flag.str()});
  }
  return Selected;
}

} // namespace polylift
