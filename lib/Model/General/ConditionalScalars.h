#ifndef POLYLIFT_MODEL_GENERAL_CONDITIONALSCALARS_H
#define POLYLIFT_MODEL_GENERAL_CONDITIONALSCALARS_H

#include "Model/General/ParallelLoops.h"

namespace polylift {

/// Header phis whose values are never used, unless the parameters are in
/// `UseContext`.
struct UnusedPhis {
  llvm::SmallSetVector<llvm::PHINode *, 4> Phis;
  isl::set UseContext;
};

/// Examines the headers of `Loops`, which are or are in `Analysis.Innermost`.
UnusedPhis findUnusedPhis(const IterationAnalysis &Analysis,
                          llvm::ArrayRef<llvm::Loop *> Loops);

} // namespace polylift

#endif
