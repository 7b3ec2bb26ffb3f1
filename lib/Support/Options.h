// The plugin's `-mllvm -polylift-NAME` options; docs/options.md explains them.
#ifndef POLYLIFT_SUPPORT_OPTIONS_H
#define POLYLIFT_SUPPORT_OPTIONS_H

#include "llvm/Support/CommandLine.h"
#include <optional>

namespace polylift::options {

enum class Stage { Prepared, Model, Plan, Kernels, Device, Host };

extern llvm::cl::bits<Stage> Dump;
extern llvm::cl::opt<std::string> DumpPtx;
extern llvm::cl::opt<std::string> Libdevice;
extern llvm::cl::opt<std::string> DeviceSource;
extern llvm::cl::opt<bool> AllLoops;
extern llvm::cl::opt<unsigned long> IslLimit;
extern llvm::cl::opt<bool> Residency;
extern llvm::cl::opt<unsigned> CloneBudget;

/// An optimisation that -polylift-disable can turn off. A static instance adds
/// its name to the option's values.
class Feature {
public:
  /// A feature that is always enabled.
  Feature() = default;
  Feature(llvm::StringRef Name, llvm::StringRef Description);

  bool isEnabled() const;

private:
  std::optional<unsigned> Index;
};

} // namespace polylift::options

#endif
