// The first test looks for a dimension whose subscript identifies the
// iteration, and needs no isl. The second intersects the unions of the
// sections, and runs only if they have few pieces.
#include "Model/General/SubscriptTests.h"

using namespace llvm;

namespace polylift {

constexpr size_t MaxPiecePairs = 400;

bool keepsLongLoops(const isl::set &Domain, const isl::set &Context) {
  auto IsKept = [&](const isl::set &Part) {
    return isEmpty(Part) || !isEmpty(Part.intersect_params(Context));
  };
  return IsKept(Domain) && all_of(seq(getRank(Domain)), [&](unsigned Dim) {
           return IsKept(
               Domain.lower_bound_si(isl::dim::set, Dim, MaxShortTripCount));
         });
}

static bool isMultipleOf(const Polynomial &P, const Polynomial &Divisor) {
  if (Divisor.getTerms().size() != 1)
    return P == Divisor;
  const auto &DivisorTerm = *Divisor.getTerms().begin();
  return all_of(P.getTerms(), [&](const auto &Term) {
    return Term.second % DivisorTerm.second == 0 &&
           divideMonomials(Term.first, DivisorTerm.first);
  });
}

/// Returns the values of the innermost subscripts of `Summary`, as far outwards
/// as they are bounded. Whatever the other subscripts are, they add a multiple
/// of the next stride.
const SmallVector<isl::set, 4> &
SubscriptTester::getBoundedDimensions(const ArraySummary &Summary) {
  auto [Entry, IsNew] = BoundedDimensions.try_emplace(&Summary);
  SmallVector<isl::set, 4> &Values = Entry->second;
  if (!IsNew)
    return Values;
  ArrayRef<Polynomial> Outer = Summary.Strides;
  for (; !Outer.empty(); Outer = Outer.drop_back()) {
    isl::set Next = Summaries.getSubscriptValues(Summary, Outer.size() - 1);
    if (Next.is_null())
      break;
    Values.insert(Values.begin(), Next);
  }
  if (!all_of(Outer, [&](const Polynomial &Stride) {
        return isMultipleOf(Stride, Outer.back());
      }))
    Values.clear();
  return Values;
}

/// Returns true if subscript `Dim` of `Sections` differs between any two
/// iterations of loop level `Level`.
bool SubscriptTester::separatesIterations(ArrayRef<const Section *> Sections,
                                          unsigned Dim, unsigned Level) const {
  const Polynomial &Subscript = Sections.front()->Origin[Dim];
  int64_t Step = 0, Lowest = INT64_MAX, Highest = INT64_MIN;
  // The atom of a loop counter is its level.
  for (const auto &[Atom, Coefficient] :
       Info.Evaluator.getCoefficients(Subscript)) {
    if (Atom > Level)
      return false;
    if (Atom == Level)
      Step = std::abs(Coefficient.asConstant().value_or(0));
  }
  for (const Section *S : Sections) {
    if (S->Origin[Dim] != Subscript)
      return false;
    for (const Section::ConstantBox &Box : S->Constants) {
      Lowest = std::min(Lowest, Box[Dim].first);
      Highest = std::max(Highest, Box[Dim].second);
    }
  }
  return Highest - Lowest < Step;
}

std::optional<isl::set>
SubscriptTester::findConflictContext(const ArraySummary &Summary,
                                     const Loop &L) {
  isl::set Never = isl::set::empty(makeParameterUniverse().space());
  SmallVector<const Section *, 8> Sections;
  for (const Section &S : Summary.Sections)
    if (L.contains(S.Block))
      Sections.push_back(&S);
  if (none_of(Sections, [](const Section *S) { return S->IsWrite; }))
    return Never;

  unsigned Depth = Info.Evaluator.getDepth(L.getHeader());
  size_t Rank = Summary.Strides.size();
  bool IsBounded = Summary.isBounded();
  for (size_t Dim = IsBounded ? 0 : Rank - getBoundedDimensions(Summary).size();
       Dim < Rank; ++Dim)
    if (separatesIterations(Sections, Dim, Depth - 1))
      return Never;
  if (!IsBounded)
    return std::nullopt;

  isl::map Written, Accessed;
  for (const Section *S : Sections) {
    if (any_of(S->Origin, [&](const Polynomial &Subscript) {
          return hasInterleavedStrides(Subscript, Info.Evaluator);
        }))
      return std::nullopt;
    isl::map Relation = S->getRelationAt(Depth);
    Accessed = uniteNullable(Accessed, Relation);
    if (S->IsWrite)
      Written = uniteNullable(Written, Relation);
    if (size_t{toUnsigned(Accessed.n_basic_map())} *
            std::max(toUnsigned(Written.n_basic_map()), 1U) >
        MaxPiecePairs)
      return std::nullopt;
  }
  isl::map Pairs = equateLeadingDimensions(
      Written.apply_range(Accessed.reverse()), Depth - 1);
  int Level = static_cast<int>(Depth) - 1;
  isl::set Context =
      Pairs.order_lt(isl::dim::in, Level, isl::dim::out, Level)
          .unite(Pairs.order_lt(isl::dim::out, Level, isl::dim::in, Level))
          .params()
          .coalesce();
  if (isEmpty(Context))
    return Never;
  if (Context.is_null() || toUnsigned(Context.n_basic_set()) > 4 * MaxPieces)
    return std::nullopt;
  isl::set Valid = Context.complement();
  if (!all_of(Sections, [&](const Section *S) {
        return keepsLongLoops(S->Relation.domain(), Valid);
      }))
    return std::nullopt;
  return Context;
}

void SubscriptTester::addSelfOverlapChecks(const ArraySummary &Summary) {
  const SmallVector<isl::set, 4> &Values = getBoundedDimensions(Summary);
  size_t Rank = Summary.Strides.size(), First = Rank - Values.size();
  isl::pw_aff One = makeConstant(makeParameterUniverse(), 1);
  auto GetStride = [&](size_t Dim) {
    return Info.Evaluator.toParametric(Summary.Strides[Dim]);
  };
  // Each stride must be at least the extent of the next dimension, in bytes.
  for (size_t Dim = std::max<size_t>(First, 1); Dim < Rank; ++Dim) {
    const isl::set &Subscripts = Values[Dim - First];
    isl::pw_aff Extent = getBounds(Subscripts, 0).getExtent();
    M.RangeChecks.push_back({Subscripts.params().coalesce(),
                             {{GetStride(Dim), {Extent, Extent}},
                              {GetStride(Dim - 1).neg(), {One, One}}},
                             INT64_MIN,
                             0});
  }
}

} // namespace polylift
