#include "Support/Options.h"

using namespace llvm;

namespace polylift::options {

cl::bits<Stage> Dump(
    "polylift-dump", cl::desc("Print these stages to standard error"),
    cl::CommaSeparated,
    cl::values(clEnumValN(Stage::Prepared, "prepared", "The simplified IR"),
               clEnumValN(Stage::Model, "model", "Statements and accesses"),
               clEnumValN(Stage::Plan, "plan", "Loops and kernels"),
               clEnumValN(Stage::Kernels, "kernels", "Each kernel's variant"),
               clEnumValN(Stage::Device, "device", "The kernels' IR"),
               clEnumValN(Stage::Host, "host", "The launching function")));

cl::opt<std::string> DumpPtx("polylift-dump-ptx", cl::value_desc("DIR"),
                             cl::desc("Write each module to DIR/*.ptx"));

cl::opt<std::string> Libdevice("polylift-libdevice", cl::value_desc("FILE"),
                               cl::desc("CUDA's libdevice.10.bc"));

cl::opt<std::string>
    DeviceSource("polylift-device-source", cl::value_desc("FILE.cu"),
                 cl::desc("CUDA C++ versions of functions that loops call"));

cl::opt<bool>
    AllLoops("polylift-all-loops",
             cl::desc("Offload low-intensity integer loops in any file"));

cl::opt<unsigned long>
    IslLimit("polylift-isl-limit", cl::init(2'000'000),
             cl::desc("The isl operations to spend on a small nest"));

cl::opt<bool> Residency("polylift-residency", cl::init(true),
                        cl::desc("Keep data on the device between nests"));

cl::opt<unsigned> CloneBudget(
    "polylift-twin-allowance", cl::init(8000),
    cl::desc("The size budget in instructions for instrumented clones of a "
             "file's numerical functions, in addition to a fifth of the file; "
             "other functions get an eighth as much"));

namespace {
enum class FeatureIndex : unsigned {};
} // namespace

/// A function-local static, since other files' static initializers use it.
static cl::list<FeatureIndex> &getDisabledFeatures() {
  static cl::list<FeatureIndex> Disabled(
      "polylift-disable", cl::desc("Disable these optimisations"),
      cl::CommaSeparated);
  return Disabled;
}

Feature::Feature(StringRef Name, StringRef Description) {
  cl::parser<FeatureIndex> &Parser = getDisabledFeatures().getParser();
  Index = Parser.getNumOptions();
  Parser.addLiteralOption(Name, FeatureIndex{*Index}, Description);
}

bool Feature::isEnabled() const {
  return !Index || !is_contained(getDisabledFeatures(), FeatureIndex{*Index});
}

} // namespace polylift::options
