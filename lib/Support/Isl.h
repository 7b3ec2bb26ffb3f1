// isl's C++ bindings, and the few calls that they lack.
//
// Past its work limit isl returns null objects and error booleans. Callers
// propagate them (hence `is_true()`, which does not abort), and the stage that
// owns the result checks for an error once.
#ifndef POLYLIFT_SUPPORT_ISL_H
#define POLYLIFT_SUPPORT_ISL_H

#include "polly/Support/GICHelper.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"
#include "isl/isl-noexceptions.h"
#include <optional>

namespace polylift {

using Affs = llvm::SmallVector<isl::pw_aff, 4>;

template <typename Object>
  requires requires(const Object &O) { polly::stringFromIslObj(O); }
llvm::raw_ostream &operator<<(llvm::raw_ostream &OS, const Object &O) {
  return OS << polly::stringFromIslObj(O);
}

inline unsigned toUnsigned(isl::size Size) {
  return Size.is_error() ? 0 : Size.release();
}
inline unsigned getRank(const isl::set &Set) {
  return toUnsigned(Set.tuple_dim());
}
inline bool isEmpty(const isl::set &Set) { return Set.is_empty().is_true(); }
inline bool isEmpty(const isl::map &Map) { return Map.is_empty().is_true(); }

/// Owns the isl context of one nest. The context is thread-local, since a null
/// object cannot supply it.
class IslScope {
public:
  explicit IslScope(unsigned long WorkLimit);
  ~IslScope();
  IslScope(const IslScope &) = delete;
  IslScope &operator=(const IslScope &) = delete;

  static isl::ctx getContext();
  static void extendWorkLimit(unsigned long Operations);
  static void removeWorkLimit();
};

/// Returns a RejectReason if any isl operation in this context has failed.
llvm::Error checkWorkLimit();

isl::id makeId(const llvm::Twine &Name);
isl::set makeUniverse(unsigned Rank);
isl::set makeParameterUniverse();

/// These return functions on the space of `SpaceSource`.
isl::pw_aff makeConstant(const isl::set &SpaceSource, int64_t Value);
isl::pw_aff getDimension(const isl::set &SpaceSource, unsigned Dim);
isl::pw_aff makeParameter(const isl::set &SpaceSource, const isl::id &Id);
Affs getDimensions(const isl::set &SpaceSource);

/// Returns the map from each point of `Domain` to the values of `Functions`.
isl::map makeMap(const isl::set &Domain, llvm::ArrayRef<isl::pw_aff> Functions);

/// Returns the points of `Domain` where each function equals its parameter.
isl::set bindToParameters(isl::set Domain,
                          llvm::ArrayRef<isl::pw_aff> Functions,
                          llvm::ArrayRef<isl::id> Ids);

/// Returns `Functions` at the single point of `Domain`, as functions of the
/// parameters.
Affs solveForParameters(const isl::set &Domain,
                        llvm::ArrayRef<isl::pw_aff> Functions);

/// Returns true if the values of `Given` determine those of `Dependent`
/// throughout `Domain`.
bool determines(const isl::set &Domain, llvm::ArrayRef<isl::pw_aff> Given,
                llvm::ArrayRef<isl::pw_aff> Dependent);

struct Interval;
/// Returns the bounds of `Function` over `Domain`.
Interval getRange(const isl::set &Domain, const isl::pw_aff &Function);

/// Removes the dimensions from `Rank` on.
isl::set truncateDimensions(const isl::set &Set, unsigned Rank);
isl::pw_aff truncateDimensions(const isl::pw_aff &Function, unsigned Rank);
isl::set projectOutParameter(const isl::set &Set, const isl::id &Id);
isl::map projectOutParameter(const isl::map &Map, const isl::id &Id);

/// Returns the pairs of `Map` whose first `Count` dimensions are equal.
isl::map equateLeadingDimensions(isl::map Map, unsigned Count);

/// Inclusive bounds, as functions of the parameters.
struct Interval {
  isl::pw_aff First, Last;
  isl::pw_aff getExtent() const { return Last.sub(First).add_constant(1); }
};
Interval getBounds(const isl::set &Set, unsigned Dim);
llvm::SmallVector<Interval, 4> getBounds(const isl::set &Set);
isl::set getBoundingBox(const isl::set &Set);

std::optional<int64_t> toInteger(const isl::val &Value);
std::optional<int64_t> getConstantValue(const isl::pw_aff &Function);
/// Returns the maximum over all parameter values, if it is finite.
std::optional<int64_t> getMaximum(const isl::pw_aff &Function);
bool involves(const isl::pw_aff &Function, unsigned Dim);

bool involves(const isl::pw_aff &Function, const isl::id &Parameter);

/// Returns the coefficient of dimension `Dim`, if it is a single constant.
std::optional<int64_t> getCoefficient(const isl::pw_aff &Function,
                                      unsigned Dim);

/// Returns the first piece's expression, extended to the whole space.
isl::pw_aff getFirstPiece(const isl::pw_aff &Function);
llvm::SmallVector<isl::basic_set, 4> getBasicSets(const isl::set &Set);

} // namespace polylift

#endif
