#include "CodeGen/Kernel/ContractionTile.h"
#include "CodeGen/Kernel/SerialLoopEmitter.h"

using namespace llvm;

namespace polylift {

constexpr int MaxSteps = 2 * MmaSteps, ColumnsPerThread = 4, UnrolledSteps = 4;
/// Matrix multiply instructions consume operands faster, so they need a deeper
/// prefetch.
constexpr int ScalarRows = 64, ScalarBufferCount = 2, TensorRows = 128,
              TensorBufferCount = 3;
constexpr unsigned VectorBytes = 16, MaxOperandsAtFullSize = 4;
/// The most bytes of operands per iteration for a window of `MaxSteps`.
constexpr unsigned MaxStagedBytes = 8;

void ContractionTile::createBuffers() {
  for (const AccessStream &S : K.Serial->Streams) {
    if (S.Kind != AccessStream::StreamKind::Loaded)
      continue;
    bool IsRowOperand = !S.dependsOn(Column);
    StagingBuffer::Window Shape{IsRowOperand ? Rows : Columns, Steps,
                                BufferCount, Threads,
                                Chain ? StagingBuffer::ReadPattern::Fragments
                                      : StagingBuffer::ReadPattern::Vectors};
    Buffers.emplace_back(*K.Serial, S, IsRowOperand ? Row : Column,
                         IsRowOperand ? Column : Row, Shape,
                         Buffers.empty() ? 0 : getSharedBytes());
  }
}

ContractionTile::ContractionTile(const Kernel &K, std::optional<FmaChain> Chain)
    : K(K), Chain(Chain), Row(K.Counters[K.getRank() - 2]),
      Column(K.Counters.back()), FirstRow(makeId("tile.row")),
      FirstColumn(makeId("tile.column")), FirstStep(makeId("tile.step")),
      Rows(Chain ? TensorRows : ScalarRows), Steps(MaxSteps),
      BufferCount(Chain ? TensorBufferCount : ScalarBufferCount),
      VectorLength(Chain ? 1 : ColumnsPerThread) {
  const SerialLoop &Serial = *K.Serial;
  unsigned StagedBytes = 0, Operands = 0;
  for (const AccessStream &S : Serial.Streams)
    if (S.Kind == AccessStream::StreamKind::Loaded) {
      VectorLength =
          std::min<int>(VectorLength, VectorBytes / S.getElementBytes());
      StagedBytes += S.getElementBytes();
      ++Operands;
    }
  // A thread's registers hold its points, their operands and the prefetched
  // operands.
  bool IsWide = VectorLength < ColumnsPerThread;
  ResidentBlocks = Chain ? 2 : IsWide ? 3 : 4;
  if (!Chain && (Serial.Streams.size() - Operands > 1 ||
                 Operands > MaxOperandsAtFullSize))
    Rows /= 2;
  else if (!Chain && Operands > 2)
    --ResidentBlocks;
  if (!Chain && StagedBytes > MaxStagedBytes)
    Steps /= 2;
  createBuffers();

  auto ProjectOverTile = [&](const isl::set &Set) {
    return projectOverWindow(projectOverWindow(Set, Row, FirstRow, Rows),
                             Column, FirstColumn, Columns);
  };
  HasWork = ProjectOverTile(K.getActiveThreads());
  ActiveSteps = ProjectOverTile(Serial.Domain);
  bool StepsAreShared =
      projectOutParameter(projectOutParameter(Serial.Domain, Row), Column)
          .intersect(Serial.ActiveThreads)
          .is_subset(Serial.Domain)
          .is_true();
  StepGuard = StepsAreShared ? makeParameterUniverse()
                             : Serial.Domain.gist(Serial.ActiveThreads);
  PartialSteps =
      projectOverWindow(
          ProjectOverTile(Serial.ActiveThreads.subtract(Serial.Domain)),
          Serial.Counter, FirstStep, Steps)
          .gist(projectOutParameter(ActiveSteps, Serial.Counter));
}

namespace {

class TileEmitter {
public:
  TileEmitter(KernelBuilder &B, const ContractionTile &T,
              ArrayRef<Int> TileOrigin)
      : B(B), T(T), TileOrigin(TileOrigin) {}
  void emit();

private:
  void assignPoints(Int Thread);
  void forEachPoint(function_ref<void(SerialLoopEmitter &, Int, Int)> Body);
  void emitStep(Int Buffer, Int Origin, Int Step, bool Checked);
  void emitMatrixStep(Int Buffer, int Step);
  SmallVector<Values, 4> emitFetch(Int Buffer, Int Origin);
  void emitCommit(Int Buffer, ArrayRef<Values> Fetched);
  void emitFullWindow(Int Buffer, Int Origin);
  Int getFirstLine(const StagingBuffer &S) const {
    return TileOrigin[S.isIndexedBy(T.Column)];
  }
  void emitInnermostLoop();
  void emitLoopNest(size_t Depth);

  KernelBuilder &B;
  const ContractionTile &T;
  ArrayRef<Int> TileOrigin;
  /// This thread's rows and columns within the tile.
  SmallVector<Int, 16> Rows, Columns;
  std::vector<SerialLoopEmitter> Points;
};

void TileEmitter::assignPoints(Int Thread) {
  assert(B.Target.getProperties().WarpSize == 32 &&
         "the layouts assume 32 lanes");
  Int Warp = Thread / 32, Lane = Thread % 32;
  Rows.clear();
  Columns.clear();
  if (T.Chain) {
    // Each warp has 32 whole rows.
    for (int64_t First = 0; First < 32; First += MmaRows / 2)
      Rows.push_back(Warp * 32 + Lane / 4 + First);
    for (int First = 0; First < ContractionTile::Columns; First += MmaColumns)
      for (int N : {0, 1})
        Columns.push_back(Lane % 4 * 2 + (First + N));
    return;
  }
  // A block has 8 x 16 threads and a warp 4 x 8. Vectors of lines are
  // distributed cyclically over the threads.
  auto Distribute = [&](SmallVectorImpl<Int> &Indices, int Lines, Int Index,
                        int ThreadCount) {
    for (int First = 0; First < Lines; First += ThreadCount * T.VectorLength)
      for (int N = 0; N < T.VectorLength; ++N)
        Indices.push_back(Index * T.VectorLength + (First + N));
  };
  Distribute(Rows, T.Rows, Warp / 2 * 4 + Lane / 8, 8);
  Distribute(Columns, ContractionTile::Columns, Warp % 2 * 8 + Lane % 8, 16);
}

void TileEmitter::forEachPoint(
    function_ref<void(SerialLoopEmitter &, Int, Int)> Body) {
  SerialLoopEmitter *Next = Points.data();
  for (Int Row : Rows)
    for (Int Column : Columns) {
      B.defineParameter(T.Row, TileOrigin[0] + Row);
      B.defineParameter(T.Column, TileOrigin[1] + Column);
      Body(*Next++, Row, Column);
    }
}

void TileEmitter::emitStep(Int Buffer, Int Origin, Int Step, bool Checked) {
  B.defineParameter(T.K.Serial->Counter, Origin + Step);
  DenseMap<std::pair<const StagingBuffer *, Value *>, Value *> Loaded;
  int Length = T.VectorLength;
  for (const StagingBuffer &S : T.Buffers)
    for (ArrayRef<Int> Lines = S.isIndexedBy(T.Column) ? Columns : Rows;
         !Lines.empty(); Lines = Lines.drop_front(Length))
      for (auto [Line, V] :
           zip(Lines, S.emitLineLoads(B, Buffer, Lines[0], Step, Length)))
        Loaded[{&S, Line}] = V;
  forEachPoint([&](SerialLoopEmitter &Point, Int Row, Int Column) {
    for (const StagingBuffer &S : T.Buffers)
      B.CreateStore(Loaded[{&S, S.isIndexedBy(T.Column) ? Column : Row}],
                    Point.getRegister(S.Stream));
    B.emitIf(Checked ? B.emitSetCondition(T.StepGuard) : B.wrap(B.getTrue()),
             [&] { Point.emitIteration(); });
  });
}

void TileEmitter::emitMatrixStep(Int Buffer, int Step) {
  Int Lane = B.getThreadIndex() % 32;
  auto EmitFactor = [&](Value *Operand, Int Line, int Half) {
    return T.Chain->emitFactor(
        B, *T.K.Serial, Operand, [&](const AccessStream &S) {
          const StagingBuffer &From =
              *find_if(T.Buffers,
                       [&](const StagingBuffer &T) { return &T.Stream == &S; });
          return From.emitLineLoads(B, Buffer, Line,
                                    Lane % 4 + (Step + 4 * Half), 1)[0];
        });
  };
  SmallVector<Values, 4> ColumnFactors;
  for (size_t N = 0; N < Columns.size(); N += 2) {
    Int Column = Columns[N] - Lane % 4 * 2 + Lane / 4;
    ColumnFactors.push_back({EmitFactor(T.Chain->Column, Column, 0),
                             EmitFactor(T.Chain->Column, Column, 1)});
  }
  for (size_t Top = 0; Top < Rows.size(); Top += 2) {
    Values RowFactors;
    for (int N = 0; N < 4; ++N)
      RowFactors.push_back(EmitFactor(T.Chain->Row, Rows[Top + N % 2], N / 2));
    for (auto [Pair, Factors] : enumerate(ColumnFactors)) {
      Values Registers, Sums;
      for (size_t N = 0; N < 4; ++N) {
        Registers.push_back(
            Points[(Top + N / 2) * Columns.size() + 2 * Pair + N % 2]
                .getRegister(*T.Chain->Sum));
        Sums.push_back(B.CreateLoad(B.getDoubleTy(), Registers.back()));
      }
      Sums = B.Target.emitMatrixMultiplyAdd(B, RowFactors, Factors, Sums);
      for (auto [Sum, Register] : zip(Sums, Registers))
        B.CreateStore(Sum, Register);
    }
  }
}

SmallVector<Values, 4> TileEmitter::emitFetch(Int Buffer, Int Origin) {
  SmallVector<Values, 4> Fetched;
  for (const StagingBuffer &S : T.Buffers)
    Fetched.push_back(S.emitFetch(B, Buffer, getFirstLine(S), Origin));
  return Fetched;
}

void TileEmitter::emitCommit(Int Buffer, ArrayRef<Values> Fetched) {
  for (auto [S, Loaded] : zip(T.Buffers, Fetched))
    S.emitCommit(B, Buffer, Loaded);
  StagingBuffer::emitWait(B, T.BufferCount - 2);
}

void TileEmitter::emitFullWindow(Int Buffer, Int Origin) {
  if (T.Chain) {
    emitMatrixStep(Buffer, 0);
    emitMatrixStep(Buffer, MmaSteps);
    return;
  }
  B.emitLoop(Buffer.getConstantOfSameType(0),
             Buffer.getConstantOfSameType(T.Steps),
             Buffer.getConstantOfSameType(UnrolledSteps), [&](Int Step) {
               for (int N = 0; N < UnrolledSteps; ++N)
                 emitStep(Buffer, Origin, Step + N, false);
             });
}

void TileEmitter::emitInnermostLoop() {
  Interval Bounds = getParameterBounds(T.ActiveSteps, T.K.Serial->Counter);
  Int Begin = B.evaluate(Bounds.First), End = B.evaluate(Bounds.Last) + 1;
  Int Zero = B.wrap(B.getInt32(0));
  int64_t PrefetchDistance = T.BufferCount - 1;
  for (int64_t Buffer = 0; Buffer < PrefetchDistance; ++Buffer)
    emitCommit(Zero + Buffer,
               emitFetch(Zero + Buffer, Begin + Buffer * T.Steps));
  Value *Current = B.createVariable(B.getInt32Ty());
  B.CreateStore(Zero, Current);
  B.emitLoop(Begin, End, B.getLiteral(T.Steps), [&](Int Origin) {
    Int Buffer = B.wrap(B.CreateLoad(B.getInt32Ty(), Current));
    Int FreeBuffer =
        Buffer.equals(0).select(Zero + PrefetchDistance, Buffer - 1);
    B.CreateStore(Buffer.equals(PrefetchDistance).select(Zero, Buffer + 1),
                  Current);
    Int Next = Origin + PrefetchDistance * T.Steps;
    B.defineParameter(T.FirstStep, Origin);
    Int IsPartial = B.emitSetCondition(T.PartialSteps);
    Int IsFastPath =
        T.Chain ? B.wrap(B.CreateNot(IsPartial)) : B.wrap(B.getFalse());
    for (const StagingBuffer &S : T.Buffers)
      if (T.Chain)
        IsFastPath =
            IsFastPath & S.emitCanCopyPairs(B, {getFirstLine(S), Next});
    B.emitBarrier();
    B.emitIf(
        IsFastPath,
        [&] {
          // In one basic block, the copies overlap the multiplications.
          emitMatrixStep(Buffer, 0);
          for (const StagingBuffer &S : T.Buffers)
            S.emitPairCopies(B, FreeBuffer, {getFirstLine(S), Next});
          emitMatrixStep(Buffer, MmaSteps);
          emitCommit(FreeBuffer, {});
        },
        [&] {
          SmallVector<Values, 4> Fetched = emitFetch(FreeBuffer, Next);
          B.emitIf(
              IsPartial,
              [&] {
                B.emitLoop(
                    Zero, (End - Origin).min(T.Steps).castToWidth(32), Zero + 1,
                    [&](Int Step) { emitStep(Buffer, Origin, Step, true); });
              },
              [&] { emitFullWindow(Buffer, Origin); });
          emitCommit(FreeBuffer, Fetched);
        });
  });
  StagingBuffer::emitWait(B, 0);
  B.emitBarrier();
}

void TileEmitter::emitLoopNest(size_t Depth) {
  const SerialLoop &Serial = *T.K.Serial;
  B.emitIf(
      B.emitSetCondition(Serial.projectOutCounters(T.ActiveSteps, Depth)), [&] {
        if (Depth == Serial.OuterCounters.size())
          return emitInnermostLoop();
        Interval Bounds = getParameterBounds(
            Serial.projectOutCounters(T.ActiveSteps, Depth + 1),
            Serial.OuterCounters[Depth]);
        B.emitLoop(B.evaluate(Bounds.First), B.evaluate(Bounds.Last) + 1,
                   B.getLiteral(1), [&](Int Counter) {
                     B.defineParameter(Serial.OuterCounters[Depth], Counter);
                     emitLoopNest(Depth + 1);
                   });
      });
}

void TileEmitter::emit() {
  assignPoints(B.getThreadIndex());
  for (unsigned Index = 0; Index < Rows.size() * Columns.size(); ++Index)
    Points.emplace_back(B, T.K, Index);
  forEachPoint(
      [](SerialLoopEmitter &Point, Int, Int) { Point.emitPrefetch(); });
  // Without this branch, the assembler sinks each load to its use and stalls.
  B.emitIf(B.emitOpaqueZero().equals(0), [&] {
    forEachPoint(
        [](SerialLoopEmitter &Point, Int, Int) { Point.emitPrologue(); });
  });
  emitLoopNest(0);
  // Force recomputation, or every point's address and guard would stay live in
  // registers through the loop.
  assignPoints(B.getThreadIndex() + B.emitOpaqueZero());
  forEachPoint(
      [](SerialLoopEmitter &Point, Int, Int) { Point.emitEpilogue(); });
}

} // namespace

void ContractionTile::emit(KernelBuilder &B, ArrayRef<Int> TileOrigin) const {
  B.defineParameter(FirstRow, TileOrigin[0]);
  B.defineParameter(FirstColumn, TileOrigin[1]);
  B.emitIf(B.emitSetCondition(HasWork),
           [&] { TileEmitter(B, *this, TileOrigin).emit(); });
}

} // namespace polylift
