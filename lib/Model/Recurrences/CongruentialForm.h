// Recognises a linear congruential generator by its results, not by its
// instructions, so that masks, remainders, Schrage's method and exact
// floating-point products all match.
#ifndef POLYLIFT_MODEL_RECURRENCES_CONGRUENTIALFORM_H
#define POLYLIFT_MODEL_RECURRENCES_CONGRUENTIALFORM_H

#include "Model/Recurrences/Recurrence.h"

namespace polylift {

/// The recurrence is `x = (a * x + c) mod (MaxValue + 1)`, with invariant `a`
/// and `c`. The modulus is a power of two, or is below 2^32.
struct CongruentialForm {
  uint64_t MaxValue;
  /// If false, the form holds for sample values only, and kernels must check
  /// it.
  bool IsProven;
};

std::optional<CongruentialForm> findCongruentialForm(const Recurrence &R);

} // namespace polylift

#endif
