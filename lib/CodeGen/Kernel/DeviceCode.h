// Compiles a plan's kernels to one image per GPU architecture.
#ifndef POLYLIFT_CODEGEN_KERNEL_DEVICECODE_H
#define POLYLIFT_CODEGEN_KERNEL_DEVICECODE_H

#include "Schedule/Plan.h"
#include "Support/Emitter.h"
#include "Target/MathFunctions.h"
#include "Target/TargetInfo.h"
#include "llvm/ADT/SetVector.h"

namespace polylift {

class KernelMapping;

/// One 8-byte field of the parameter that all of a nest's kernels take.
struct ParameterSlot {
  enum class SlotKind {
    /// The value of the isl parameter `Name`.
    Parameter,
    /// The llvm::Value `Key`.
    Input,
    /// The device address of the Array `Key`.
    Address,
    /// The address of the scratch memory of the ParallelReduction `Key`.
    ReductionScratch,
    /// The value `Name` that the host has computed for this launch.
    LaunchConstant,
    /// The address of the polylift_status.
    Status,
    /// The address of the table that translates host addresses.
    Windows,
    /// The field at `Offset` in the polylift_invocation.
    InvocationField,
    /// The field at `Offset` in the polylift_layout of the Array `Key`.
    LayoutField,
  };
  SlotKind Kind;
  const void *Key = nullptr;
  std::string Name = {};
  size_t Offset = 0;
  bool operator==(const ParameterSlot &) const = default;
};

/// An isl parameter that the host defines: the multiprocessor count.
constexpr llvm::StringLiteral ProcessorsParameter = "device.processors";

/// An isl parameter that the host defines: the iteration before which a
/// cooperative launch stops.
constexpr llvm::StringLiteral LoopEndParameter = "loop.end";

/// An isl parameter that the host defines: the launch's number, from one.
constexpr llvm::StringLiteral LaunchNumberParameter = "launch.number";

/// One kernel function.
struct KernelVariant {
  /// An index into DeviceCode::KernelNames.
  unsigned KernelIndex;
  std::shared_ptr<const KernelMapping> Mapping;
};

/// All kernel functions, compiled for one architecture.
struct DeviceImage {
  const TargetInfo *Target;
  std::string Data;
};

struct DeviceCode {
  /// The baseline architecture first. Every image has the same kernels.
  llvm::SmallVector<DeviceImage, 2> Images;
  std::vector<std::string> KernelNames;
  std::vector<ParameterSlot> Slots;
  /// The functions that the runtime must define for the images.
  llvm::SmallSetVector<const MathFunction *, 4> MathImports;
  /// Each strategy's kernel functions, in the order of its createMappings.
  llvm::DenseMap<const Strategy *, llvm::SmallVector<KernelVariant, 1>> Kernels;
};

/// `Name` is the prefix of the kernel names.
llvm::Expected<DeviceCode> generateDeviceCode(const Model &M, const Plan &P,
                                              llvm::StringRef Name);

} // namespace polylift

#endif
