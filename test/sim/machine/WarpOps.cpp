// Instructions that a warp's lanes execute together. Each lane stops at the
// op, and the scheduler calls its Collective once all are there.
#include "machine/Decoder.h"

#include <algorithm>
#include <cmath>

namespace sim {
namespace {

void waitForWarp(const Op *I, uint64_t *R, Thread &T) {
  if (!(R[I->Src[0]] >> R[LaneId] & 1))
    T.fault(I, CUDA_ERROR_ILLEGAL_INSTRUCTION, "the mask leaves out this lane");
  T.stop(I, Thread::AtCollective);
}

void setResult(Thread &T, uint64_t Value) { T.Registers[T.Pc->Dest] = Value; }

enum Shuffle : uint8_t { Up, Down, Butterfly, Indexed };

/// Sources: mask, value, lane or distance, and segment mask with clamp. Mode
/// is the slot of the predicate that says whether the lane was in range.
template <Shuffle Kind> void shuffle(const Lanes &Warp, uint32_t Mask) {
  std::array<uint64_t, WarpSize> Values;
  Values.fill(Poison);
  forEachLane(Mask, [&](unsigned L) { Values[L] = Warp[L]->getSource(1); });
  forEachLane(Mask, [&](int Lane) {
    Thread &T = *Warp[Lane];
    auto B = static_cast<int>(T.getSource(2) & 31);
    auto Segment = static_cast<int>(T.getSource(3) >> 8 & 31);
    int Limit =
        (Lane & Segment) | (static_cast<int>(T.getSource(3) & 31) & ~Segment);
    const int Choices[] = {Lane - B, Lane + B, Lane ^ B,
                           (Lane & Segment) | (B & ~Segment)};
    int From = Choices[Kind];
    bool InRange = Kind == Up ? From >= Limit : From <= Limit;
    setResult(T, Values[InRange ? From : Lane]);
    T.Registers[T.Pc->Mode] = InRange;
  });
}

void decodeShfl(Decoder &D) {
  constexpr Collective Kinds[] = {shuffle<Up>, shuffle<Down>,
                                  shuffle<Butterfly>, shuffle<Indexed>};
  int Kind = D.takeOneOf({"up", "down", "bfly", "idx"});
  requireKnown(Kind >= 0 && D.take("sync") && D.take("b32"));
  auto [Value, InRange] = D.getDestPair();
  emitCollective(
      D, Kinds[Kind], Value,
      {D.getSource(4), D.getSource(1), D.getSource(2), D.getSource(3)})
      .Mode = InRange;
}

enum Vote : uint8_t { All, Any, Uniform, Ballot };

template <Vote Kind> void vote(const Lanes &Warp, uint32_t Mask) {
  uint32_t TrueCount = 0;
  forEachLane(
      Mask, [&](unsigned L) { TrueCount |= (Warp[L]->getSource(1) & 1) << L; });
  const uint32_t Results[] = {TrueCount == Mask, TrueCount != 0,
                              TrueCount == Mask || !TrueCount, TrueCount};
  forEachLane(Mask, [&](unsigned L) { setResult(*Warp[L], Results[Kind]); });
}

void decodeVote(Decoder &D) {
  constexpr Collective Kinds[] = {vote<All>, vote<Any>, vote<Uniform>,
                                  vote<Ballot>};
  int Kind = D.takeOneOf({"all", "any", "uni", "ballot"});
  requireKnown(Kind >= 0 && D.take("sync") &&
               D.take(Kind == Ballot ? "b32" : "pred"));
  emitCollective(D, Kinds[Kind], D.getDest(), {D.getSource(2), D.getSource(1)});
}

/// Mode says how to combine the lanes' values.
template <class V> void reduce(const Lanes &Warp, uint32_t Mask) {
  const Thread &First = *Warp[std::countr_zero(Mask)];
  auto Total = fromBits<V>(First.getSource(1));
  forEachLane(Mask & (Mask - 1), [&](unsigned L) {
    auto A = fromBits<V>(Warp[L]->getSource(1));
    const V Results[] = {Total + A, std::min(Total, A), std::max(Total, A),
                         Total & A, Total | A,          Total ^ A};
    Total = Results[First.Pc->Mode];
  });
  forEachLane(Mask, [&](unsigned L) { setResult(*Warp[L], toBits(Total)); });
}

void decodeRedux(Decoder &D) {
  D.requireTarget(80);
  int Variant = D.takeOneOf({"add", "min", "max", "and", "or", "xor"});
  requireKnown(Variant >= 0 && D.take("sync"));
  dispatchType<int32_t, uint32_t>(D.takeType(), [&]<class V>(V) {
    emitCollective(D, reduce<V>, D.getDest(), {D.getSource(2), D.getSource(1)})
        .Mode = Variant;
  });
}

/// Lanes run one at a time, so none can count on another being active.
void decodeActivemask(Decoder &D) {
  requireKnown(D.take("b32"));
  D.emitPure(D.getDest(), {LaneId}, [](uint32_t Lane) { return 1U << Lane; });
}

/// D = A * B + C for an M-by-K A and a K-by-8 B, each sum taken in order. The
/// op's list holds the slots of D, A, B and C. Lane 4 * G + Q has rows G and
/// G + 8 of A, C and D and column G of B. Along K it has every fourth element
/// from Q, and of C and D it has columns 2 * Q and 2 * Q + 1.
template <unsigned M, unsigned K>
void multiplyMatrices(const Lanes &Warp, uint32_t Mask) {
  constexpr unsigned Halves = M / 8;
  [[assume(Mask != 0)]];
  Thread &First = *Warp[std::countr_zero(Mask)];
  const Op *I = First.Pc;
  if (Mask != ~0U ||
      std::ranges::any_of(Warp, [&](const Thread *T) { return T->Pc != I; }))
    First.fault(I, CUDA_ERROR_ILLEGAL_INSTRUCTION, "mma needs the whole warp");

  double A[M][K];
  double B[K][8];
  double C[M][8];
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane) {
    unsigned G = Lane / 4;
    unsigned Q = Lane % 4;
    const Slot *Next = I->List + M / 4;
    auto Take = [&] {
      return fromBits<double>(Warp[Lane]->Registers[*Next++]);
    };
    for (unsigned N = 0; N < Halves * K / 4; ++N)
      A[G + 8 * (N % Halves)][Q + 4 * (N / Halves)] = Take();
    for (unsigned N = 0; N < K / 4; ++N)
      B[Q + 4 * N][G] = Take();
    for (unsigned N = 0; N < M / 4; ++N)
      C[G + 8 * (N / 2)][2 * Q + N % 2] = Take();
  }
  for (unsigned Step = 0; Step < K; ++Step)
    for (unsigned Row = 0; Row < M; ++Row)
      for (unsigned Column = 0; Column < 8; ++Column)
        C[Row][Column] =
            std::fma(A[Row][Step], B[Step][Column], C[Row][Column]);
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
    for (unsigned N = 0; N < M / 4; ++N)
      Warp[Lane]->Registers[I->List[N]] =
          toBits(C[Lane / 4 + 8 * (N / 2)][2 * (Lane % 4) + N % 2]);
}

template <unsigned M, unsigned K> void emitMma(Decoder &D) {
  constexpr size_t Counts[] = {M / 4, M * K / WarpSize, K / 4, M / 4};
  D.requireTarget(M == 8 ? 80 : 90);
  std::vector<Slot> Slots;
  for (size_t N = 0; N < 4; ++N) {
    requireKnown(D.take("f64") && D.getOperand(N).Items.size() == Counts[N]);
    for (const Operand &Item : D.getOperand(N).Items)
      Slots.push_back(N ? D.getSource(Item, getType<double>())
                        : D.getDest(Item));
  }
  emitCollective(D, multiplyMatrices<M, K>, 0, {D.getConstant(~0U)}).List =
      D.storeList(std::move(Slots));
}

void decodeMma(Decoder &D) {
  constexpr std::array Shapes = {emitMma<8, 4>, emitMma<16, 4>, emitMma<16, 8>,
                                 emitMma<16, 16>};
  int LaunchConfig = D.takeOneOf({"m8n8k4", "m16n8k4", "m16n8k8", "m16n8k16"});
  requireKnown(LaunchConfig >= 0 && D.take("sync") && D.take("aligned") &&
               D.take("row") && D.take("col"));
  D.take("rn");
  Shapes[LaunchConfig](D);
}

constexpr Rule Rules[] = {
    {"shfl", decodeShfl},   {"vote", decodeVote},
    {"redux", decodeRedux}, {"activemask", decodeActivemask},
    {"mma", decodeMma},
};

} // namespace

Op &emitCollective(Decoder &D, Collective RunCollective, Slot Dest,
                   std::array<Slot, 4> Src) {
  Op &New = D.emit(waitForWarp, Dest, Src);
  New.RunCollective = RunCollective;
  return New;
}

std::span<const Rule> getWarpRules() { return Rules; }

} // namespace sim
