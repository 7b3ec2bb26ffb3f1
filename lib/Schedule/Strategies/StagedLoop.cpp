// Staged serial loops. Row sums, matrix-vector products and line solves have
// one thread per line: too few to hide memory latency, and often uncoalesced.
//
// In each block, sixteen consumer threads run their serial loops on operands in
// shared memory. Meanwhile eight producer warps load the next window of
// iterations for all sixteen, and store the results of the previous one.
#include "CodeGen/Kernel/KernelMapping.h"
#include "CodeGen/Kernel/SerialLoopEmitter.h"
#include "CodeGen/Kernel/SpeculativeDivision.h"
#include "CodeGen/Kernel/StagingBuffer.h"
#include "Schedule/Strategy.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace polylift {
namespace {

constexpr int ConsumersPerBlock = 16, ProducerCount = 256, MaxSteps = 128,
              MinSteps = 16;
/// Blocks per multiprocessor. Without this bound the assembler minimises
/// registers by serialising the loads. Speculative division needs more
/// registers.
constexpr unsigned ResidentBlocks = 4, ResidentSpeculatingBlocks = 3;
constexpr unsigned SharedBudget = 56 * 1024;
/// IsActive with fewer iterations gain nothing from staging.
constexpr int64_t MinLength = 24;
/// With more threads, the elementwise mapping hides the latency of coalesced
/// loads.
constexpr int64_t MaxCoalescedThreads = 32768;

constexpr unsigned MaxStagedStreams = 12;
constexpr double MaxCostPerStream = 24;

/// Returns true if each thread has data of its own, and little arithmetic per
/// element.
bool isStagingProfitable(const Kernel &K, const SerialLoop &Serial) {
  unsigned StagedCount = 0, PerThreadCount = 0;
  for (const AccessStream &S : Serial.Streams)
    if (S.Kind == AccessStream::StreamKind::Loaded ||
        S.Kind == AccessStream::StreamKind::Stored) {
      ++StagedCount;
      PerThreadCount += S.dependsOn(K.Counters.back());
    }
  return Serial.OuterCounters.empty() && StagedCount <= MaxStagedStreams &&
         Serial.getIterationCost() <= PerThreadCount * MaxCostPerStream;
}

class StagedLoopMapping final : public KernelMapping {
public:
  explicit StagedLoopMapping(const Kernel &K);

  Int emitBlockCount(Emitter &E) const override {
    Int Blocks = Tiling(E, K, {E.getLiteral(ConsumersPerBlock)}).getTileCount();
    Int IsProfitable = emitHasMinTripCount(E, K, MinLength);
    if (Serial.isCoalesced(K.Counters.back()))
      IsProfitable =
          IsProfitable & (Blocks <= MaxCoalescedThreads / ConsumersPerBlock);
    return IsProfitable.select(Blocks, E.getLiteral(0));
  }

  void emit(KernelBuilder &B) const override;

private:
  /// The state of a consumer thread.
  struct Consumer {
    SerialLoopEmitter Point;
    Int Line;
    /// For each carried stream, the values of its next reads.
    std::map<const AccessStream *, Values> PendingValues = {};
  };

  void emitPrologue(KernelBuilder &B, Consumer &State) const;
  void emitIterations(KernelBuilder &B, Consumer &State, Int Buffer, Int Origin,
                      Int First, int Count) const;
  Int emitSpeculatively(KernelBuilder &B, Consumer &State,
                        function_ref<void()> EmitBody) const;
  void emitConsumer(KernelBuilder &B, Consumer &State, Int Buffer,
                    Int Origin) const;
  void emitProducer(KernelBuilder &B, Int FirstLine, Int Buffer, Int Origin,
                    Int Begin, Int End) const;

  const Kernel &K;
  const SerialLoop &Serial;
  isl::id Origin;
  std::vector<StagingBuffer> Buffers;
  int Steps = MaxSteps, UnrollFactor;
  bool SpeculatesDivision;
  isl::set BlockLoops;
  Interval BlockSteps, ThreadSteps;
};

StagedLoopMapping::StagedLoopMapping(const Kernel &K)
    : KernelMapping("lines"), K(K), Serial(*K.Serial),
      Origin(makeId("tile.line")) {
  Threads = ProducerCount + TargetInfo::getBaseline().getProperties().WarpSize;
  for (;; Steps /= 2) {
    Buffers.clear();
    SharedBytes = 0;
    for (const AccessStream &S : Serial.Streams)
      if (S.Kind == AccessStream::StreamKind::Loaded ||
          S.Kind == AccessStream::StreamKind::Stored)
        SharedBytes =
            Buffers
                .emplace_back(Serial, S, K.Counters.back(), ArrayRef<isl::id>(),
                              StagingBuffer::Window{
                                  ConsumersPerBlock, Steps, 2, ProducerCount,
                                  StagingBuffer::ReadPattern::LinePerThread},
                              SharedBytes)
                .getEndOffset();
    if (SharedBytes <= SharedBudget || Steps == MinSteps)
      break;
  }
  double Cost = Serial.getIterationCost();
  UnrollFactor = Cost <= 8 ? 16 : Cost <= 24 ? 8 : 4;
  // Setting errno or bailing out after a wrong quotient could not be undone.
  SpeculatesDivision = any_of(Serial.Body,
                              [](const StatementInstance &I) {
                                return any_of(instructions(*I.Stmt->Body),
                                              isSpeculatableDivision);
                              }) &&
                       none_of(Serial.Body, [](const StatementInstance &I) {
                         return I.Stmt->maySetErrnoOrBailOut();
                       });
  BlocksPerProcessor =
      SpeculatesDivision ? ResidentSpeculatingBlocks : ResidentBlocks;

  isl::set InBlock = projectOverWindow(Serial.Domain, K.Counters.back(), Origin,
                                       ConsumersPerBlock);
  BlockSteps = getParameterBounds(InBlock, Serial.Counter);
  BlockLoops = projectOutParameter(InBlock, Serial.Counter);
  ThreadSteps = getParameterBounds(Serial.Domain, Serial.Counter);
}

void StagedLoopMapping::emitPrologue(KernelBuilder &B, Consumer &State) const {
  State.Point.emitPrefetch();
  State.Point.emitPrologue();
  for (const AccessStream &S : Serial.Streams)
    for (unsigned Ahead = 0; Ahead < S.Distance; ++Ahead) {
      const Access &A = S.getAccess();
      Value *Register =
          State.PendingValues[&S].emplace_back(B.createVariable(A.Type));
      B.CreateStore(Constant::getNullValue(A.Type), Register);
      B.defineParameter(Serial.Counter, B.evaluate(ThreadSteps.First) + Ahead);
      B.emitIf(B.emitSetCondition(Serial.Domain), [&] {
        B.CreateStore(B.emitLoad(A, B.getElementAddress(
                                        *A.Target, B.evaluate(S.Subscripts))),
                      Register);
      });
    }
}

/// Emits `Count` iterations. All their operands are loaded first, so that only
/// the arithmetic is serial.
void StagedLoopMapping::emitIterations(KernelBuilder &B, Consumer &State,
                                       Int Buffer, Int Origin, Int First,
                                       int Count) const {
  std::deque<Value *> Inputs;
  for (int Step = 0; Step < Count; ++Step)
    for (const StagingBuffer &S : Buffers)
      if (S.Stream.Kind == AccessStream::StreamKind::Loaded)
        Inputs.push_back(B.CreateLoad(
            S.Stream.getAccess().Type,
            S.getSharedAddress(B, Buffer, State.Line, First + Step)));
  auto Assign = [&](const AccessStream &S, Value *From, Value *To) {
    B.CreateStore(B.CreateLoad(S.getAccess().Type, From), To);
  };

  for (int Step = 0; Step < Count; ++Step) {
    B.defineParameter(Serial.Counter, Origin + First + Step);
    for (const AccessStream &S : Serial.Streams) {
      if (S.Kind == AccessStream::StreamKind::Loaded) {
        B.CreateStore(Inputs.front(), State.Point.getRegister(S));
        Inputs.pop_front();
      } else if (S.Distance > 0) {
        Assign(S, State.PendingValues[&S].front(), State.Point.getRegister(S));
      }
    }
    State.Point.emitIteration();
    for (const StagingBuffer &S : Buffers)
      if (S.Stream.Kind == AccessStream::StreamKind::Stored &&
          !B.isPrivate(*S.Stream.getAccess().Target))
        Assign(S.Stream, State.Point.getRegister(S.Stream),
               S.getSharedAddress(B, Buffer, State.Line, First + Step));
    for (const AccessStream &S : Serial.Streams)
      for (unsigned Ahead = 0; Ahead < S.Distance; ++Ahead)
        Assign(S,
               Ahead + 1 < S.Distance
                   ? State.PendingValues[&S][Ahead + 1]
                   : State.Point.getRegister(Serial.Streams[S.Source]),
               State.PendingValues[&S][Ahead]);
  }
}

/// Calls `EmitBody` with speculative division, and returns whether every
/// quotient was exact. If not, the consumer's registers are restored; the
/// operands are still in shared memory.
Int StagedLoopMapping::emitSpeculatively(KernelBuilder &B, Consumer &State,
                                         function_ref<void()> EmitBody) const {
  SmallVector<std::pair<Value *, Value *>, 8> Saved;
  for (const AccessStream &S : Serial.Streams) {
    Values Registers = State.PendingValues[&S];
    if (S.Kind == AccessStream::StreamKind::Invariant)
      Registers.push_back(State.Point.getRegister(S));
    for (Value *Register : Registers)
      Saved.emplace_back(B.CreateLoad(S.getAccess().Type, Register), Register);
  }
  B.DivisionsAreExact = B.createVariable(B.getInt1Ty());
  B.CreateStore(B.getTrue(), B.DivisionsAreExact);
  EmitBody();
  Int AreExact = B.wrap(
      B.CreateLoad(B.getInt1Ty(), std::exchange(B.DivisionsAreExact, nullptr)));
  B.emitIf(B.CreateNot(AreExact), [&] {
    for (auto [Old, Register] : Saved)
      B.CreateStore(Old, Register);
  });
  return AreExact;
}

void StagedLoopMapping::emitConsumer(KernelBuilder &B, Consumer &State,
                                     Int Buffer, Int Origin) const {
  Int IsActive = B.emitSetCondition(Serial.ActiveThreads);
  Int Begin = (B.evaluate(ThreadSteps.First) - Origin)
                  .max(0)
                  .min(Steps)
                  .castToWidth(32);
  Int End = (B.evaluate(ThreadSteps.Last) - Origin + 1)
                .min(Steps)
                .max(0)
                .castToWidth(32);
  End = IsActive.select(End.max(Begin), Begin);
  Int RemainderBegin = End - (End - Begin) % UnrollFactor;
  auto EmitRolled = [&](Int From, Int To) {
    B.emitLoop(From, To, From.getConstantOfSameType(1), [&](Int Step) {
      emitIterations(B, State, Buffer, Origin, Step, 1);
    });
  };
  B.emitIf(IsActive, [&] {
    B.emitLoop(Begin, RemainderBegin, Begin.getConstantOfSameType(UnrollFactor),
               [&](Int Step) {
                 auto EmitUnrolled = [&] {
                   emitIterations(B, State, Buffer, Origin, Step, UnrollFactor);
                 };
                 if (!SpeculatesDivision)
                   return EmitUnrolled();
                 B.emitIf(
                     B.CreateNot(emitSpeculatively(B, State, EmitUnrolled)),
                     [&] { EmitRolled(Step, Step + UnrollFactor); });
               });
    EmitRolled(RemainderBegin, End);
  });
}

/// While the consumers process the window at `Origin`, loads the next window
/// into `Buffer` and stores the previous window's results from it.
void StagedLoopMapping::emitProducer(KernelBuilder &B, Int FirstLine,
                                     Int Buffer, Int Origin, Int Begin,
                                     Int End) const {
  SmallVector<Values, 4> Fetched;
  B.emitIf(Origin + Steps < End, [&] {
    for (const StagingBuffer &S : Buffers)
      Fetched.push_back(S.Stream.Kind == AccessStream::StreamKind::Loaded
                            ? S.emitFetch(B, Buffer, FirstLine, Origin + Steps)
                            : Values());
    for (auto [S, Loaded] : zip(Buffers, Fetched))
      S.emitCommit(B, Buffer, Loaded);
  });
  B.emitIf(Origin > Begin, [&] {
    for (const StagingBuffer &S : Buffers)
      if (S.Stream.Kind == AccessStream::StreamKind::Stored &&
          !B.isPrivate(*S.Stream.getAccess().Target))
        S.emitWriteBack(B, Buffer, FirstLine, Origin - Steps);
  });
}

void StagedLoopMapping::emit(KernelBuilder &B) const {
  Tiling(B, K, {B.getLiteral(ConsumersPerBlock)})
      .emitTileLoop(B, [&](ArrayRef<Int> TileOrigin) {
        Int Line = B.getThreadIndex() - ProducerCount;
        Consumer State{{B, K, 0}, Line};
        auto EmitInConsumers = [&](function_ref<void()> Body) {
          B.emitIf((Line >= 0) & (Line < ConsumersPerBlock), [&] {
            B.defineParameter(K.Counters.back(), TileOrigin[0] + Line);
            Body();
          });
        };
        EmitInConsumers([&] { emitPrologue(B, State); });
        B.defineParameter(Origin, TileOrigin[0]);
        B.emitIf(B.emitSetCondition(BlockLoops), [&] {
          Int Begin = B.evaluate(BlockSteps.First),
              End = B.evaluate(BlockSteps.Last) + 1;
          // Start one window early to fill the first buffer, and end one late
          // to drain the last.
          B.emitLoop(
              Begin - Steps, End + Steps, B.getLiteral(Steps),
              [&](Int WindowStart) {
                Int Buffer =
                    ((WindowStart - Begin) >> Log2_32(Steps)).castToWidth(32) &
                    1;
                B.emitIf(
                    Line < 0,
                    [&] {
                      emitProducer(B, TileOrigin[0],
                                   Buffer.getConstantOfSameType(1) - Buffer,
                                   WindowStart, Begin, End);
                    },
                    [&] {
                      EmitInConsumers(
                          [&] { emitConsumer(B, State, Buffer, WindowStart); });
                    });
                B.emitBarrier();
              });
        });
        EmitInConsumers([&] {
          B.defineParameter(Serial.Counter, B.evaluate(ThreadSteps.Last));
          State.Point.emitEpilogue();
        });
      });
}

class StagedLoopStrategy final : public Strategy {
public:
  explicit StagedLoopStrategy(bool IsCoalesced) : IsCoalesced(IsCoalesced) {}

  static std::unique_ptr<Strategy> match(Kernel &K,
                                         const KernelContext &Context) {
    if (!Context.Serial || !isStagingProfitable(K, *Context.Serial))
      return nullptr;
    K.Serial = Context.Serial;
    return std::make_unique<StagedLoopStrategy>(
        K.Serial->isCoalesced(K.Counters.back()));
  }

  StringRef getName() const override { return "sweep"; }

  /// Uncoalesced loops are staged for any thread count, which leaves only short
  /// loops to the fallback.
  Fallback getFallback() const override {
    return IsCoalesced ? Fallback::Any : Fallback::Default;
  }

  KernelMappings createMappings(const PlanNode &Node) const override {
    return {std::make_shared<StagedLoopMapping>(*Node.Launch)};
  }

private:
  bool IsCoalesced;
};

} // namespace

const StrategyInfo StagedLoopInfo = {.Switch = {"lines", "Staged serial loops"},
                                     .MatchKernel = StagedLoopStrategy::match};

} // namespace polylift
