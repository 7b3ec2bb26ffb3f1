#ifndef POLYLIFT_MODEL_FOOTPRINTS_H
#define POLYLIFT_MODEL_FOOTPRINTS_H

#include "Model/Model.h"

namespace polylift {

/// Computes the ranges of program memory that the nest reads and writes, and
/// the pairs of arrays that may alias exactly.
void computeFootprints(Model &M);

} // namespace polylift

#endif
