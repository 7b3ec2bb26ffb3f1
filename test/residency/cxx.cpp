// C++ constructs in time loops: streams, clocks, vectors, virtual calls and
// exceptions.
// RUN: %clangxx -O2 %s -lm -o %t.baseline
// RUN: %cxx -O2 %s -lm -o %t
// RUN: %check-transfers %t.baseline %t
// RUN: %cxx -O2 -DOWN_ALLOCATOR %s -o %t
// RUN: %clangxx -O2 -DOWN_ALLOCATOR %s -o %t.baseline
// RUN: %check-transfers %t.baseline %t
#include "Inputs/cases.h"

#include <chrono>
#include <functional>
#include <iomanip>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <vector>

struct Stepper {
  virtual ~Stepper() = default;
  virtual void step(double *A, double *B, int Size) const = 0;
};

struct Smoother : Stepper {
  NOINLINE void step(double *A, double *B, int Size) const override {
    smooth(B, A, Size);
    smooth(A, B, Size);
  }
};

Stepper *volatile GlobalStepper = new Smoother;

static void streams(double *A, double *B, int Size, int Steps) {
  auto Start = std::chrono::steady_clock::now();
  for (int T = 0; T < opaque(Steps); ++T) {
    GlobalStepper->step(A, B, Size);
    std::cout << "step " << std::setw(3) << T << ' ' << T * 0.5 << ' '
              << (std::chrono::steady_clock::now() >= Start) << std::endl;
  }
}

static void functions(double *A, double *B, int Size, int Steps) {
  std::vector<std::function<void()>> Stages = {[=] { smooth(B, A, Size); },
                                               [=] { smooth(A, B, Size); }};
  for (int T = 0; T < opaque(Steps); ++T)
    for (auto &Stage : Stages)
      Stage();
}

NOINLINE static void blend(double *A, double *Scratch, int Size) {
  for (int I = 0; I < Size; ++I)
    Scratch[I] = A[I] * 2;
  smooth(A, Scratch, Size);
}

static void scratch(double *A, double *B, int Size, int Steps) {
  for (int T = 0; T < opaque(Steps); ++T) {
    std::unique_ptr<double[]> Array(new double[Size]);
    std::vector<double> Vector(Size);
    blend(A, Array.get(), Size);
    blend(B, Vector.data(), Size);
  }
}

struct StepOnExit {
  double *A, *B;
  ~StepOnExit() { GlobalStepper->step(A, B, N); }
};

NOINLINE static void stepAndThrow(double *A, double *B, int Size) {
  StepOnExit Guard{A, B};
  smooth(B, A, Size);
  throw std::runtime_error("diverged");
}

// An optnone function has no instrumented clone.
[[clang::optnone]] static void exceptions(double *A, double *B, int Size,
                                          int Steps) {
  for (int T = 0; T < opaque(Steps); ++T)
    try {
      stepAndThrow(A, B, Size);
    } catch (const std::exception &) {
      print_hash(A, Size);
    }
}

char *volatile Allocation;
volatile size_t ExcessiveSize = size_t(1) << 60;

NOINLINE static void stepAndAllocate(double *A, double *B, int Size) {
  smooth(B, A, Size);
  Allocation = new char[ExcessiveSize];
}

[[clang::optnone]] static void failedNew(double *A, double *B, int Size,
                                         int Steps) {
  for (int T = 0; T < opaque(Steps); ++T)
    try {
      stepAndAllocate(A, B, Size);
    } catch (const std::bad_alloc &) {
      print_hash(B, Size);
      std::swap(A, B);
    }
}

struct HashingBuffer : std::streambuf {
  const double *Data;
  int overflow(int Character) override {
    print_hash(Data, N);
    return Character;
  }
};

static void customStream(double *A, double *B, int Size, int Steps) {
  HashingBuffer Buffer;
  Buffer.Data = A;
  std::ostream Out(&Buffer);
  for (int T = 0; T < opaque(Steps); ++T) {
    GlobalStepper->step(A, B, Size);
    Out << T;
  }
}

#ifdef CUSTOM_ALLOCATOR
// Weak, so that calls are not inlined. The result is not the address of a
// malloc block.
[[gnu::weak, clang::optnone]] void *operator new[](size_t Bytes) {
  if (char *Block = static_cast<char *>(malloc(Bytes + 32)))
    return Block + 32;
  throw std::bad_alloc();
}

[[gnu::weak, clang::optnone]] void operator delete[](void *Block) noexcept {
  free(static_cast<char *>(Block) - 32);
}
#endif

int main(int argc, char **argv) {
  static const time_loop Cases[] = {
#ifdef CUSTOM_ALLOCATOR
      EXPECT_WRITE_BACK(scratch, "operator"),
#else
      EXPECT_RESIDENT(streams, 0),
      EXPECT_RESIDENT(functions, 0),
      EXPECT_RESIDENT(scratch, 0),
      EXPECT_WRITE_BACK(exceptions, "an exception"),
      EXPECT_WRITE_BACK(failedNew, "operator new"),
      EXPECT_WRITE_BACK(customStream, "operator<<"),
#endif
  };
  return run_cases(Cases, COUNT(Cases), argc, argv);
}
