// Finds a chunk's transfer function by adding the chunk to several starts.
#ifndef POLYLIFT_RUNTIME_REDUCTION_DEVICE_CHUNK_STATE_H
#define POLYLIFT_RUNTIME_REDUCTION_DEVICE_CHUNK_STATE_H

#include "chunks.h"
#include "transfer_function.h"

constexpr unsigned ProbeCount = 4;

struct Probes {
  Real Sums[ProbeCount];
};

struct ChunkPass {
  Probes Ends;
  /// The range of the first probe's partial sums, its start included.
  Magnitude Lowest, Highest;
};

/// Adds the thread's chunk to each of \p Starts, reading one row in every
/// \p RowStride. All the lanes of a warp must call this together.
inline ChunkPass addChunk(const ChunkLayout &Layout, Probes Starts,
                          TransposeTile &Staging, unsigned RowStride = 1) {
  Magnitude Start = getMagnitude(Starts.Sums[0]);
  ChunkPass Result{Starts, Start, Start};
  forEachRow(Layout, Staging, RowStride,
             [&](const Batch<RowLength> &Row, unsigned) {
#pragma unroll
               for (unsigned I = 0; I < RowLength; ++I) {
#pragma unroll
                 for (Real &Sum : Result.Ends.Sums)
                   Sum = accumulate(Sum, Row.Terms[I], Row.Factors[I]);
                 Magnitude Reached = getMagnitude(Result.Ends.Sums[0]);
                 Result.Lowest = min(Result.Lowest, Reached);
                 Result.Highest = max(Result.Highest, Reached);
               }
             });
  return Result;
}

/// Searches for a transfer function's step offsets. Each is in (Lower, Upper].
struct StepSearch {
  Real Lower[2];
  Real Upper[2];

  void narrow(const TransferFunction &Function, Probes Starts, Probes Ends) {
#pragma unroll
    for (unsigned I = 0; I < ProbeCount; ++I) {
      Real Offset = Starts.Sums[I] - Function.Start;
      Real EndOffset = Ends.Sums[I] - Function.End;
#pragma unroll
      for (unsigned Step = 0; Step < 2; ++Step) {
        bool ReachesStep = EndOffset >= (Step + 1) * Function.Ulp;
        Upper[Step] =
            ReachesStep && Offset < Upper[Step] ? Offset : Upper[Step];
        Lower[Step] =
            !ReachesStep && Offset > Lower[Step] ? Offset : Lower[Step];
      }
    }
  }

  bool isUnresolved(Real StartUlp) const {
    return Upper[0] - Lower[0] > StartUlp || Upper[1] - Lower[1] > StartUlp;
  }

  /// Returns starts that trisect both intervals.
  Probes getNextProbes(Real Start) const {
    auto Interpolate = [&](unsigned Step, Real Fraction) {
      return Start + (Lower[Step] + (Upper[Step] - Lower[Step]) * Fraction);
    };
    return {{Interpolate(0, 1. / 3), Interpolate(0, 2. / 3),
             Interpolate(1, 1. / 3), Interpolate(1, 2. / 3)}};
  }
};

/// Returns how far the start can move while every partial sum stays strictly
/// inside one binade, where the transfer function is exact. Not positive if
/// some lie outside it.
inline Real getBinadeMargin(const ChunkPass &Pass) {
  Real Floor = getBinadeFloor(Pass.Highest);
  return min(fromMagnitude(Pass.Lowest) - Floor,
             2 * Floor - fromMagnitude(Pass.Highest + 1)) -
         ProbeCount * getUlp(Pass.Highest);
}

/// The transfer function of a thread's chunk, and how far it is exact.
struct ChunkState {
  TransferFunction Function;
  Real Margin;

  /// Creates a state whose end is unknown.
  explicit ChunkState(Real Start)
      : Function{Start, __builtin_nan(""), 0, {0, 0}, false}, Margin(0) {}

  void setStart(Real Start) {
    if (hasSameBits(Start, Function.Start))
      return;
    Margin -= getAbsolute(Start - Function.Start);
    Function = Function.rebase(Start);
    Function.IsExact = Margin > 0 && isFinite(Function.End);
  }

  /// Makes the function exact at its start. If \p StartIsFinal, the step
  /// offsets are not needed. All the lanes of a warp must call this together.
  void evaluate(const ChunkLayout &Layout, bool StartIsFinal,
                TransposeTile &Staging) {
    // A start seldom falls in the interval that remains after this many passes.
    constexpr unsigned MaxPassCount = 7;
    Real Start = Function.Start, StartUlp = getUlp(getMagnitude(Start));
    // These probes suffice if the sum grows by at most one binade.
    Probes Starts{
        {Start, Start + StartUlp, Start + 2 * StartUlp, Start + 3 * StartUlp}};
    StepSearch Search{{0, 0}, {0, 0}};
    bool IsSearching = !Function.IsExact;
    for (unsigned PassIndex = 0;
         PassIndex < MaxPassCount && ballot(IsSearching); ++PassIndex) {
      ChunkPass Pass = addChunk(Layout, Starts, Staging);
      if (!IsSearching)
        continue;
      TransferFunction Measured = Function;
      bool WasPredicted = false;
      if (PassIndex == 0) {
        Real End = Pass.Ends.Sums[0], Ulp = getUlp(Pass.Highest);
        WasPredicted = hasSameBits(End, Function.End);
        Measured = {Start, End, Ulp, {0, 0}, true};
        Search = {{0, 0}, {2 * Ulp, 2 * Ulp}};
        Margin = getBinadeMargin(Pass);
        Function.IsExact = true;
      }
      Search.narrow(Measured, Starts, Pass.Ends);
      bool IsUnresolved = Search.isUnresolved(StartUlp);
      // Keep the step offsets if they have just predicted the end.
      if (!IsUnresolved || !WasPredicted)
        Function = {Start,
                    Measured.End,
                    Measured.Ulp,
                    {Search.Upper[0], Search.Upper[1]},
                    true};
      IsSearching = IsUnresolved && !WasPredicted && !StartIsFinal;
      Starts = Search.getNextProbes(Start);
    }
  }
};

#endif
