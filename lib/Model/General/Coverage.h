// Decides whether each iteration of a loop writes an array before it reads it.
#ifndef POLYLIFT_MODEL_GENERAL_COVERAGE_H
#define POLYLIFT_MODEL_GENERAL_COVERAGE_H

#include "Model/General/Sections.h"

namespace polylift {

struct Coverage {
  /// The parameters for which a read may precede every write of its element.
  /// Null if that depends on data, so that kernels must check each read.
  isl::set ExposedContext;
  /// Every iteration writes the same elements.
  bool HasUniformWrites = false;
};

/// Returns nothing if an iteration of `L` probably reads a value of `Summary`
/// that it has not written. `Domain` is the set of those iterations.
std::optional<Coverage> analyzeCoverage(const ArraySummary &Summary,
                                        const llvm::Loop &L,
                                        const isl::set &Domain,
                                        NestAnalyses &Info);

} // namespace polylift

#endif
