// A stable radix sort of a scatter's updates by target, for a cooperative grid.
// It drops the updates that have no target.
#ifndef POLYLIFT_RUNTIME_REDUCTION_DEVICE_SORT_H
#define POLYLIFT_RUNTIME_REDUCTION_DEVICE_SORT_H

#include "terms.h"

constexpr unsigned SortThreads = SCATTER_THREADS;
constexpr unsigned SortWarps = SortThreads / WarpSize;
constexpr unsigned DigitBits = 8, Digits = 1 << DigitBits;
static_assert(Digits * sizeof(unsigned) == SCATTER_BLOCK_WORKSPACE);

struct Updates {
  uint64_t Targets;
  TermRange Values;

  Updates(scatter_arrays Arrays, unsigned Count)
      : Targets(Arrays.targets), Values{Arrays.terms, Arrays.factors, Count} {}

  /// Zero past either end.
  uint64_t getTarget(unsigned Index) const {
    uint64_t Target =
        getGlobal<uint64_t>(Targets)[min(Index, Values.Count - 1)];
    return Index < Values.Count ? Target : 0;
  }

  /// Returns the last index in \p Direction, from \p Index, that has \p Target.
  /// Searches exponentially, then bisects, so that a short segment costs few
  /// loads.
  template <int Direction>
  unsigned findSegmentBound(unsigned Index, uint64_t Target) const {
    unsigned Step = 1;
    for (; getTarget(Index + Direction * Step) == Target; Step *= 2)
      Index += Direction * Step;
    while (Step /= 2)
      Index +=
          getTarget(Index + Direction * Step) == Target ? Direction * Step : 0;
    return Index;
  }
};

/// The targets lie in (Lower, Highest].
struct TargetBounds {
  uint64_t Lower, Highest;

  static TargetBounds getEmpty() { return {UINT64_MAX, 0}; }

  /// A \p Target of zero wraps around to getEmpty().
  static TargetBounds fromTarget(uint64_t Target) {
    return {Target - 1, Target};
  }

  void include(TargetBounds Other) {
    *this = {min(Lower, Other.Lower), max(Highest, Other.Highest)};
  }

  /// Numbers the elements from zero, so that keys have few digits.
  uint64_t getKey(uint64_t Target) const {
    return (Target - Lower - 1) / sizeof(Real);
  }
};

struct SortMemory {
  TargetBounds Bounds[SortThreads];
  unsigned Totals[Digits];
  /// For each warp and digit: first a count, then an output offset.
  unsigned WarpCounts[SortWarps][Digits];
};

class Sorter {
  static constexpr unsigned PerThread = SCATTER_TILE / SortThreads;

  SortMemory &Shared;
  GridBarrier &Grid;
  /// Where blocks publish their bounds, and later their counts of each digit.
  uint64_t Published;
  TargetBounds Bounds;
  unsigned Shift = 0;

  unsigned getDigit(uint64_t Target) const {
    return (Bounds.getKey(Target) >> Shift) % Digits;
  }

  /// Calls Visit with the first index of this thread's part of each of this
  /// block's tiles. The rest of that part follows at intervals of Lanes.
  template <typename Visitor>
  static void forEachTile(const Updates &From, Visitor Visit) {
    unsigned Tiles = (From.Values.Count + SCATTER_TILE - 1) / SCATTER_TILE;
    unsigned Lane = getThreadIndex() % WarpSize;
    for (unsigned TransposeTile = Tiles * getBlockIndex() / getBlockCount(),
                  End = Tiles * (getBlockIndex() + 1) / getBlockCount();
         TransposeTile < End; ++TransposeTile) {
      unsigned First = TransposeTile * SCATTER_TILE +
                       (getThreadIndex() - Lane) * PerThread + Lane;
      uint64_t Targets[PerThread];
#pragma unroll
      for (unsigned I = 0; I < PerThread; ++I)
        Targets[I] = From.getTarget(First + I * WarpSize);
      Visit(First, Targets);
    }
  }

  TargetBounds reduceBoundsInBlock(TargetBounds Own) {
    for (unsigned Half = SortThreads / 2; Half; Half /= 2) {
      Shared.Bounds[getThreadIndex()] = Own;
      syncBlock();
      Own.include(Shared.Bounds[getThreadIndex() ^ Half]);
      syncBlock();
    }
    return Own;
  }

  void findBounds(const Updates &From) {
    TargetBounds Own = TargetBounds::getEmpty();
    forEachTile(From, [&](unsigned, const uint64_t (&Targets)[PerThread]) {
#pragma unroll
      for (uint64_t Target : Targets)
        Own.include(TargetBounds::fromTarget(Target));
    });
    Own = reduceBoundsInBlock(Own);
    auto *BlockValues = getGlobal<TargetBounds>(Published);
    if (getThreadIndex() == 0)
      BlockValues[getBlockIndex()] = Own;
    Grid.wait();
    for (unsigned Block = getThreadIndex(); Block < getBlockCount();
         Block += SortThreads)
      Own.include(BlockValues[Block]);
    Bounds = reduceBoundsInBlock(Own);
    Grid.wait();
  }

  /// Returns to thread D the output offset of this block's first update with
  /// digit D. Sets \p ValidCount to the number of updates that have a target.
  unsigned computeDigitOffsets(const Updates &From, unsigned &ValidCount) {
    unsigned Digit = getThreadIndex();
    if (Digit < Digits)
      Shared.Totals[Digit] = 0;
    syncBlock();
    forEachTile(From, [&](unsigned, const uint64_t (&Targets)[PerThread]) {
#pragma unroll
      for (uint64_t Target : Targets)
        if (Target)
          fetchIncrement(Shared.Totals[getDigit(Target)]);
    });
    syncBlock();
    auto *BlockValues = getGlobal<unsigned[Digits]>(Published);
    if (Digit < Digits)
      BlockValues[getBlockIndex()][Digit] = Shared.Totals[Digit];
    Grid.wait();

    unsigned Offset = 0, Total = 0;
    if (Digit < Digits) {
#pragma unroll 8
      for (unsigned Block = 0; Block < getBlockCount(); ++Block) {
        unsigned Count = BlockValues[Block][Digit];
        Offset += Block < getBlockIndex() ? Count : 0;
        Total += Count;
      }
      Shared.Totals[Digit] = Total;
    }
    syncBlock();
    ValidCount = 0;
#pragma unroll 8
    for (unsigned Other = 0; Other < Digits; ++Other) {
      Offset = Other == Digit ? Offset + ValidCount : Offset;
      ValidCount += Shared.Totals[Other];
    }
    return Offset;
  }

  /// Counts the warp's earlier updates in this tile that have the same digit.
  unsigned getRankInWarp(uint64_t Target, unsigned *Count) const {
    unsigned Digit = getDigit(Target);
    unsigned SameDigitMask = ballot(Target);
#pragma unroll
    for (unsigned Bit = 1; Bit < Digits; Bit *= 2) {
      unsigned Set = ballot(Digit & Bit);
      SameDigitMask &= Digit & Bit ? Set : ~Set;
    }
    unsigned EarlierMask =
        SameDigitMask & ((1U << getThreadIndex() % WarpSize) - 1);
    unsigned Before = Count[Digit];
    syncWarp();
    if (Target && !EarlierMask)
      Count[Digit] = Before + __builtin_popcount(SameDigitMask);
    syncWarp();
    return Before + __builtin_popcount(EarlierMask);
  }

  void distribute(const Updates &From, const Updates &To, unsigned Offset) {
    unsigned *Own = Shared.WarpCounts[getThreadIndex() / WarpSize];
    forEachTile(From, [&](unsigned First,
                          const uint64_t (&Targets)[PerThread]) {
      Batch<PerThread> Values = From.Values.load<PerThread>(First, WarpSize);
      syncWarp();
#pragma unroll
      for (unsigned I = 0; I < Digits; I += WarpSize)
        Own[I + getThreadIndex() % WarpSize] = 0;
      syncWarp();
      unsigned Ranks[PerThread];
#pragma unroll
      for (unsigned I = 0; I < PerThread; ++I)
        Ranks[I] = getRankInWarp(Targets[I], Own);

      syncBlock();
      if (getThreadIndex() < Digits) {
#pragma unroll
        for (auto &DigitCounts : Shared.WarpCounts) {
          unsigned Count = DigitCounts[getThreadIndex()];
          DigitCounts[getThreadIndex()] = Offset;
          Offset += Count;
        }
      }
      syncBlock();

#pragma unroll
      for (unsigned I = 0; I < PerThread; ++I) {
        if (!Targets[I])
          continue;
        unsigned Index = Own[getDigit(Targets[I])] + Ranks[I];
        getGlobal<uint64_t>(To.Targets)[Index] = Targets[I];
        getGlobal<Real>(To.Values.Terms)[Index] = Values.Terms[I];
        if (Fused)
          getGlobal<Real>(To.Values.Factors)[Index] = Values.Factors[I];
      }
    });
  }

public:
  Sorter(SortMemory &Shared, GridBarrier &Grid, uint64_t Published)
      : Shared(Shared), Grid(Grid), Published(Published) {}

  /// The result is in the arrays of one argument or the other.
  Updates sort(Updates From, Updates Alternate) {
    findBounds(From);
    if (!Bounds.Highest)
      return Updates({}, 0);
    for (uint64_t RemainingBits = Bounds.getKey(Bounds.Highest) | 1;
         RemainingBits; RemainingBits >>= DigitBits, Shift += DigitBits) {
      distribute(From, Alternate,
                 computeDigitOffsets(From, Alternate.Values.Count));
      Grid.wait();
      Updates Sorted = Alternate;
      Alternate = From;
      From = Sorted;
    }
    return From;
  }
};

#endif
