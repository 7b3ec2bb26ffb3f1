#ifndef POLYLIFT_CODEGEN_HOST_REGIONFUNCTION_H
#define POLYLIFT_CODEGEN_HOST_REGIONFUNCTION_H

#include "CodeGen/Host/Descriptor.h"

namespace polylift {

/// The out-of-line function that tries to run a nest on the device, and returns
/// a polylift_outcome. It takes the address of the scalar slots, then
/// `Arguments`.
struct RegionFunction {
  llvm::Function *Code;
  llvm::GlobalVariable *Descriptor;
  /// Invariants of the nest.
  llvm::SmallVector<llvm::Value *, 16> Arguments;
};

RegionFunction generateRegion(const Model &M, const Plan &P,
                              const DeviceCode &Device,
                              const Numbering &Numbers,
                              const NestSource &Source);

} // namespace polylift

#endif
