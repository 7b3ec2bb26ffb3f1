// Backward slices of the addresses that kernels check.
#ifndef POLYLIFT_MODEL_INDEXSOURCES_H
#define POLYLIFT_MODEL_INDEXSOURCES_H

#include "Model/Model.h"

namespace polylift {

/// Sets `Access::IsIndexSource` and `Model::AddressInputs` to what decides
/// whether the kernels' checks pass. Returns false, and sets neither, if that
/// includes memory which the nest writes or values that it cannot trace.
bool markIndexSources(Model &M);

/// Returns true if the trip count of a loop in `S` depends on a value that a
/// miss or a conflict can make invalid.
bool mayLoopOnInvalidValues(const Statement &S);

/// Returns false if the computed address of `A` is the same in all iterations
/// of the outermost loop.
bool addressVariesWithOuterLoop(AccessRef A);

} // namespace polylift

#endif
