// Maps instances to threads so that no dependence connects two threads.
#ifndef POLYLIFT_SCHEDULE_THREADMAPPING_H
#define POLYLIFT_SCHEDULE_THREADMAPPING_H

#include "Schedule/DependenceGraph.h"

namespace polylift {

/// Returns true if `AtSource` equals `AtSink` for every pair of instances in
/// `E`.
bool preservesValues(const DependenceEdge &E,
                     llvm::ArrayRef<isl::pw_aff> AtSource,
                     llvm::ArrayRef<isl::pw_aff> AtSink);

/// Fills the null entries of `Values`, one per slice, with affine functions
/// that every edge preserves. Returns false if there are none.
/// `IgnoreReductions` excludes the edges within reductions.
bool propagateAlongEdges(const DependenceGraph &G,
                         llvm::MutableArrayRef<isl::pw_aff> Values,
                         bool IgnoreReductions);

/// Assigns as many thread dimensions as possible to the slices of `G`, and
/// returns their number.
unsigned mapThreads(DependenceGraph &G, bool IgnoreReductions);

/// Returns the loop levels of `P` that one thread executes serially.
llvm::SmallVector<unsigned, 2> getSerialLevels(const StatementSlice &P);
/// Returns the serial levels of `P` whose trip count may exceed
/// `MaxShortTripCount`.
llvm::SmallVector<unsigned, 2> getLongSerialLevels(const StatementSlice &P);

} // namespace polylift

#endif
