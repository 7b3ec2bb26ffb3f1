#include "driver/Settings.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <utility>

namespace sim {

[[noreturn]] static void reject(const char *Name, const char *Expected) {
  std::fprintf(stderr, "polylift-sim: %s=%s: expected %s\n", Name,
               std::getenv(Name), Expected);
  std::_Exit(2);
}

static std::string_view getVariable(const char *Name) {
  const char *Text = std::getenv(Name);
  return Text ? Text : "";
}

static std::optional<uint64_t> parseNumber(std::string_view Text) {
  uint64_t Value = 0;
  auto [End, Failure] = std::from_chars(Text.begin(), Text.end(), Value);
  if (Failure != std::errc() || End != Text.end())
    return std::nullopt;
  return Value;
}

static std::optional<uint64_t> readNumber(const char *Name) {
  std::optional<uint64_t> Value = parseNumber(getVariable(Name));
  if (!Value && !getVariable(Name).empty())
    reject(Name, "a whole number");
  return Value;
}

/// Removes and returns the text before the next separator.
static std::string_view takeField(std::string_view &Text, char Separator) {
  std::string_view Field = Text.substr(0, Text.find(Separator));
  Text.remove_prefix(std::min(Field.size() + 1, Text.size()));
  return Field;
}

static std::string_view stripVersion(std::string_view Call) {
  return Call.substr(0, Call.find("_v2"));
}

static std::vector<FailureRule> parseFailureRules(const char *Name) {
  std::vector<FailureRule> Rules;
  for (std::string_view List = getVariable(Name); !List.empty();) {
    std::string_view Text = takeField(List, ',');
    FailureRule &Rule = Rules.emplace_back();
    Rule.Name = stripVersion(takeField(Text, ':'));
    std::string_view Count = takeField(Text, ':');
    Rule.AndLater = Count.ends_with('+');
    Count.remove_suffix(Rule.AndLater);
    Rule.First = parseNumber(Count).value_or(0);
    if (!Text.empty())
      Rule.Code = static_cast<CUresult>(parseNumber(Text).value_or(0));
    if (!Rule.First || Rule.Code == CUDA_SUCCESS ||
        (Rule.Name != "any" && !Rule.Name.starts_with("cu")))
      reject(Name, "FUNCTION:N[+][:CODE] or any:N[+][:CODE], with N from 1");
  }
  return Rules;
}

static CUresult getTypicalError(std::string_view Call) {
  constexpr std::pair<std::string_view, CUresult> ByPrefix[] = {
      {"cuInit", CUDA_ERROR_NO_DEVICE},
      {"cuMemAlloc", CUDA_ERROR_OUT_OF_MEMORY},
      {"cuMemHostAlloc", CUDA_ERROR_OUT_OF_MEMORY},
      {"cuMemHostRegister", CUDA_ERROR_OUT_OF_MEMORY},
      {"cuMemCreate", CUDA_ERROR_OUT_OF_MEMORY},
      {"cuMemAddressReserve", CUDA_ERROR_OUT_OF_MEMORY},
      {"cuLinkAddData", CUDA_ERROR_INVALID_PTX},
      {"cuLinkComplete", CUDA_ERROR_INVALID_PTX},
      {"cuModuleLoad", CUDA_ERROR_INVALID_IMAGE},
      {"cuLaunch", CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES},
  };
  for (auto [Prefix, Code] : ByPrefix)
    if (Call.starts_with(Prefix))
      return Code;
  return CUDA_ERROR_UNKNOWN;
}

CUresult FailureRule::apply(std::string_view Call) {
  if (Name != "any" && Name != stripVersion(Call))
    return CUDA_SUCCESS;
  if (++Seen == First || (AndLater && Seen > First))
    return Code.value_or(getTypicalError(Call));
  return CUDA_SUCCESS;
}

Settings::Settings()
    : Architecture(readNumber("POLYLIFT_SIM_ARCH").value_or(90)),
      Devices(readNumber("POLYLIFT_SIM_DEVICES").value_or(1)),
      DriverVersion(readNumber("POLYLIFT_SIM_DRIVER_VERSION").value_or(13000)),
      MemoryBytes(
          readNumber("POLYLIFT_SIM_MEMORY").value_or(uint64_t(16) << 30)),
      Processors(readNumber("POLYLIFT_SIM_PROCESSORS").value_or(4)),
      ReservableBytes(
          readNumber("POLYLIFT_SIM_ADDRESSES").value_or(uint64_t(1) << 47)),
      DoubleRatio(readNumber("POLYLIFT_SIM_DOUBLE_RATIO")
                      .value_or(Architecture % 10 ? 32 : 2)),
      WatchdogBranches(readNumber("POLYLIFT_SIM_WATCHDOG").value_or(0)),
      HasVirtualMemory(readNumber("POLYLIFT_SIM_VIRTUAL_MEMORY").value_or(1)),
      Trace(readNumber("POLYLIFT_SIM_TRACE").value_or(0)),
      Seed(readNumber("POLYLIFT_SIM_SHUFFLE")),
      Failures(parseFailureRules("POLYLIFT_SIM_FAIL")) {
  if (Devices > 64)
    reject("POLYLIFT_SIM_DEVICES", "at most 64");
  if (Processors < 1 || Processors > 1024)
    reject("POLYLIFT_SIM_PROCESSORS", "1 to 1024");
}

PtxLimits Settings::getPtxLimits() const {
  // Since CUDA 11.0 and PTX 7.0 the two have moved in step, except that CUDA
  // 12.6 brought no new PTX.
  uint64_t Cuda = DriverVersion / 1000 * 10 + DriverVersion % 1000 / 10;
  uint64_t Version = Cuda - 40 - (Cuda >= 126 && Cuda < 130);
  if (Cuda < 110)
    Version = Cuda >= 100 ? Cuda - 37 : 62;
  return {static_cast<unsigned>(Version), static_cast<unsigned>(Architecture)};
}

// These are the limits of sm_90, sm_80 and sm_75.
uint64_t Settings::getSharedBytesPerProcessor() const {
  if (Architecture >= 90)
    return 228 << 10;
  return Architecture >= 80 ? 164 << 10 : 64 << 10;
}

uint64_t Settings::getSharedBytesPerBlock() const {
  return getSharedBytesPerProcessor() - (Architecture >= 80 ? 1024 : 0);
}

uint64_t Settings::getThreadsPerProcessor() const {
  return Architecture >= 80 ? 2048 : 1024;
}

} // namespace sim
