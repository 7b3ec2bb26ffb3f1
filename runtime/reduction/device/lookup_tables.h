// The ordered sum's fallback, which assumes nothing about the terms.
//
// Transfer functions do not converge where the sum stays near a power of two,
// as each small error then changes the rounding of many terms. So each block
// adds all its terms to 256 adjacent starts, one for each thread, and the
// serial sum is looked up in these tables. From the first table that lacks its
// start, the tables are rebuilt around a better estimate. Each iteration
// resolves at least one more block.
#ifndef POLYLIFT_RUNTIME_REDUCTION_DEVICE_LOOKUP_TABLES_H
#define POLYLIFT_RUNTIME_REDUCTION_DEVICE_LOOKUP_TABLES_H

#include "chunks.h"
#include "scan.h"

struct LookupTable {
  Real Centre;
  Real Ends[BlockSize];

  static Real getStart(Real Centre, unsigned Entry) {
    return __builtin_bit_cast(Real, __builtin_bit_cast(Bits, Centre) + Entry -
                                        BlockSize / 2);
  }

  PrefixSum advance(PrefixSum From) const {
    auto Distance =
        SignedBits(__builtin_bit_cast(Bits, From.Sum) -
                   __builtin_bit_cast(Bits, Centre) + BlockSize / 2);
    unsigned Nearest =
        min<SignedBits>(max<SignedBits>(Distance, 0), BlockSize - 1);
    Real Start = getStart(Centre, Nearest);
    if (hasSameBits(From.Sum, Start))
      return {Ends[Nearest], From.IsFinal};
    Real Estimate = Ends[Nearest] + (From.Sum - Start);
    return {isFinite(Estimate) ? Estimate : From.Sum, false};
  }
};

/// Centre is an estimate of the sum at this block's first term. It is exact on
/// return.
inline Real sumWithLookupTables(const ChunkLayout &Layout, Real Initial,
                                Real &Centre, LookupTable *Tables,
                                GridBarrier &Grid, Batch<SUM_BATCH> &Staging) {
  for (;;) {
    Tables[getBlockIndex()].Ends[getThreadIndex()] =
        addCooperatively<BlockSize>(
            Layout.Range, Layout.getBlockBegin(getBlockIndex()),
            Layout.getBlockBegin(getBlockIndex() + 1),
            LookupTable::getStart(Centre, getThreadIndex()), true, Staging);
    if (getThreadIndex() == 0)
      Tables[getBlockIndex()].Centre = Centre;
    Grid.wait();

    PrefixSum Prefix{Initial, true};
    for (unsigned Block = 0; Block < getBlockCount(); ++Block) {
      Centre = Block == getBlockIndex() ? Prefix.Sum : Centre;
      Prefix = Tables[Block].advance(Prefix);
    }
    if (Prefix.IsFinal)
      return Prefix.Sum;
    Grid.wait();
  }
}

#endif
