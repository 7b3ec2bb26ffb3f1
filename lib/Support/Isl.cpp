#include "Support/Isl.h"
#include "Support/RejectReason.h"
#include "llvm/ADT/StringMap.h"
#include "isl/aff.h"
#include "isl/ilp.h"
#include "isl/options.h"
#include "isl/set.h"

using namespace llvm;

namespace polylift {

static thread_local isl_ctx *Current;

/// Memoizes `determines`, since a nest's statements repeat the same queries.
static thread_local StringMap<bool> DeterminationCache;

/// The contexts of the enclosing scopes.
static thread_local SmallVector<isl_ctx *, 2> Suspended;

IslScope::IslScope(unsigned long WorkLimit) {
  Suspended.push_back(std::exchange(Current, isl_ctx_alloc()));
  isl_options_set_on_error(Current, ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(Current, WorkLimit);
}

IslScope::~IslScope() {
  DeterminationCache.clear();
  isl_ctx_free(std::exchange(Current, Suspended.pop_back_val()));
}

isl::ctx IslScope::getContext() { return Current; }

void IslScope::extendWorkLimit(unsigned long Operations) {
  if (unsigned long Limit = isl_ctx_get_max_operations(Current))
    isl_ctx_set_max_operations(Current, SaturatingAdd(Limit, Operations));
}

void IslScope::removeWorkLimit() { isl_ctx_set_max_operations(Current, 0); }

Error checkWorkLimit() {
  isl_error Last = isl_ctx_last_error(Current);
  if (Last == isl_error_none)
    return Error::success();
  if (Last == isl_error_quota)
    return reject(RejectTag::AnalysisLimit, {},
                  "analysing the nest exceeds the work limit; split "
                  "it, or raise -mllvm -polylift-isl-limit");
  return reject(RejectTag::AnalysisFailed, {},
                Twine("isl cannot analyse the nest: ") +
                    isl_ctx_last_error_msg(Current));
}

isl::id makeId(const Twine &Name) {
  // Callers read the names of ids, so allocation ignores the work limit.
  unsigned long Limit = isl_ctx_get_max_operations(Current);
  IslScope::removeWorkLimit();
  isl::id Id = isl::id::alloc(Current, Name.str(), nullptr);
  isl_ctx_set_max_operations(Current, Limit);
  return Id;
}

isl::set makeUniverse(unsigned Rank) {
  return isl::set::universe(isl::space(Current, 0, Rank));
}

isl::set makeParameterUniverse() { return makeUniverse(0).params(); }

isl::pw_aff makeConstant(const isl::set &SpaceSource, int64_t Value) {
  if (SpaceSource.is_null())
    return {};
  return isl::aff(isl::local_space(SpaceSource.space()),
                  isl::val(IslScope::getContext(), Value));
}

isl::pw_aff getDimension(const isl::set &SpaceSource, unsigned Dim) {
  return isl::pw_aff::var_on_domain(isl::local_space(SpaceSource.space()),
                                    isl::dim::set, Dim);
}

isl::pw_aff makeParameter(const isl::set &SpaceSource, const isl::id &Id) {
  return isl::pw_aff::param_on_domain(isl::set::universe(SpaceSource.space()),
                                      Id);
}

Affs getDimensions(const isl::set &SpaceSource) {
  Affs Dimensions;
  for (unsigned Dim = 0; Dim < getRank(SpaceSource); ++Dim)
    Dimensions.push_back(getDimension(SpaceSource, Dim));
  return Dimensions;
}

isl::map makeMap(const isl::set &Domain, ArrayRef<isl::pw_aff> Functions) {
  isl::map Graph = isl::map::from_domain(isl::set::universe(Domain.space()));
  for (const isl::pw_aff &Function : Functions)
    Graph = Graph.flat_range_product(isl::map::from_pw_aff(Function));
  return Graph.intersect_domain(Domain);
}

isl::set bindToParameters(isl::set Domain, ArrayRef<isl::pw_aff> Functions,
                          ArrayRef<isl::id> Ids) {
  for (auto [Function, Id] : zip(Functions, Ids))
    Domain = Domain.intersect(Function.eq_set(makeParameter(Domain, Id)));
  return Domain;
}

Affs solveForParameters(const isl::set &Domain,
                        ArrayRef<isl::pw_aff> Functions) {
  Affs Values;
  for (const isl::pw_aff &Function : Functions) {
    isl::pw_aff Value = getRange(Domain, Function).First;
    Values.push_back(Value.gist(Value.domain()));
  }
  return Values;
}

bool determines(const isl::set &Domain, ArrayRef<isl::pw_aff> Given,
                ArrayRef<isl::pw_aff> Dependent) {
  std::string Key;
  raw_string_ostream OS(Key);
  OS << Domain << Given.size();
  for (const isl::pw_aff &Function :
       concat<const isl::pw_aff>(Given, Dependent))
    OS << Function;
  auto [Entry, New] = DeterminationCache.try_emplace(Key);
  if (New)
    Entry->second = makeMap(Domain, Given)
                        .reverse()
                        .apply_range(makeMap(Domain, Dependent))
                        .is_single_valued()
                        .is_true();
  return Entry->second;
}

Interval getRange(const isl::set &Domain, const isl::pw_aff &Function) {
  return getBounds(makeMap(Domain, {Function}).range(), 0);
}

isl::set truncateDimensions(const isl::set &Set, unsigned Rank) {
  if (Set.is_null())
    return {};
  return Set.project_out(isl::dim::set, Rank, getRank(Set) - Rank);
}

isl::pw_aff truncateDimensions(const isl::pw_aff &Function, unsigned Rank) {
  return isl::manage(
      isl_pw_aff_drop_dims(Function.copy(), isl_dim_in, Rank,
                           toUnsigned(Function.dim(isl::dim::in)) - Rank));
}

isl::set projectOutParameter(const isl::set &Set, const isl::id &Id) {
  return Set.project_out_param(Id).coalesce();
}

isl::map projectOutParameter(const isl::map &Map, const isl::id &Id) {
  return projectOutParameter(Map.wrap(), Id).unwrap();
}

isl::map equateLeadingDimensions(isl::map Map, unsigned Count) {
  for (int Dim = 0; Dim < static_cast<int>(Count); ++Dim)
    Map = Map.equate(isl::dim::in, Dim, isl::dim::out, Dim);
  return Map;
}

Interval getBounds(const isl::set &Set, unsigned Dim) {
  if (Set.is_null())
    return {};
  // Optimising over one dimension gives far fewer pieces.
  isl::set Projection = truncateDimensions(Set, Dim + 1)
                            .project_out(isl::dim::set, 0, Dim)
                            .coalesce();
  return {Projection.dim_min(0).coalesce(), Projection.dim_max(0).coalesce()};
}

SmallVector<Interval, 4> getBounds(const isl::set &Set) {
  SmallVector<Interval, 4> Bounds;
  for (unsigned Dim = 0; Dim < getRank(Set); ++Dim)
    Bounds.push_back(getBounds(Set, Dim));
  return Bounds;
}

isl::set getBoundingBox(const isl::set &Set) {
  isl::set Box = isl::set::universe(Set.space()).intersect_params(Set.params());
  for (auto [Dim, Range] : enumerate(getBounds(Set))) {
    isl::pw_aff Coordinate = getDimension(Set, Dim);
    Box =
        Box.intersect(Coordinate.ge_set(Range.First.insert_domain(Set.space())))
            .intersect(
                Coordinate.le_set(Range.Last.insert_domain(Set.space())));
  }
  return Box;
}

std::optional<int64_t> toInteger(const isl::val &Value) {
  if (!Value.is_int().is_true() || !Value.abs().le(INT64_MAX).is_true())
    return std::nullopt;
  return Value.num_si();
}

std::optional<int64_t> getMaximum(const isl::pw_aff &Function) {
  return toInteger(isl::manage(isl_pw_aff_max_val(Function.floor().release())));
}

std::optional<int64_t> getConstantValue(const isl::pw_aff &Function) {
  std::optional<int64_t> Maximum = getMaximum(Function);
  return Maximum && getMaximum(Function.neg()) == -*Maximum ? Maximum
                                                            : std::nullopt;
}

bool involves(const isl::pw_aff &Function, unsigned Dim) {
  return isl_pw_aff_involves_dims(Function.get(), isl_dim_in, Dim, 1) !=
         isl_bool_false;
}

bool involves(const isl::pw_aff &Function, const isl::id &Parameter) {
  return !Function.involves_param(Parameter).is_false();
}

std::optional<int64_t> getCoefficient(const isl::pw_aff &Function,
                                      unsigned Dim) {
  if (!involves(Function, Dim))
    return 0;
  if (!Function.isa_aff().is_true() || Function.involves_locals().is_true())
    return std::nullopt;
  return toInteger(isl::manage(isl_aff_get_coefficient_val(
      Function.as_aff().get(), isl_dim_in, static_cast<int>(Dim))));
}

isl::pw_aff getFirstPiece(const isl::pw_aff &Function) {
  isl::pw_aff First;
  (void)Function
      .foreach_piece([&](const isl::set &, const isl::aff &Piece) {
        if (First.is_null())
          First = Piece;
        return isl::stat::ok();
      })
      .is_ok();
  return First;
}

SmallVector<isl::basic_set, 4> getBasicSets(const isl::set &Set) {
  SmallVector<isl::basic_set, 4> Pieces;
  Set.foreach_basic_set([&](isl::basic_set Piece) {
    Pieces.push_back(std::move(Piece));
    return isl::stat::ok();
  });
  return Pieces;
}

} // namespace polylift
