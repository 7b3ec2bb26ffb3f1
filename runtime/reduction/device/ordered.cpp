// A long sum with the bits of the serial loop.
#include "ordered_sum.h"

KERNEL sum(sum_arguments Arguments) {
  Real *Result = getGlobal<Real>(Arguments.sum);
  GridBarrier Grid(Arguments.barrier);
  OrderedSum Sum = computeOrderedSum(
      ChunkLayout({Arguments.terms, Arguments.factors, Arguments.count}),
      *Result, Workspace(Arguments.workspace), Grid);
  // Every block has read *Result before its first barrier.
  if (getBlockIndex() == 0 && getThreadIndex() == 0)
    *Result = Sum.Total;
}
