#include "CrossFile/Manifest.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include <cstdlib>

using namespace llvm;

namespace polylift {

static json::Object
toObject(const std::map<std::string, CallSummary> &Summaries) {
  json::Object Result;
  for (const auto &[Key, Summary] : Summaries)
    Result[Key] = json::Object{{"callees", Summary.Callees},
                               {"numerical", Summary.IsNumerical},
                               {"contains_loop", Summary.ContainsLoop},
                               {"short", Summary.IsShort},
                               {"ignores_counter", Summary.IgnoresCounter}};
  return Result;
}

static bool fromJSON(const json::Value &Value, CallSummary &Summary,
                     json::Path Path) {
  json::ObjectMapper Fields(Value, Path);
  return Fields && Fields.map("callees", Summary.Callees) &&
         Fields.map("numerical", Summary.IsNumerical) &&
         Fields.map("contains_loop", Summary.ContainsLoop) &&
         Fields.map("short", Summary.IsShort) &&
         Fields.map("ignores_counter", Summary.IgnoresCounter);
}

std::string Manifest::serialize() const {
  return formatv("{0}",
                 json::Value(json::Object{{"version", POLYLIFT_VERSION},
                                          {"command", Command},
                                          {"loops", toObject(Loops)},
                                          {"functions", toObject(Functions)}}));
}

std::optional<Manifest> Manifest::parse(StringRef Text) {
  std::optional<json::Value> Value = expectedToOptional(json::parse(Text));
  if (!Value)
    return std::nullopt;
  json::Path::Root Root;
  json::ObjectMapper Fields(*Value, Root);
  Manifest Result;
  std::string Version;
  if (Fields && Fields.map("version", Version) && Version == POLYLIFT_VERSION &&
      Fields.map("command", Result.Command) &&
      Fields.map("loops", Result.Loops) &&
      Fields.map("functions", Result.Functions))
    return Result;
  return std::nullopt;
}

std::vector<std::string> getDriverCommand() {
  SmallVector<StringRef> Words;
  SplitString(std::getenv(CommandVariable), Words, "\n");
  return {Words.begin(), Words.end()};
}

std::string formatRemark(StringRef Location, StringRef Message,
                         StringRef Option) {
  return formatv("{0}: remark: {1} [{2}=polylift]\n", Location, Message,
                 Option);
}

} // namespace polylift
