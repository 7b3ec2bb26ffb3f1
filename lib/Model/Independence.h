// `omp for`, `omp simd` and similar annotations do not guarantee independence:
// iterations of one thread may conflict, and lexically forward dependences are
// allowed. Where the model relies on an annotation, the inspectors record every
// access and the runtime checks for conflicts.
#ifndef POLYLIFT_MODEL_INDEPENDENCE_H
#define POLYLIFT_MODEL_INDEPENDENCE_H

#include "Model/Model.h"

namespace polylift {

/// Returns true if an independence check of `M` covers access `A` of `S`.
bool hasIndependenceCheck(const Model &M, const Statement &S, const Access &A);

/// Returns the log2 of the common alignment of all accesses to `Target`.
unsigned getElementShift(const Model &M, const Array &Target);

/// Emits a call of `hook::RecordAccess` into the inspector of `S` for each
/// check that covers `A`.
void emitAccessRecord(llvm::IRBuilderBase &B, const Model &M,
                      const Statement &S, const Access &A,
                      llvm::Value *Address);

/// Sets the scope argument of those calls, after all inspectors are built.
/// Accesses in different iterations of the loops that enclose a checked loop
/// get different scopes, and do not conflict.
void assignScopes(Model &M);

/// Returns true if the inspector of `S` depends on the counter of level `Dim`.
bool inspectorUsesDimension(const Statement &S, unsigned Dim);

} // namespace polylift

#endif
