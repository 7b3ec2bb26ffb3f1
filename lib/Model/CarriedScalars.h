#ifndef POLYLIFT_MODEL_CARRIEDSCALARS_H
#define POLYLIFT_MODEL_CARRIEDSCALARS_H

#include "Model/Model.h"

namespace polylift {

/// Gives each iteration of a single loop its own copy of a scalar that it
/// passes to the next one. Requires the dependences, after privatization.
void expandCarriedScalars(Model &M);

/// Lets the scalars of a single loop pass between kernels in memory, so that
/// the loop can be distributed further. Returns false if it has none.
bool spillTemporaries(Model &M);

} // namespace polylift

#endif
