// Estimates the fields of polylift_cost, from which the runtime decides whether
// to offload. Each set is approximated by its bounding box.
#ifndef POLYLIFT_SCHEDULE_COST_H
#define POLYLIFT_SCHEDULE_COST_H

#include "Schedule/Plan.h"

namespace polylift {

/// Adds to `Sum` the value `Factor` for each point of the bounding box of
/// `Set`, in each iteration of `Loops`.
void addCostTerm(std::vector<CostTerm> &Sum, double Factor, isl::set Set,
                 EnclosingLoops Loops = {});

/// Sets the cost terms of `P`, whose strategies must have been selected.
void estimateCost(const Model &M, Plan &P);

} // namespace polylift

#endif
