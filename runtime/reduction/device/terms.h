// Reading the terms of a sum.
#ifndef POLYLIFT_RUNTIME_REDUCTION_DEVICE_TERMS_H
#define POLYLIFT_RUNTIME_REDUCTION_DEVICE_TERMS_H

#include "grid.h"
#include "real.h"

#include <stddef.h>

template <unsigned Size> struct Batch {
  Real Terms[Size];
  Real Factors[Size];

  template <unsigned Count = Size>
  Real addTo(Real Sum, size_t First = 0) const {
#pragma unroll
    for (size_t I = 0; I < Count; ++I)
      Sum = accumulate(Sum, Terms[First + I], Fused ? Factors[First + I] : 0);
    return Sum;
  }
};

struct TermRange {
  uint64_t Terms;
  uint64_t Factors;
  unsigned Count;

  /// Loads First, First + Stride, ... with no branch, so that all the loads are
  /// in flight together. Indices outside the range give the identity.
  template <unsigned Size>
  Batch<Size> load(unsigned First, unsigned Stride) const {
    Batch<Size> Loaded;
#pragma unroll
    for (unsigned I = 0; I < Size; ++I) {
      unsigned Index = First + I * Stride;
      unsigned Valid = min(Index, Count - 1);
      Real Term = getGlobal<const Real>(Terms)[Valid];
      Real Factor = Fused ? getGlobal<const Real>(Factors)[Valid] : 0;
      Loaded.Terms[I] = Index < Count ? Term : Identity;
      Loaded.Factors[I] = Index < Count ? Factor : 0;
    }
    return Loaded;
  }
};

/// A group of threads, which is a warp or a block, loads the terms in [Begin,
/// End). Each active thread adds all of them to its own Sum, in order.
template <unsigned GroupSize, unsigned Size>
Real addCooperatively(TermRange Range, unsigned Begin, unsigned End, Real Sum,
                      bool IsActive, Batch<Size> &Staging) {
  constexpr unsigned PerThread = Size / GroupSize, Unroll = 16;
  constexpr auto SyncGroup = GroupSize == WarpSize ? syncWarp : syncBlock;
  unsigned Rank = getThreadIndex() % GroupSize;
  Range.Count = End;
  Batch<PerThread> Loaded = Range.load<PerThread>(Begin + Rank, GroupSize);
  for (; Begin < End; Begin += Size) {
    SyncGroup();
#pragma unroll
    for (unsigned I = 0; I < PerThread; ++I) {
      Staging.Terms[I * GroupSize + Rank] = Loaded.Terms[I];
      if (Fused)
        Staging.Factors[I * GroupSize + Rank] = Loaded.Factors[I];
    }
    SyncGroup();
    // These arrive while the staged terms are added.
    Loaded = Range.load<PerThread>(Begin + Size + Rank, GroupSize);
    unsigned Count = IsActive ? min(End - Begin, Size) : 0;
    for (size_t First = 0; First < Count; First += Unroll)
      Sum = Staging.template addTo<Unroll>(Sum, First);
  }
  return Sum;
}

#endif
