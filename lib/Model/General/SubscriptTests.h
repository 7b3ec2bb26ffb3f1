// Decides whether the iterations of one loop conflict in one array.
#ifndef POLYLIFT_MODEL_GENERAL_SUBSCRIPTTESTS_H
#define POLYLIFT_MODEL_GENERAL_SUBSCRIPTTESTS_H

#include "Model/General/Sections.h"

namespace polylift {

class SubscriptTester {
public:
  SubscriptTester(Model &M, NestAnalyses &Info, AccessSummaries &Summaries)
      : M(M), Info(Info), Summaries(Summaries) {}

  /// Returns the parameters for which iterations of `L` may conflict in
  /// `Summary`, or nothing if that rules out long trip counts. The result
  /// assumes that different subscripts address different bytes.
  std::optional<isl::set> findConflictContext(const ArraySummary &Summary,
                                              const llvm::Loop &L);
  /// Adds range checks for that assumption. The runtime checks it only for an
  /// array whose footprints are all boxes.
  void addSelfOverlapChecks(const ArraySummary &Summary);

private:
  const llvm::SmallVector<isl::set, 4> &
  getBoundedDimensions(const ArraySummary &Summary);
  bool separatesIterations(llvm::ArrayRef<const Section *> Sections,
                           unsigned Dim, unsigned Level) const;

  Model &M;
  NestAnalyses &Info;
  AccessSummaries &Summaries;
  std::map<const ArraySummary *, llvm::SmallVector<isl::set, 4>>
      BoundedDimensions;
};

/// Returns true if each counter of `Domain` that can exceed `MaxShortTripCount`
/// still can for the parameters in `Context`, and `Domain` stays non-empty.
bool keepsLongLoops(const isl::set &Domain, const isl::set &Context);

} // namespace polylift

#endif
