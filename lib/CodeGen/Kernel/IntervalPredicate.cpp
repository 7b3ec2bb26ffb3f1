#include "CodeGen/Kernel/IntervalPredicate.h"

using namespace llvm;

namespace polylift {

isl::set projectOverWindow(const isl::set &Set, const isl::id &Counter,
                           const isl::id &Origin, int64_t Size) {
  isl::pw_aff Value = makeParameter(Set, Counter),
              First = makeParameter(Set, Origin);
  return projectOutParameter(
      Set.intersect(Value.ge_set(First))
          .intersect(Value.lt_set(First.add_constant(Size))),
      Counter);
}

Interval getParameterBounds(const isl::set &Set, const isl::id &Counter) {
  isl::set Line = makeUniverse(1);
  Line = bindToParameters(Line, getDimensions(Line), {Counter})
             .intersect_params(Set);
  return getBounds(projectOutParameter(Line, Counter), 0);
}

IntervalPredicate::IntervalPredicate(const isl::set &Set,
                                     const isl::id &Counter)
    : Set(Set), NonEmpty(projectOutParameter(Set, Counter).coalesce()),
      Counter(Counter), Bounds(getParameterBounds(Set, Counter)) {
  isl::pw_aff Value = makeParameter(Set, Counter);
  IsContiguous = Value.ge_set(Bounds.First)
                     .intersect(Value.le_set(Bounds.Last))
                     .is_subset(Set)
                     .is_true();
}

IntervalPredicate::Predicate
IntervalPredicate::emitPredicate(Emitter &E) const {
  Int Origin = E.getParameter(Counter.name());
  if (!IsContiguous)
    return [=, &E, *this](Int Offset) {
      E.defineParameter(Counter, Origin + Offset);
      return E.emitSetCondition(Set);
    };
  auto Clamp = [&](Int Bound) {
    return (Bound - Origin).max(-MaxOffset).min(MaxOffset).castToWidth(32);
  };
  Int First = Clamp(E.evaluate(Bounds.First));
  Int Count = E.emitSetCondition(NonEmpty).select(
      Clamp(E.evaluate(Bounds.Last) + 1) - First,
      First.getConstantOfSameType(0));
  return [=, &E](Int Offset) {
    return E.wrap(E.CreateICmpULT(Offset - First, Count));
  };
}

} // namespace polylift
