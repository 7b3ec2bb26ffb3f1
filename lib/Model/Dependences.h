#ifndef POLYLIFT_MODEL_DEPENDENCES_H
#define POLYLIFT_MODEL_DEPENDENCES_H

#include "Model/Model.h"

namespace polylift {

/// Loop metadata for a loop that the source annotates as parallel.
constexpr llvm::StringLiteral ParallelLoopAttribute = "polylift.parallel";

/// Returns true if `A` and `B` update one reduction, or equivalent ones.
bool isSameReduction(AccessRef A, AccessRef B);
/// Returns true if instances of `A` and `B` may run in any order, even if they
/// access the same element.
bool accessesCommute(const Model &M, AccessRef A, AccessRef B);

/// Recomputes the dependences between accesses to `Target`.
void computeDependences(Model &M, const Array &Target);

/// Replaces dependences between ranges at a parametric distance, such as `a[i]`
/// and `a[n+i]`, with a run-time check that the ranges are disjoint. Returns
/// false if there are none.
bool assumeDisjointRanges(Model &M, bool KeepsAntiDependences = false);

/// Returns true if every instance of `Read` follows a must-write of its element
/// in the same iteration of the outer `Depth` loops.
bool isCoveredByWrites(const Model &M, AccessRef Read, unsigned Depth);

/// Returns true if `Read` never observes a value that the nest wrote.
bool readsOnlyInput(const Model &M, AccessRef Read);

/// Returns the instance pairs of `D` that loop level `Dim` carries.
isl::map getPairsCarriedAt(const Dependence &D, unsigned Dim);

/// Finds a write with an unbounded access relation in an innermost loop with a
/// large trip count. That rejects the nest, and is much cheaper than computing
/// all dependences.
std::optional<Dependence> findUnboundedScatter(Model &M);

/// Returns the text of the remark for a nest that `D` keeps serial.
std::string describeDependence(const Dependence &D);
/// Returns a rank that grows with the likelihood that `D` is what prevents
/// parallel execution.
unsigned getBlockingRank(const Dependence &D);

/// Privatizes the scalars and work arrays that each iteration writes before it
/// reads them.
void privatizeArrays(Model &M);

} // namespace polylift

#endif
