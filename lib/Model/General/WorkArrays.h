// Privatization in the general tier.
#ifndef POLYLIFT_MODEL_GENERAL_WORKARRAYS_H
#define POLYLIFT_MODEL_GENERAL_WORKARRAYS_H

#include "Model/General/ParallelLoops.h"

namespace polylift {

/// Makes `Target` a work array of `Analysis.Innermost`. Returns false if its
/// iterations may share values through it, or if its extent is unknown.
bool addWorkArray(IterationAnalysis &Analysis, Array &Target);

/// Sets the layout of each work array, once the block loops are known.
void chooseCopyLayouts(IterationAnalysis &Analysis);

} // namespace polylift

#endif
