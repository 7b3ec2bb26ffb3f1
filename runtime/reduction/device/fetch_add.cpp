// Fetch-and-add in the order of the serial loop. A stable sort by target gives
// each update its rank among those of its target, and so the value it fetches.
#include "sort.h"

KERNEL sum(scatter_arguments Arguments) {
  unsigned First = getBlockIndex() * SortThreads + getThreadIndex();
  unsigned Stride = getBlockCount() * SortThreads;
  // The sort has a barrier before it reads these.
  for (unsigned Index = First; Index < Arguments.count; Index += Stride)
    getGlobal<Real>(Arguments.input.terms)[Index] = Index;
  GridBarrier Grid(Arguments.barrier);
  Updates Sorted =
      Sorter(getShared<SortMemory>(), Grid, Arguments.workspace)
          .sort({Arguments.input, Arguments.count}, {Arguments.alternate, 0});

  auto GetResult = [&](unsigned Index) -> Real & {
    return getGlobal<Real>(
        Arguments.results)[getGlobal<Real>(Sorted.Values.Terms)[Index]];
  };
  auto Increment = Real(Arguments.increment);
  for (unsigned Index = First; Index < Sorted.Values.Count; Index += Stride) {
    uint64_t Target = Sorted.getTarget(Index);
    unsigned Rank = Index - Sorted.findSegmentBound<-1>(Index, Target);
    GetResult(Index) = *getGlobal<Real>(Target) + Rank * Increment;
  }
  Grid.wait();
  for (unsigned Index = First; Index < Sorted.Values.Count; Index += Stride)
    if (uint64_t Target = Sorted.getTarget(Index);
        Target != Sorted.getTarget(Index + 1))
      *getGlobal<Real>(Target) = GetResult(Index) + Increment;
}
