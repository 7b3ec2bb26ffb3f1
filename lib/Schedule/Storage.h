#ifndef POLYLIFT_SCHEDULE_STORAGE_H
#define POLYLIFT_SCHEDULE_STORAGE_H

#include "Schedule/Plan.h"

namespace polylift {

/// Sets `P.Temporaries` for every temporary that the kernels of `P` access.
void assignStorage(Model &M, Plan &P);

} // namespace polylift

#endif
