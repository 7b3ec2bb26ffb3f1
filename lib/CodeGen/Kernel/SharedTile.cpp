#include "CodeGen/Kernel/SharedTile.h"
#include "CodeGen/Kernel/IntervalPredicate.h"

using namespace llvm;

namespace polylift {

constexpr int64_t MaxExtent = 1024, Alignment = 16;
/// The most loads that a thread has in flight.
constexpr int64_t BatchSize = 12;

static bool isSimpleAccess(const Access &A) {
  return A.AddressingMode == Access::Addressing::Element && A.IsMustAccess &&
         !A.AtomicOperation &&
         A.Type->getPrimitiveSizeInBits() ==
             8 * static_cast<uint64_t>(A.Target->UnitSize);
}

bool SharedTile::collectAccesses(const Kernel &K, const Array &Target) {
  isl::set Used;
  for (const StatementSlice &P : K.Slices) {
    isl::set Bound = bindToParameters(P.Domain, P.ThreadCoords, K.Counters);
    for (const Access &A : P.Stmt->Accesses) {
      if (A.Target != &Target)
        continue;
      if (!isSimpleAccess(A) || (FirstAccess && FirstAccess->Type != A.Type))
        return false;
      FirstAccess = &A;
      Written |= A.IsWrite;
      Used = Used.is_null() ? A.Relation.range()
                            : Used.unite(A.Relation.range()).coalesce();
      for (isl::pw_aff &Subscript :
           Uses.emplace_back(solveForParameters(Bound, A.Subscripts))) {
        isl::pw_aff Unrestricted = getFirstPiece(Subscript);
        if (!Bound.params().is_subset(Subscript.eq_set(Unrestricted)).is_true())
          return false;
        Subscript = Unrestricted;
      }
    }
  }
  if (!FirstAccess)
    return false;
  for (unsigned Dim = 0; Dim < getRank(Used); ++Dim)
    Element.push_back(makeId("tile.element." + Twine(Dim)));
  MappedElements =
      bindToParameters(Used, getDimensions(Used), Element).params();
  return true;
}

std::optional<SharedTile> SharedTile::find(const Kernel &K, const Array &Target,
                                           const isl::set &Tile,
                                           ArrayRef<isl::id> Varying,
                                           int64_t Offset) {
  SharedTile Result;
  Result.Offset = Offset;
  if (Target.Kind != Array::StorageKind::Memory || !Target.Base ||
      !Target.AllowedAliases.empty() || !Result.collectAccesses(K, Target))
    return std::nullopt;

  auto MeasureDimension = [&](ArrayRef<Affs> Uses, size_t Dim,
                              int Skew) -> Dimension {
    isl::set Line = makeUniverse(1), Values = isl::set::empty(Line.space());
    for (const Affs &Use : Uses) {
      isl::pw_aff Coordinate =
          Skew ? Use[Dim].add(Use[Dim - 1].scale(Skew)) : Use[Dim];
      Values = Values.unite(
          getDimension(Line, 0).eq_set(Coordinate.insert_domain(Line.space())));
    }
    Values = Values.intersect_params(Tile);
    for (const isl::id &Counter : Varying)
      Values = projectOutParameter(Values, Counter);
    Interval Range = getBounds(Values.remove_divs().coalesce(), 0);
    return {Skew, Range.First,
            getMaximum(Range.getExtent()).value_or(INT64_MAX)};
  };
  for (size_t Dim = 0; Dim < Result.Element.size(); ++Dim) {
    Dimension Best = MeasureDimension(Result.Uses[0], Dim, 0);
    for (int Skew : {1, -1, 2, -2})
      if (Dimension Other =
              Dim ? MeasureDimension(Result.Uses[0], Dim, Skew) : Best;
          Other.Length < Best.Length)
        Best = Other;
    Result.Dimensions.push_back(MeasureDimension(Result.Uses, Dim, Best.Skew));
    if (Result.Dimensions.back().Length > MaxExtent)
      return std::nullopt;
  }
  // Rows of odd length start in different banks.
  Result.Dimensions.back().Length |= 1;
  return Result;
}

int64_t SharedTile::getElementCount() const {
  int64_t Count = 1;
  for (const Dimension &S : Dimensions)
    Count = std::min(Count * S.Length, int64_t{INT32_MAX});
  return Count;
}

int64_t SharedTile::getEndOffset() const {
  return Offset +
         static_cast<int64_t>(alignTo(
             getElementCount() * (getElementBytes() + Written), Alignment));
}

Value *SharedTile::getSharedAddress(KernelBuilder &B, Int Index) const {
  auto [Variable, Fixed] = Index.splitConstantOffset();
  return B.getSharedAddress(Variable * getElementBytes() +
                            (Offset + Fixed * getElementBytes()));
}

/// Returns the address of a byte that records whether the tile wrote element
/// `Index`. Other tiles may be writing the rest of the box.
Value *SharedTile::getDirtyFlagAddress(KernelBuilder &B, Int Index) const {
  auto [Variable, Fixed] = Index.splitConstantOffset();
  return B.getSharedAddress(
      Variable + (Offset + getElementCount() * getElementBytes() + Fixed));
}

Value *SharedTile::getGlobalAddress(KernelBuilder &B, Int Index) const {
  int64_t Pitch = getElementCount();
  Int Previous = B.getLiteral(0);
  Values Subscripts;
  for (auto [S, Id] : zip(Dimensions, Element)) {
    Pitch /= S.Length;
    Previous = B.evaluate(S.First) + Index / Pitch - Previous * S.Skew;
    Index = Index % Pitch;
    B.defineParameter(Id, Previous);
    Subscripts.push_back(Previous);
  }
  return B.getElementAddress(*FirstAccess->Target, Subscripts);
}

/// Indices in the last batch may exceed the element count.
void SharedTile::forEachBatch(KernelBuilder &B, int Threads,
                              function_ref<void(ArrayRef<Int>)> Body) const {
  int64_t PerThread = divideCeilSigned(getElementCount(), Threads);
  int64_t Size =
      divideCeilSigned(PerThread, divideCeilSigned(PerThread, BatchSize));
  Int Thread = B.getThreadIndex();
  B.emitLoop(Thread, Thread.getConstantOfSameType(getElementCount()),
             Thread.getConstantOfSameType(Size * Threads), [&](Int First) {
               SmallVector<Int, BatchSize> Indices;
               for (int64_t N = 0; N < Size; ++N)
                 Indices.push_back(First + N * Threads);
               Body(Indices);
             });
}

void SharedTile::emitLoad(KernelBuilder &B, int Threads) const {
  forEachBatch(B, Threads, [&](ArrayRef<Int> Indices) {
    Values Registers;
    for (Int Index : Indices) {
      Value *Register =
          Registers.emplace_back(B.createVariable(FirstAccess->Type));
      B.CreateStore(Constant::getNullValue(FirstAccess->Type), Register);
      Value *Address = getGlobalAddress(B, Index);
      B.emitIf(
          (Index < getElementCount()) & B.emitSetCondition(MappedElements),
          [&] { B.CreateStore(B.emitLoad(*FirstAccess, Address), Register); });
    }
    for (auto [Index, Register] : zip(Indices, Registers))
      B.emitIf(Index < getElementCount(), [&] {
        B.CreateStore(B.CreateLoad(FirstAccess->Type, Register),
                      getSharedAddress(B, Index));
        if (Written)
          B.CreateStore(B.getInt8(0), getDirtyFlagAddress(B, Index));
      });
  });
}

void SharedTile::emitWriteBack(KernelBuilder &B, int Threads) const {
  if (!Written)
    return;
  forEachBatch(B, Threads, [&](ArrayRef<Int> Indices) {
    for (Int Index : Indices) {
      Int Clamped = Index.min(getElementCount() - 1);
      Value *New =
          B.CreateLoad(FirstAccess->Type, getSharedAddress(B, Clamped));
      Int IsDirty = B.wrap(B.CreateLoad(B.getInt8Ty(),
                                        getDirtyFlagAddress(B, Clamped))) > 0;
      B.emitIf((Index < getElementCount()) & IsDirty, [&] {
        B.emitStore(*FirstAccess, New, getGlobalAddress(B, Index));
      });
    }
  });
}

void SharedTile::redirectAccesses(KernelBuilder &B, const StatementInstance &I,
                                  AccessOverrides &Pointers) const {
  Values Counters = B.evaluate(I.Counters);
  for (auto [A, Pointer] : zip(I.Stmt->Accesses, Pointers)) {
    if (A.Target != FirstAccess->Target)
      continue;
    // Separate the constant offset, so that adjacent elements share the rest.
    Int Index = B.wrap(B.getInt32(0)), Previous = B.getLiteral(0);
    int64_t Fixed = 0, PreviousFixed = 0;
    for (auto [S, Subscript] :
         zip(Dimensions, B.evaluateAt(A.Subscripts, Counters))) {
      auto [Variable, Constant] = B.wrap(Subscript).splitConstantOffset();
      Index =
          Index * S.Length +
          (Variable + Previous * S.Skew - B.evaluate(S.First)).castToWidth(32);
      Fixed = Fixed * S.Length + Constant + PreviousFixed * S.Skew;
      Previous = Variable;
      PreviousFixed = Constant;
    }
    Pointer = getSharedAddress(B, Index + Fixed);
    if (A.IsWrite)
      B.CreateStore(B.getInt8(1), getDirtyFlagAddress(B, Index + Fixed));
  }
}

} // namespace polylift
