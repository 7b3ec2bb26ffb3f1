#ifndef POLYLIFT_CODEGEN_HOST_DESCRIPTOR_H
#define POLYLIFT_CODEGEN_HOST_DESCRIPTOR_H

#include "CodeGen/Host/Guard.h"

namespace polylift {

/// The indices by which the runtime knows a nest's arrays and scalar slots.
/// Accesses are the model's footprints, followed by its preloads, which share
/// one extra array.
struct Numbering {
  explicit Numbering(Model &M);

  llvm::SetVector<const Array *> Arrays;
  /// Scalars in device memory, live-outs first.
  llvm::SetVector<const Array *> ScalarSlots;
  unsigned ResultCount = 0;

  unsigned getIndex(const Array *A) const {
    const auto &Candidates =
        A->Kind == Array::StorageKind::Scalar ? ScalarSlots : Arrays;
    return llvm::find(Candidates, A) - Candidates.begin();
  }
};

/// The nest's polylift_inspector, and the invariants that it takes. Under
/// POLYLIFT_REUSES_CHECKS the invariants are also the key of the
/// checks' cached result.
struct InspectorFunction {
  llvm::Function *Code = nullptr;
  llvm::SetVector<llvm::Value *> Arguments;
};
InspectorFunction generateInspector(const Model &M);

/// Returns the nest's polylift_region.
llvm::GlobalVariable *createRegionDescriptor(const Model &M,
                                             const Numbering &Numbers,
                                             const DeviceCode &Device,
                                             const InspectorFunction &Inspector,
                                             const NestSource &Source);

llvm::Constant *createStringConstant(llvm::Module &Program,
                                     llvm::StringRef Text);
polylift_type getRuntimeType(const llvm::Type *Ty);

} // namespace polylift

#endif
