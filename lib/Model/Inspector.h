#ifndef POLYLIFT_MODEL_INSPECTOR_H
#define POLYLIFT_MODEL_INSPECTOR_H

#include "Model/Model.h"
#include "Support/PassRunner.h"

namespace polylift {

/// Slices each body with inspected accesses to its address computation. Fails
/// if an address depends on memory that the nest writes or on a library call.
llvm::Error buildInspectors(Model &M, PassRunner &Optimizer);

} // namespace polylift

#endif
