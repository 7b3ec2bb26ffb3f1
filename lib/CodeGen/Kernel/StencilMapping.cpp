#include "CodeGen/Kernel/StencilMapping.h"
#include "CodeGen/Kernel/IntervalPredicate.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace polylift {

void StencilMapping::addStage(const StencilPattern::Update &U, int Step) {
  Version New{U.Field, &U, Step};
  New.Previous = Latest[U.Field];
  auto AddDependence = [&](unsigned Source, int Row, RowOffset Neighbor) {
    const Version &From = Versions[Source];
    New.Lag = std::max(New.Lag, From.Lag + Row + (Neighbor != RowOffset()));
    New.RowsAbove = std::max(New.RowsAbove, From.RowsAbove - Row);
    New.InvalidHalo.Y =
        std::max(New.InvalidHalo.Y, From.InvalidHalo.Y + std::abs(Neighbor.Y));
    New.InvalidHalo.X =
        std::max(New.InvalidHalo.X, From.InvalidHalo.X + std::abs(Neighbor.X));
    Margin =
        std::max(Margin, std::abs(Neighbor.Y) * Size.X + std::abs(Neighbor.X));
  };
  auto ExtendLifetime = [&](unsigned Source, int Row, RowOffset Neighbor) {
    int &Age = Versions[Source].Ages[Neighbor];
    Age = std::max(Age, New.Lag - Row - Versions[Source].Lag);
  };
  for (function_ref<void(unsigned, int, RowOffset)> Visit :
       {function_ref<void(unsigned, int, RowOffset)>(AddDependence),
        function_ref<void(unsigned, int, RowOffset)>(ExtendLifetime)}) {
    Visit(New.Previous, 0, {});
    for (const StencilPattern::Tap &T : U.Taps)
      Visit(Latest[T.Field], getRow(T), getRowOffset(T));
  }
  for (const StencilPattern::Tap &T : U.Taps)
    New.Sources.push_back(Latest[T.Field]);
  Lag = std::max(Lag, New.Lag);
  RowsAbove = std::max(RowsAbove, New.RowsAbove);
  Halo = {std::max(Halo.Y, New.InvalidHalo.Y),
          std::max(Halo.X, New.InvalidHalo.X)};
  Latest[U.Field] = Versions.size();
  Versions.push_back(New);
}

StencilMapping::StencilMapping(const StencilPattern &Grid, int Steps)
    : KernelMapping("stencil"), Grid(Grid), Steps(Steps),
      Size(getRank() == 3 ? RowOffset{16, 32} : RowOffset{1, 256}) {
  Threads = Size.Y * Size.X;
  BlocksPerProcessor = 2;
  StepsPerLaunch = Steps;
  for (unsigned Field = 0; Field < Grid.Fields.size(); ++Field) {
    Latest.push_back(Field);
    Versions.push_back({Field});
  }
  for (int Step = 0; Step < Steps; ++Step)
    for (const StencilPattern::Update &U : Grid.Updates)
      addStage(U, Step);
  for (Version &V : Versions)
    if (V.Ages.size() > V.Ages.contains({})) {
      V.Plane = SharedBytes;
      SharedBytes +=
          alignTo(2 * Grid.Fields[V.Field].WriteAccess.Target->UnitSize *
                      getPlaneSize(),
                  16);
    }
}

double StencilMapping::getPassCost() const {
  double Cost = 0;
  for (const Version &V : Versions)
    Cost += V.Producer ? V.Producer->Instance.Stmt->Cost : 0;
  return Cost;
}

size_t StencilMapping::getLiveValueCount() const {
  size_t Count = 0;
  for (const Version &V : Versions)
    for (auto [Neighbor, Age] : V.Ages)
      Count += std::max(Age - (Neighbor != RowOffset()), 0);
  return Count;
}

int StencilMapping::getUsefulThreadCount() const {
  return std::max(Size.Y - 2 * Halo.Y, 0) * std::max(Size.X - 2 * Halo.X, 0);
}

StencilMapping::Geometry StencilMapping::emitGeometry(Emitter &E) const {
  auto CountStrips = [&](unsigned Dim, int Useful) {
    return emitExtent(E, Grid.Box[Dim]).divideCeil(Useful);
  };
  Int X = CountStrips(getRank() - 1, Size.X - 2 * Halo.X);
  Int Y =
      getRank() == 3 ? CountStrips(1, Size.Y - 2 * Halo.Y) : E.getLiteral(1);
  Int Rows = getRank() == 1 ? std::exchange(X, E.getLiteral(1))
                            : emitExtent(E, Grid.Box[0]);
  return {X, Y, Rows};
}

/// The count is even, so that the fields end in the program's arrays. If some
/// field is not carried, the last time step is left to the fallback, which
/// stores that field.
Int StencilMapping::emitLaunchCount(Emitter &E) const {
  bool AllCarried = all_of(Grid.Fields, [](auto &F) { return F.IsCarried; });
  return (emitExtent(E, Grid.Time) - !AllCarried) / (2 * int64_t{Steps}) * 2;
}

Int StencilMapping::emitBlockCount(Emitter &E) const {
  // More blocks balance the load, but each must fill its pipeline. Choose the
  // number of waves with the shortest estimated duration.
  Geometry Shape = emitGeometry(E);
  Int Resident = E.getParameter(ProcessorsParameter) * BlocksPerProcessor;
  Int Best = E.getLiteral(0), Shortest = E.getLiteral(INT64_MAX);
  for (int Waves : {1, 2, 3, 4}) {
    Int Segments =
        Shape.emitSegmentCount(Resident * Waves).min(Shape.Rows.max(1));
    Int Blocks = Segments * Shape.emitStripCount();
    Int Duration =
        Blocks.divideCeil(Resident) *
        (Shape.emitRowsPerBlock(Segments) + (RowsAbove + Lag + RowsPerRound));
    Best = (Duration < Shortest).select(Blocks, Best);
    Shortest = Shortest.min(Duration);
  }
  Int IsProfitable = E.emitSetCondition(Grid.Context) &
                     (emitLaunchCount(E) > 0) &
                     (emitExtent(E, Grid.Box.back()) >= Size.X / 4);
  return IsProfitable.select(Best, E.getLiteral(0));
}

/// Emits one block's pass.
class StencilPassEmitter {
public:
  StencilPassEmitter(KernelBuilder &B, const StencilMapping &Mapping, Int Block,
                     Int RowsPerBlock);
  void emit();

private:
  using Version = StencilMapping::Version;

  /// `Row` is relative to the block's first row.
  void moveTo(Int Row) {
    B.defineParameter(Grid.Point[0], Origin + Row * Pitch);
  }
  IntervalPredicate::Predicate emitRowPredicate(const isl::set &Points);
  Value *getFieldAddress(const StencilPattern::Field &F, Int UseDoubleBuffer);
  Value *emitInputLoad(unsigned Field, Int Row);
  Value *getPlaneAddress(const Version &V, int Buffer, RowOffset Neighbor);
  Value *&getTap(unsigned VersionIndex, RowOffset Neighbor, int Age) {
    return Taps[{VersionIndex, Neighbor}][Age];
  }
  Value *emitStage(const Version &V, Int IsActive);
  void emitRow(Int Row, int Buffer, ArrayRef<Value *> Inputs);

  KernelBuilder &B;
  const StencilMapping &Mapping;
  const StencilPattern &Grid;
  /// The increment of the first grid coordinate per row.
  int Pitch;
  Int Thread, FirstStep, ReadsDoubleBuffer, Origin, Rows, OutputRows;
  /// By row, whether this thread's point is an input of each field, is written
  /// in each field, and is written by each update.
  SmallVector<IntervalPredicate::Predicate, 4> Needed, Written, Updated;
  /// By version and neighbour: the values at each age, and the variables that
  /// carry them to the next round.
  std::map<std::pair<unsigned, RowOffset>, Values> Taps, Saved;
};

StencilPassEmitter::StencilPassEmitter(KernelBuilder &B,
                                       const StencilMapping &Mapping, Int Block,
                                       Int RowsPerBlock)
    : B(B), Mapping(Mapping), Grid(Mapping.Grid),
      Pitch(Mapping.getRank() == 1 ? Mapping.Size.X - 2 * Mapping.Halo.X : 1),
      Thread(B.getThreadIndex()),
      FirstStep(B.getParameter(Grid.Counter.name())),
      ReadsDoubleBuffer(
          (((FirstStep - B.evaluate(Grid.Time.First)) / Mapping.Steps) & 1)
              .equals(1)),
      Origin(B.evaluate(Grid.Box[0].First)), Rows(Thread), OutputRows(Thread) {
  StencilMapping::Geometry Shape = Mapping.emitGeometry(B);
  Int FirstRow = Block / Shape.emitStripCount() * RowsPerBlock;
  OutputRows = Rows =
      (Shape.Rows - FirstRow).min(RowsPerBlock).max(0).castToWidth(32);
  auto DefineCoordinate = [&](Int Index, Int Strip, unsigned Dim, int Size,
                              int Halo) {
    OutputRows = ((Index >= Halo) & (Index < Size - Halo))
                     .select(OutputRows, OutputRows.getConstantOfSameType(0));
    B.defineParameter(Grid.Point[Dim], B.evaluate(Grid.Box[Dim].First) +
                                           Strip * (Size - 2 * Halo) +
                                           (Index - Halo));
  };
  B.defineParameter(Grid.Point[0], Origin);
  DefineCoordinate(Thread % Mapping.Size.X, Block % Shape.X,
                   Mapping.getRank() - 1, Mapping.Size.X, Mapping.Halo.X);
  if (Mapping.getRank() == 3)
    DefineCoordinate(Thread / Mapping.Size.X, Block / Shape.X % Shape.Y, 1,
                     Mapping.Size.Y, Mapping.Halo.Y);
  Origin = B.getParameter(Grid.Point[0].name()) + FirstRow * Pitch;

  for (const StencilPattern::Field &F : Grid.Fields) {
    Needed.push_back(emitRowPredicate(F.Read.unite(F.Written)));
    Written.push_back(emitRowPredicate(F.Written));
  }
  for (const StencilPattern::Update &U : Grid.Updates)
    Updated.push_back(emitRowPredicate(
        projectOutParameter(U.Instance.Context, Grid.Counter)));
}

IntervalPredicate::Predicate
StencilPassEmitter::emitRowPredicate(const isl::set &Points) {
  B.defineParameter(Grid.Point[0], Origin);
  return [Pitch = Pitch,
          Test = IntervalPredicate(Points, Grid.Point[0]).emitPredicate(B)](
             Int Row) { return Test(Row * Pitch); };
}

Value *StencilPassEmitter::getFieldAddress(const StencilPattern::Field &F,
                                           Int UseDoubleBuffer) {
  Values Subscripts;
  for (const isl::id &Coordinate : Grid.Point)
    Subscripts.push_back(B.getParameter(Coordinate.name()));
  Value *Original = B.getElementAddress(*F.WriteAccess.Target, Subscripts);
  return F.IsCarried
             ? B.CreateSelect(UseDoubleBuffer,
                              B.getElementAddress(*F.DoubleBuffer, Subscripts),
                              Original)
             : Original;
}

/// Points that no time step writes exist only in the program's array.
Value *StencilPassEmitter::emitInputLoad(unsigned Field, Int Row) {
  const StencilPattern::Field &F = Grid.Fields[Field];
  Int IsWritten = Written[Field](Row), IsNeeded = Needed[Field](Row);
  moveTo(Row);
  Value *Loaded = B.createVariable(F.WriteAccess.Type);
  B.CreateStore(Constant::getNullValue(F.WriteAccess.Type), Loaded);
  Value *Address = getFieldAddress(F, IsWritten & ReadsDoubleBuffer);
  B.emitIf(F.IsCarried ? IsNeeded : IsNeeded & B.wrap(B.CreateNot(IsWritten)),
           [&] {
             B.CreateStore(B.CreateAlignedLoad(F.WriteAccess.Type, Address,
                                               F.WriteAccess.getAlignment()),
                           Loaded);
           });
  return B.CreateLoad(F.WriteAccess.Type, Loaded);
}

Value *StencilPassEmitter::getPlaneAddress(const Version &V, int Buffer,
                                           RowOffset Neighbor) {
  int Element = Buffer * Mapping.getPlaneSize() + Mapping.Margin +
                Neighbor.Y * Mapping.Size.X + Neighbor.X;
  return B.getSharedAddress(
      (Thread + Element) * Grid.Fields[V.Field].WriteAccess.Target->UnitSize +
      V.Plane.value_or(0));
}

Value *StencilPassEmitter::emitStage(const Version &V, Int IsActive) {
  const StatementInstance &Instance = V.Producer->Instance;
  Values Counters = B.evaluate(Instance.Counters);
  AccessOverrides Pointers;
  Value *Result = nullptr;
  for (const Access &A : Instance.Stmt->Accesses) {
    Value *Register = Pointers.emplace_back(B.createVariable(A.Type));
    B.CreateStore(Constant::getNullValue(A.Type), Register);
    if (A.IsWrite)
      Result = Register;
    else if (!B.Written.contains(A.Target))
      B.emitIf(IsActive, [&] {
        B.CreateStore(
            B.emitLoad(A, B.getElementAddress(
                              *A.Target, B.evaluateAt(A.Subscripts, Counters))),
            Register);
      });
  }
  for (auto [T, Source] : zip(V.Producer->Taps, V.Sources))
    B.CreateStore(
        getTap(Source, Mapping.getRowOffset(T),
               V.Lag - Mapping.getRow(T) - Mapping.Versions[Source].Lag),
        Pointers[T.Access]);
  B.emitStatement(*Instance.Stmt, Counters, Pointers);
  Value *Old = getTap(V.Previous, {}, V.Lag - Mapping.Versions[V.Previous].Lag);
  return B.CreateSelect(IsActive, B.CreateLoad(Old->getType(), Result), Old);
}

/// Consumes one row of input, and advances every stage by one row.
void StencilPassEmitter::emitRow(Int Row, int Buffer,
                                 ArrayRef<Value *> Inputs) {
  for (Values &Ages : make_second_range(Taps))
    std::shift_right(Ages.begin(), Ages.end(), 1);
  for (auto [Index, V] : enumerate(Mapping.Versions)) {
    const StencilPattern::Field &F = Grid.Fields[V.Field];
    Int StageRow = Row - V.Lag;
    B.defineParameter(Grid.Counter, FirstStep + V.Step);
    moveTo(StageRow);
    Value *Current =
        V.Producer
            ? emitStage(V, Updated[V.Producer - Grid.Updates.data()](StageRow))
            : Inputs[V.Field];
    if (V.Ages.contains({}))
      getTap(Index, {}, 0) = Current;
    if (V.Plane)
      B.CreateStore(Current, getPlaneAddress(V, Buffer, {}));
    for (auto [Neighbor, Oldest] : V.Ages)
      if (Neighbor != RowOffset())
        getTap(Index, Neighbor, 1) = B.CreateLoad(
            F.WriteAccess.Type, getPlaneAddress(V, 1 - Buffer, Neighbor));
    if (!F.IsCarried || Index != Mapping.Latest[V.Field])
      continue;
    Int IsNeeded = B.wrap(B.CreateICmpULT(StageRow, OutputRows)) &
                   Written[V.Field](StageRow);
    B.emitIf(IsNeeded, [&] {
      B.CreateAlignedStore(
          Current, getFieldAddress(F, B.wrap(B.CreateNot(ReadsDoubleBuffer))),
          F.WriteAccess.getAlignment());
    });
  }
}

void StencilPassEmitter::emit() {
  for (auto [Index, V] : enumerate(Mapping.Versions))
    for (auto [Neighbor, Oldest] : V.Ages)
      for (int Age = 0; Age <= Oldest; ++Age) {
        Type *Ty = Grid.Fields[V.Field].WriteAccess.Type;
        B.CreateStore(
            Constant::getNullValue(Ty),
            Saved[{Index, Neighbor}].emplace_back(B.createVariable(Ty)));
      }
  auto Read = [&](Value *Variable) -> Value * {
    return B.CreateLoad(cast<AllocaInst>(Variable)->getAllocatedType(),
                        Variable);
  };

  // Each row's input is prefetched one round ahead, into the variable that this
  // round has just read.
  Int Begin = Rows.getConstantOfSameType(-Mapping.RowsAbove);
  size_t Fields = Grid.Fields.size();
  Values Prefetched;
  for (int Offset = 0; Offset < Mapping.RowsPerRound; ++Offset)
    for (auto [Index, F] : enumerate(Grid.Fields))
      B.CreateStore(
          emitInputLoad(Index, Begin + Offset),
          Prefetched.emplace_back(B.createVariable(F.WriteAccess.Type)));
  B.emitLoop(
      Begin, Rows + Mapping.Lag,
      Rows.getConstantOfSameType(Mapping.RowsPerRound), [&](Int Row) {
        for (auto &[Key, Variables] : Saved)
          Taps[Key] = map_to_vector<4>(Variables, Read);
        for (int Offset = 0; Offset < Mapping.RowsPerRound; ++Offset) {
          ArrayRef<Value *> Variables =
              ArrayRef(Prefetched).slice(Offset * Fields, Fields);
          emitRow(Row + Offset, Offset % 2, map_to_vector<4>(Variables, Read));
          for (auto [Index, Variable] : enumerate(Variables))
            B.CreateStore(
                emitInputLoad(Index, Row + (Offset + Mapping.RowsPerRound)),
                Variable);
          B.emitBarrier();
        }
        for (auto &[Key, Variables] : Saved)
          for (auto [V, Variable] : zip(Taps[Key], Variables))
            B.CreateStore(V, Variable);
      });
}

void StencilMapping::emit(KernelBuilder &B) const {
  Int FirstStep = B.getParameter(Grid.Counter.name());
  Geometry Shape = emitGeometry(B);
  Int Segments = Shape.emitSegmentCount(B.getBlockCount());
  B.emitLoop(
      B.getBlockIndex().castToWidth(64), Segments * Shape.emitStripCount(),
      B.getBlockCount(), [&](Int Block) {
        B.defineParameter(Grid.Counter, FirstStep);
        StencilPassEmitter(B, *this, Block, Shape.emitRowsPerBlock(Segments))
            .emit();
      });
}

} // namespace polylift
