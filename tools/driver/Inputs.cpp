#include "Inputs.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/xxhash.h"
#include <cstdlib>

using namespace llvm;

namespace polylift {

static std::string defineString(StringRef Macro, StringRef Text) {
  std::string Argument = "-D" + Macro.str() + "=\"";
  raw_string_ostream(Argument).write_escaped(Text) << '"';
  return Argument;
}

/// The plugin reports a file that cannot be read.
static std::string hashFile(StringRef Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  return File ? utohexstr(xxh3_64bits((*File)->getBuffer())) : "";
}

std::vector<std::string> declarePluginInputs(const Options &Parsed,
                                             StringRef SupportDirectory) {
  // ccache sets this for the compiler that it runs.
  bool IsCached = std::getenv("CCACHE_DISABLE") != nullptr;
  SmallString<128> Plugin(SupportDirectory);
  Plugin += "../PolyLift.so";
  sys::path::remove_dots(Plugin, /*remove_dot_dot=*/true);
  const std::pair<StringRef, StringRef> Inputs[] = {
      {"POLYLIFT_PLUGIN", IsCached ? Plugin.str() : ""},
      {"POLYLIFT_DEVICE_SOURCE",
       Parsed.getPluginOption("polylift-device-source")},
      {"POLYLIFT_LIBDEVICE", Parsed.getPluginOption("polylift-libdevice")}};

  bool AddsMarkers = IsCached && Parsed.hasAny({"-E"});
  std::vector<std::string> Arguments;
  std::string Hash;
  for (auto [Macro, Path] : Inputs) {
    if (Path.empty() || !sys::fs::exists(Path))
      continue;
    Arguments.insert(Arguments.end(),
                     {"-Xclang", "-fdepfile-entry=" + Path.str()});
    if (AddsMarkers) {
      Arguments.push_back(defineString(Macro, Path));
      Hash += " " + hashFile(Path);
    }
  }
  if (AddsMarkers)
    Arguments.insert(
        Arguments.end(),
        {defineString("POLYLIFT_INPUTS_HASH", "<polylift" + Hash + ">"),
         "-include", SupportDirectory.str() + "cache-inputs.h"});
  if (!Arguments.empty()) {
    Arguments.insert(Arguments.begin(), "--start-no-unused-arguments");
    Arguments.push_back("--end-no-unused-arguments");
  }
  return Arguments;
}

} // namespace polylift
