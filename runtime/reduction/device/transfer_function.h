// The transfer function of a chunk of terms: the running sum after the chunk,
// as a function of the running sum before it.
//
// Let Ulp be the largest ulp of any partial sum. Moving the start by 2 * Ulp
// changes no rounding, not even of a tie, so the end moves by 2 * Ulp too. In
// between, the end is monotonic and moves in multiples of Ulp. The function is
// thus a step function with two steps in each period. So is the composition of
// two such functions, which allows a parallel scan.
//
// This holds while each partial sum stays in its binade. Otherwise the function
// is an estimate, whose error costs time but does not change the result.
#ifndef POLYLIFT_RUNTIME_REDUCTION_DEVICE_TRANSFER_FUNCTION_H
#define POLYLIFT_RUNTIME_REDUCTION_DEVICE_TRANSFER_FUNCTION_H

#include "real.h"

struct TransferFunction {
  Real Start;
  Real End;
  Real Ulp;
  /// The offsets of the start that increase the end by Ulp and by 2 * Ulp.
  Real StepOffsets[2];
  /// Whether the serial loop is known to map Start to End.
  bool IsExact;

  /// Returns how far the end moves if the start moves by \p Offset.
  Real getEndOffset(Real Offset) const {
    Real Periods = roundDownTo(Offset, 2 * Ulp);
    Real Remainder = Offset - Periods;
    return Periods + (Remainder >= StepOffsets[1]   ? 2 * Ulp
                      : Remainder >= StepOffsets[0] ? Ulp
                                                    : 0);
  }

  /// Returns the smallest start offset that moves the end by \p EndOffset or
  /// more.
  Real getStartOffset(Real EndOffset) const {
    Real Periods = -roundDownTo(-EndOffset, 2 * Ulp) - 2 * Ulp;
    Real Lower = StepOffsets[0], Upper = StepOffsets[1];
    return Periods + (EndOffset - Periods <= Ulp ? Lower : Upper);
  }

  Real apply(Real Sum) const {
    if (hasSameBits(Sum, Start))
      return End;
    // Infinities and NaNs persist, and so does the sign of an untouched zero.
    Real Offset = Sum - Start;
    if (!isFinite(Offset) || (Offset == 0 && hasSameBits(Start, End)))
      return Sum;
    return End + getEndOffset(Offset);
  }

  bool isExactFrom(Real Sum) const {
    return IsExact && hasSameBits(Sum, Start);
  }

  /// Returns the same function, represented with \p Sum as its start.
  TransferFunction rebase(Real Sum) const {
    Real Offset = Sum - Start;
    Real EndOffset = getEndOffset(Offset);
    return {Sum,
            apply(Sum),
            Ulp,
            {getStartOffset(EndOffset + Ulp) - Offset,
             getStartOffset(EndOffset + 2 * Ulp) - Offset},
            false};
  }
};

inline TransferFunction compose(const TransferFunction &First,
                                const TransferFunction &Second) {
  Real Ulp = First.Ulp > Second.Ulp ? First.Ulp : Second.Ulp;
  Real StartError = First.End - Second.Start;
  Real EndOffset = Second.getEndOffset(StartError);
  auto GetStepOffset = [&](Real StepHeight) {
    return First.getStartOffset(Second.getStartOffset(EndOffset + StepHeight) -
                                StartError);
  };
  return {First.Start,
          Second.apply(First.End),
          Ulp,
          {GetStepOffset(Ulp), GetStepOffset(2 * Ulp)},
          First.IsExact && Second.isExactFrom(First.End)};
}

#endif
