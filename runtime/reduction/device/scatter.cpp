// Adds terms to many targets, each in the order of the serial loop. A stable
// sort makes each target's terms a contiguous segment. A thread then adds a
// short segment, a warp a longer one, and the longest are left to the ordered
// sum.
#include "sort.h"

namespace {

constexpr unsigned WarpBatch = 4 * WarpSize, ThreadBatch = 4;

union SharedMemory {
  SortMemory Sorting;
  Batch<WarpBatch> WarpStaging[SortWarps];
};

void addInThread(TermRange Range, unsigned Begin, unsigned End, Real &Target) {
  Range.Count = End;
  Real Sum = Target;
  for (; Begin < End; Begin += ThreadBatch)
    Sum = Range.load<ThreadBatch>(Begin, 1).addTo(Sum);
  Target = Sum;
}

void deferToHost(TermRange Range, unsigned Begin, unsigned End, uint64_t Target,
                 scatter_long_segments &Deferred) {
  Deferred.segments[fetchIncrement(Deferred.count)] = {
      Target, Range.Terms + Begin * sizeof(Real),
      Fused ? Range.Factors + Begin * sizeof(Real) : 0, End - Begin};
}

/// Adds the segments that begin at the warp's indices.
void addSegments(const Updates &Sorted, unsigned Index,
                 unsigned LongSegmentLength, scatter_long_segments &Deferred) {
  uint64_t Target = Sorted.getTarget(Index);
  bool IsSegmentStart = Target && Target != Sorted.getTarget(Index - 1);
  unsigned End =
      IsSegmentStart ? Sorted.findSegmentBound<1>(Index, Target) + 1 : Index;
  unsigned Length = End - Index;
  if (Length > LongSegmentLength)
    deferToHost(Sorted.Values, Index, End, Target, Deferred);
  else if (IsSegmentStart && Length <= WarpSize)
    addInThread(Sorted.Values, Index, End, *getGlobal<Real>(Target));

  // Only the last segment that begins here can be longer than the warp.
  bool Own = Length > WarpSize && Length <= LongSegmentLength;
  if (unsigned Owners = ballot(Own)) {
    unsigned Owner = 31 - __builtin_clz(Owners);
    Real Sum = addCooperatively<WarpSize>(
        Sorted.Values, shuffleFromLane(Owner, Index),
        shuffleFromLane(Owner, End), Own ? *getGlobal<Real>(Target) : 0, Own,
        getShared<SharedMemory>().WarpStaging[getThreadIndex() / WarpSize]);
    if (Own)
      *getGlobal<Real>(Target) = Sum;
  }
}

} // namespace

KERNEL sum(scatter_arguments Arguments) {
  auto &Deferred = *getGlobal<scatter_long_segments>(Arguments.long_segments);
  if (getBlockIndex() == 0 && getThreadIndex() == 0)
    Deferred.count = 0;
  GridBarrier Grid(Arguments.barrier);
  Updates Sorted =
      Sorter(getShared<SharedMemory>().Sorting, Grid, Arguments.workspace)
          .sort({Arguments.input, Arguments.count}, {Arguments.alternate, 0});
  // A warp's indices are consecutive, so few long segments begin among them.
  unsigned Groups = Sorted.Values.Count / (getBlockCount() * SortThreads) + 1;
  unsigned Warp = getBlockIndex() * SortWarps + getThreadIndex() / WarpSize;
  for (unsigned Group = Warp * Groups;
       Group < (Warp + 1) * Groups && Group * WarpSize < Sorted.Values.Count;
       ++Group)
    addSegments(Sorted, Group * WarpSize + getThreadIndex() % WarpSize,
                Arguments.long_segment_length, Deferred);
}
