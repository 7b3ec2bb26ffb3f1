#ifndef POLYLIFT_CODEGEN_KERNEL_INTERVALPREDICATE_H
#define POLYLIFT_CODEGEN_KERNEL_INTERVALPREDICATE_H

#include "Support/Emitter.h"

namespace polylift {

/// Returns the parameters for which `Set` holds at some value of `Counter` in
/// [Origin, Origin + Size).
isl::set projectOverWindow(const isl::set &Set, const isl::id &Counter,
                           const isl::id &Origin, int64_t Size);

/// Returns the minimum and maximum of the parameter `Counter` in `Set`.
Interval getParameterBounds(const isl::set &Set, const isl::id &Counter);

/// Tests a parameter set at many values of one counter. If the values in the
/// set are contiguous, each test is one 32-bit comparison.
class IntervalPredicate {
public:
  static constexpr int64_t MaxOffset = 1 << 29;
  using Predicate = std::function<Int(Int Offset)>;

  IntervalPredicate(const isl::set &Set, const isl::id &Counter);
  /// Returns the test as a function of the offset from the counter's current
  /// value.
  Predicate emitPredicate(Emitter &E) const;

private:
  isl::set Set, NonEmpty;
  isl::id Counter;
  Interval Bounds;
  bool IsContiguous;
};

} // namespace polylift

#endif
