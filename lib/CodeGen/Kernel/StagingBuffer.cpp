#include "CodeGen/Kernel/StagingBuffer.h"

using namespace llvm;

namespace polylift {

constexpr int64_t PairBytes = 16;

StagingBuffer::StagingBuffer(const SerialLoop &Serial,
                             const AccessStream &Stream, const isl::id &Counter,
                             ArrayRef<isl::id> Others, Window Shape,
                             unsigned Offset)
    : Stream(Stream), Counter(Counter), StepId(Serial.Counter),
      Used(Serial.Domain), Lines(Stream.dependsOn(Counter) ? Shape.Lines : 1),
      Steps(Shape.Steps), BufferCount(Shape.BufferCount),
      ProducerCount(Shape.ProducerCount), Pattern(Shape.Pattern),
      Offset(Offset), Width(Stream.getElementBytes()),
      StepsAreContiguous(!Stream.isContiguousIn(Counter)),
      RowsHoldSteps(StepsAreContiguous &&
                    (Pattern != ReadPattern::Vectors || Lines == 1)),
      RowLength((RowsHoldSteps ? Steps : Lines) +
                (Pattern == ReadPattern::LinePerThread ? 1 : 4)) {
  for (const isl::id &Other : Others)
    Used = projectOutParameter(Used, Other);
  if (!Stream.dependsOn(Counter))
    Used = projectOutParameter(Used, Counter);

  if (Lines * Steps > ProducerCount &&
      all_of(Stream.Subscripts, [](const isl::pw_aff &S) {
        return toUnsigned(S.n_piece()) == 1 && S.involves_locals().is_false();
      }))
    UsedPredicate.emplace(Used, StepsAreContiguous ? Counter : StepId);
}

unsigned StagingBuffer::getBufferBytes() const {
  return alignTo(uint64_t{Width} * RowLength * (RowsHoldSteps ? Lines : Steps),
                 16);
}

Value *StagingBuffer::getSharedAddress(KernelBuilder &B, Int Buffer, Int Line,
                                       Int Step) const {
  if (Lines == 1)
    Line = Line.getConstantOfSameType(0);
  Int Index = RowsHoldSteps ? Line * RowLength + Step : Step * RowLength + Line;
  return B.getSharedAddress(Buffer * getBufferBytes() + Index * Width + Offset);
}

Values StagingBuffer::emitLineLoads(KernelBuilder &B, Int Buffer, Int Line,
                                    Int Step, int Count) const {
  Type *Ty = Stream.getAccess().Type;
  Value *Address = getSharedAddress(B, Buffer, Line, Step);
  if (Lines == 1 || Count == 1)
    return Values(Count, B.CreateLoad(Ty, Address));
  Value *Vector = B.CreateLoad(FixedVectorType::get(Ty, Count), Address);
  Values Elements;
  for (int Lane = 0; Lane < Count; ++Lane)
    Elements.push_back(B.CreateExtractElement(Vector, Lane));
  return Elements;
}

SmallVector<StagingBuffer::Position, 8>
StagingBuffer::getThreadPositions(KernelBuilder &B, int Length) const {
  int Row = (StepsAreContiguous ? Steps : Lines) / Length;
  Int Thread = B.getThreadIndex();
  SmallVector<Position, 8> Positions;
  for (int First = 0; First < Lines * Steps / Length; First += ProducerCount)
    Positions.push_back(
        makePosition(Thread % Row * Length, Thread / Row + First / Row));
  return Positions;
}

/// Also defines the counters at `Pos`.
Value *StagingBuffer::getGlobalAddress(KernelBuilder &B, Position Origin,
                                       Position Pos) const {
  B.defineParameter(Counter, Origin.Line + Pos.Line);
  B.defineParameter(StepId, Origin.Step + Pos.Step);
  return B.getElementAddress(*Stream.getAccess().Target,
                             B.evaluate(Stream.Subscripts));
}

Int StagingBuffer::emitIsProducer(KernelBuilder &B) const {
  return Lines * Steps < ProducerCount
             ? B.getThreadIndex() < int64_t{Lines} * Steps
             : B.wrap(B.getTrue());
}

void StagingBuffer::forEachElement(
    KernelBuilder &B, Position Origin,
    function_ref<void(Position, Value *, Int)> Body) const {
  SmallVector<Position, 8> Positions = getThreadPositions(B);
  if (!UsedPredicate) {
    for (Position Pos : Positions) {
      Value *Address = getGlobalAddress(B, Origin, Pos);
      Body(Pos, Address, emitIsProducer(B) & B.emitSetCondition(Used));
    }
    return;
  }

  // Strength-reduce the addresses, to leave issue slots and registers to the
  // loop body.
  int Gap = ProducerCount / (StepsAreContiguous ? Steps : Lines);
  Int Stride = emitByteDistance(B, Origin, 0, Gap);
  Value *Address = getGlobalAddress(B, Origin, Positions[0]);
  IntervalPredicate::Predicate IsUsed = UsedPredicate->emitPredicate(B);
  for (auto [Index, Pos] : enumerate(Positions)) {
    Body(Pos, Address,
         IsUsed(Pos.Line.getConstantOfSameType(Gap *
                                               static_cast<int64_t>(Index))));
    Address = B.CreatePtrAdd(Address, Stride);
  }
}

Int StagingBuffer::emitByteDistance(KernelBuilder &B, Position Origin,
                                    int Along, int Across) const {
  auto GetAddress = [&](int X, int Y) {
    return B.wrap(B.toBits(getGlobalAddress(
        B, Origin, makePosition(B.getLiteral(X), B.getLiteral(Y)))));
  };
  return GetAddress(Along, Across) - GetAddress(0, 0);
}

bool StagingBuffer::isAsynchronous(KernelBuilder &B) const {
  const Access &A = Stream.getAccess();
  return Pattern == ReadPattern::Fragments && Width == 8 &&
         A.getAlignment() >= Width && !B.isPrivate(*A.Target);
}

/// Returns the index of the window's last line that any iteration uses.
Int StagingBuffer::emitLastLine(KernelBuilder &B, Position Origin) const {
  Interval UsedLines =
      getParameterBounds(projectOutParameter(Used, StepId), Counter);
  return (B.evaluate(UsedLines.Last) - Origin.Line)
      .max(0)
      .min(Lines - 1)
      .castToWidth(32);
}

Int StagingBuffer::emitCanCopyPairs(KernelBuilder &B, Position Origin) const {
  // Testing the window's corners suffices only if `Used` is convex.
  if (!isAsynchronous(B) || !UsedPredicate ||
      toUnsigned(Used.n_basic_set()) != 1 || Used.involves_locals().is_true())
    return B.wrap(B.getFalse());
  Int CanCopy = emitByteDistance(B, Origin, 1, 0).equals(Width) &
                (emitByteDistance(B, Origin, 0, 1) & (PairBytes - 1)).equals(0);
  Int Zero = B.getLiteral(0), Last = emitLastLine(B, Origin);
  if (!StepsAreContiguous)
    CanCopy = CanCopy & (Last & 1).equals(1);
  Int First = B.wrap(B.toBits(getGlobalAddress(B, Origin, {Zero, Zero})));
  for (Int Line : {Zero, Last})
    for (int Step : {0, Steps - 1}) {
      B.defineParameter(Counter, Origin.Line + Line);
      B.defineParameter(StepId, Origin.Step + Step);
      CanCopy = CanCopy & B.emitSetCondition(Used);
    }
  return CanCopy & (First & (PairBytes - 1)).equals(0);
}

void StagingBuffer::emitPairCopies(KernelBuilder &B, Int Buffer,
                                   Position Origin) const {
  SmallVector<Position, 8> Positions = getThreadPositions(B, 2);
  Int Stride = emitByteDistance(
      B, Origin, 0, 2 * ProducerCount / (StepsAreContiguous ? Steps : Lines));
  // A producer whose pair of lines is unused copies the last used pair instead.
  Int Last = emitLastLine(B, Origin);
  Value *Address = getGlobalAddress(
      B, Origin,
      {StepsAreContiguous ? Positions[0].Line : Positions[0].Line.min(Last - 1),
       Positions[0].Step});
  for (Position Pos : Positions) {
    B.emitIf(StepsAreContiguous ? Pos.Line <= Last : B.wrap(B.getTrue()), [&] {
      B.Target.emitAsyncCopy(B, getSharedAddress(B, Buffer, Pos.Line, Pos.Step),
                             Address, PairBytes);
    });
    Address = B.CreatePtrAdd(Address, Stride);
  }
}

Values StagingBuffer::emitFetch(KernelBuilder &B, Int Buffer, Int Line,
                                Int Step) const {
  const Access &A = Stream.getAccess();
  Values Fetched;
  forEachElement(
      B, {Line, Step}, [&](Position Pos, Value *Address, Int IsUsed) {
        if (isAsynchronous(B))
          return B.emitIf(IsUsed, [&] {
            B.Target.emitAsyncCopy(
                B, getSharedAddress(B, Buffer, Pos.Line, Pos.Step), Address,
                Width);
          });
        Value *Register = B.createVariable(A.Type);
        B.CreateStore(Constant::getNullValue(A.Type), Register);
        B.emitIf(IsUsed,
                 [&] { B.CreateStore(B.emitLoad(A, Address), Register); });
        Fetched.push_back(Register);
      });
  return Fetched;
}

void StagingBuffer::emitCommit(KernelBuilder &B, Int Buffer,
                               ArrayRef<Value *> Fetched) const {
  B.emitIf(emitIsProducer(B), [&] {
    for (auto [Register, Pos] : zip(Fetched, getThreadPositions(B)))
      B.CreateStore(B.CreateLoad(Stream.getAccess().Type, Register),
                    getSharedAddress(B, Buffer, Pos.Line, Pos.Step));
  });
}

void StagingBuffer::emitWait(KernelBuilder &B, int Pending) {
  if (B.Target.getProperties().HasAsyncCopy)
    B.Target.emitAsyncWait(B, Pending);
}

void StagingBuffer::emitWriteBack(KernelBuilder &B, Int Buffer, Int Line,
                                  Int Step) const {
  const Access &A = Stream.getAccess();
  forEachElement(
      B, {Line, Step}, [&](Position Pos, Value *Address, Int IsUsed) {
        B.emitIf(IsUsed, [&] {
          B.emitStore(A,
                      B.CreateLoad(A.Type, getSharedAddress(B, Buffer, Pos.Line,
                                                            Pos.Step)),
                      Address);
        });
      });
}

} // namespace polylift
