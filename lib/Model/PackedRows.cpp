#include "Model/PackedRows.h"

using namespace llvm;

namespace polylift {
namespace {

/// Twice an offset, as Square * Row^2 + Slope * Row + Column. `Slope` is
/// invariant, and `Row` and `Column` are affine.
struct QuadraticOffset {
  int64_t Square = 0;
  Polynomial Slope, Row, Column;
};

std::optional<QuadraticOffset> splitOffset(const ByteOffset &Offset,
                                           int64_t Direction,
                                           SymbolicEvaluator &Evaluator) {
  Polynomial Doubled = Evaluator.getDoubled(Offset.Bytes);
  if (any_of(Offset.Bytes.getTerms(),
             [&](const auto &Term) { return Term.second % Offset.Width != 0; }))
    return std::nullopt;
  auto Leading = find_if(Doubled.getTerms(), [&](const auto &Term) {
    return Term.first.size() == 2 && Term.first[0] == Term.first[1] &&
           Evaluator.isVarying(Term.first[0]);
  });
  if (Leading == Doubled.getTerms().end())
    return std::nullopt;
  unsigned First = Leading->first[0];
  QuadraticOffset Result{Leading->second, 0, {{First}, 1}, 0};
  for (const auto &[Factors, Coefficient] : Doubled.getTerms()) {
    std::optional<Monomial> Others = divideMonomials(Factors, {First});
    if (!Others || Others->empty() || *Others == Monomial{First})
      continue;
    if (Others->size() == 1 && Evaluator.isVarying(Others->front()))
      Result.Row =
          Result.Row + Polynomial(*Others, Coefficient / (2 * Result.Square));
    else
      Result.Slope = Result.Slope + Polynomial(*Others, Coefficient);
  }
  Result.Row = Result.Row * Direction;
  Result.Slope = Result.Slope * Direction;
  Result.Column =
      Doubled - (Result.Row * Result.Square + Result.Slope) * Result.Row;
  if (!Evaluator.isAffine(Result.Column) ||
      !Evaluator.getCoefficients(Result.Slope).empty())
    return std::nullopt;
  return Result;
}

/// Returns true if the rows in `Cells`, a set of (row, column), follow each
/// other in memory.
bool areRowsOrdered(const isl::set &Cells, const QuadraticOffset &Form,
                    SymbolicEvaluator &Evaluator) {
  isl::pw_aff Row = getDimension(Cells, 0), Column = getDimension(Cells, 1);
  // Any affine function of the row will do as its start, since it is checked.
  isl::pw_aff Start =
      getFirstPiece(isl::map::from_range(Cells)
                        .move_dims(isl::dim::in, 0, isl::dim::out, 0, 1)
                        .lexmin_pw_multi_aff()
                        .at(0));
  if (Start.is_null() || !Start.involves_locals().is_false())
    return false;
  Start = Start.add_dims(isl::dim::in, 1);
  std::optional<int64_t> Drift = getCoefficient(Start, 0);
  if (!Drift)
    return false;
  isl::pw_aff Length =
      Row.scale(2 * Form.Square)
          .add_constant(Form.Square + *Drift)
          .add(Evaluator.toParametric(Form.Slope).insert_domain(Cells.space()));
  // The length is affine, so it is positive for rows without cells too.
  return Cells
      .is_subset(
          Column.ge_set(Start).intersect(Column.lt_set(Start.add(Length))))
      .is_true();
}

/// Returns twice the lowest or highest offset in `Cells`, or null.
isl::pw_aff getExtremeOffset(const isl::set &Cells, const QuadraticOffset &Form,
                             isl::pw_aff Interval::*Side,
                             SymbolicEvaluator &Evaluator) {
  isl::pw_aff Row = getBounds(Cells, 0).*Side;
  std::optional<Polynomial> Index =
      Evaluator.toPolynomial(Row.gist(Row.domain()));
  if (!Index)
    return {};
  Polynomial RowStart = (*Index * Form.Square + Form.Slope) * *Index;
  if (RowStart.exceedsLimits())
    return {};
  // The guard checks the magnitude of what `toIsl` has seen.
  Evaluator.toIsl(RowStart);
  isl::set InRow = Cells.intersect(
      getDimension(Cells, 0).eq_set(Row.insert_domain(Cells.space())));
  return (getBounds(InRow, 1).*Side).add(Evaluator.toParametric(RowStart));
}

std::optional<PackedRows> findRowsInDirection(ArrayRef<ByteOffset> Offsets,
                                              int64_t Direction,
                                              SymbolicEvaluator &Evaluator) {
  PackedRows Result;
  std::optional<QuadraticOffset> Form;
  isl::set Cells;
  int64_t Width = Offsets.front().Width;
  for (const ByteOffset &Offset : Offsets) {
    std::optional<QuadraticOffset> Split =
        splitOffset(Offset, Direction, Evaluator);
    if (!Split || Offset.Width != Width ||
        (Form &&
         (Form->Square != Split->Square || Form->Slope != Split->Slope)))
      return std::nullopt;
    Form = Split;
    Result.Subscripts.push_back(
        {Evaluator.toIsl(Split->Row), Evaluator.toIsl(Split->Column)});
    isl::set Accessed =
        makeMap(Offset.Domain, Result.Subscripts.back()).range();
    Cells = Cells.is_null() ? Accessed : Cells.unite(Accessed).coalesce();
  }
  // The columns' stride, which is the element size, only slows isl.
  Cells = Cells.remove_divs().coalesce();
  if (!Cells.is_bounded().is_true() || !areRowsOrdered(Cells, *Form, Evaluator))
    return std::nullopt;
  for (isl::pw_aff Interval::*Side : {&Interval::First, &Interval::Last}) {
    isl::pw_aff Extreme = getExtremeOffset(Cells, *Form, Side, Evaluator);
    if (Extreme.is_null())
      return std::nullopt;
    Result.Elements.*Side = Extreme.scale_down(2 * Width).floor();
  }
  return Result;
}

} // namespace

std::optional<PackedRows> findPackedRows(ArrayRef<ByteOffset> Offsets,
                                         SymbolicEvaluator &Evaluator) {
  std::optional<PackedRows> Result = findRowsInDirection(Offsets, 1, Evaluator);
  return Result ? Result : findRowsInDirection(Offsets, -1, Evaluator);
}

bool isPacked(const Array &A) {
  return A.Strides.size() == 3 && getConstantValue(A.Strides.front()) == 0;
}

} // namespace polylift
