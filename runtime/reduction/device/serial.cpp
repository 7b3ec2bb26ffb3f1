// A sum too short to parallelise: one block loads it and one thread adds it.
#include "terms.h"

KERNEL sum(sum_arguments Arguments) {
  Real *Result = getGlobal<Real>(Arguments.sum);
  bool IsActive = getThreadIndex() == 0;
  Real Sum = addCooperatively<BlockSize>(
      {Arguments.terms, Arguments.factors, Arguments.count}, 0, Arguments.count,
      IsActive ? *Result : 0, IsActive, getShared<Batch<SUM_BATCH>>());
  if (IsActive)
    *Result = Sum;
}
