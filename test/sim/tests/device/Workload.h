// Compiled for both the host and the device, whose results must agree. It makes
// the back end use calls, jump tables, carries, and local and constant arrays.
#ifndef POLYLIFT_SIM_TESTS_DEVICE_WORKLOAD_H
#define POLYLIFT_SIM_TESTS_DEVICE_WORKLOAD_H

using Word = unsigned long;

struct WorkloadParameters {
  Word Keys[8];
  double Scale;
  short Bias;
  signed char Steps;
};

struct WorkloadResult {
  Word Hash;
  double Sum;
};

// LLVM compiles these two idioms to its rotate and bit-reverse intrinsics.
inline Word rotateLeft(Word A, Word Count) {
  return (A << (Count & 63)) | (A >> (-Count & 63));
}

inline Word reverseBits(Word A) {
  auto SwapFields = [&](Word Mask, unsigned Width) {
    A = ((A & Mask) << Width) | ((A >> Width) & Mask);
  };
  A = __builtin_bswap64(A);
  SwapFields(0x0f0f0f0f0f0f0f0f, 4);
  SwapFields(0x3333333333333333, 2);
  SwapFields(0x5555555555555555, 1);
  return A;
}

[[gnu::noinline]] static WorkloadResult step(WorkloadParameters Parameters,
                                             WorkloadResult Old,
                                             const Word *History,
                                             unsigned char Kind) {
  static const char *const Names[] = {"one", "three"};
  static const double Weights[] = {0.1, -7.25, 3e10};
  Word A = Old.Hash;
  Word B = Parameters.Keys[A % 8] + History[A / 8 % 16];
  switch (Kind % 10) {
  case 0:
    return {static_cast<Word>((__uint128_t(A) * B + B) >> 61), Old.Sum};
  case 1:
    return {__builtin_bswap64(A) + rotateLeft(B, A), Old.Sum};
  case 2:
    return {A / (B % 1000 + 1) + B, Old.Sum * Weights[B % 3]};
  case 3:
    return {A + Names[B % 2][A % 3], __builtin_sqrt(__builtin_fabs(Old.Sum))};
  case 4:
    return {A * static_cast<short>(B) + Parameters.Bias,
            Old.Sum / Parameters.Scale};
  case 5:
    return {B + __builtin_popcountl(A) + __builtin_clzl(A | 1), Old.Sum};
  case 6:
    return {A - static_cast<int>(B) / 7, Old.Sum + static_cast<float>(B)};
  case 7:
    return {reverseBits(A), __builtin_floor(Old.Sum) - 0.5};
  case 8:
    return {A << B % 64 ^ static_cast<long>(B) >> A % 64, -Old.Sum};
  default:
    return {A ^ B,
            __builtin_fma(Old.Sum, Parameters.Scale, static_cast<int>(A))};
  }
}

static WorkloadResult runWorkload(const WorkloadParameters &Parameters,
                                  Word Seed) {
  Word History[16];
  for (Word &Entry : History)
    Entry = Seed = Seed * 6364136223846793005 + Parameters.Keys[Seed >> 61];
  WorkloadResult State = {Seed, 1};
  for (int N = 0; N < Parameters.Steps; ++N) {
    State = step(Parameters, State, History, History[N % 16] >> 40);
    History[State.Hash % 16] += State.Hash;
  }
  return State;
}

#endif
