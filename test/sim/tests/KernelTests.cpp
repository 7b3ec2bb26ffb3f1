// Whole kernels: what clang emits, and what several threads do together.
#include "tests/Test.h"
#include "tests/device/Workload.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <numeric>
#include <random>

static std::vector<unsigned> makeSequence(size_t Count) {
  std::vector<unsigned> Values(Count);
  std::iota(Values.begin(), Values.end(), 0);
  return Values;
}

static void checkWorkload(const std::string &Ptx) {
  constexpr LaunchConfig Grid = {.Blocks = 5, .Threads = 77};
  constexpr size_t Count = size_t(Grid.Blocks) * Grid.Threads;
  CUfunction Kernel = loadKernel(Ptx, "mix");
  CUdeviceptr Results = upload(std::vector<WorkloadResult>(Count));
  for (int Seed = 0; Seed < 10; ++Seed) {
    std::mt19937_64 Random(Seed);
    WorkloadParameters Parameters = {
        {}, 1.0 / (Seed + 3), static_cast<short>(Random()), 40};
    std::ranges::generate(Parameters.Keys, Random);
    CHECK_OK(run(Kernel, Grid, Parameters, Results));
    Word Index = 0;
    for (WorkloadResult Actual : download<WorkloadResult>(Results, Count)) {
      WorkloadResult Expected = runWorkload(Parameters, Index++);
      CHECK(Actual.Hash == Expected.Hash && Actual.Sum == Expected.Sum);
    }
  }
}

static void checkSum(const std::string &Ptx) {
  constexpr unsigned Count = 7 * 256;
  CUdeviceptr Total = upload<unsigned>({0});
  CHECK_OK(run(loadKernel(Ptx, "sum"), {7, 256, 1024},
               upload(makeSequence(Count)), Total));
  CHECK(download<unsigned>(Total, 1)[0] == Count * (Count - 1) / 2);
}

static void checkGridBarrier(const std::string &Ptx) {
  constexpr unsigned Rounds = 6;
  std::vector<unsigned> Values = makeSequence(size_t(32) * 256);
  CUdeviceptr Data = upload(Values);
  CHECK_OK(run(loadKernel(Ptx, "rotate"), {32, 256, 0, true}, Data,
               upload(Values), upload<unsigned>({0}), Rounds));
  std::ranges::rotate(Values, Values.begin() + long(Rounds) * 256);
  CHECK(download<unsigned>(Data, Values.size()) == Values);
}

static void checkCompiledKernels() {
  startDevice();
  for (const std::string &Ptx : {readFile(KERNELS_75), readFile(KERNELS_90)}) {
    checkWorkload(Ptx);
    checkSum(Ptx);
    checkGridBarrier(Ptx);
  }
}

PORTABLE_TEST(compiledKernels) { checkCompiledKernels(); }

TEST(compiledKernelsShuffled) {
  setenv("POLYLIFT_SIM_SHUFFLE", "7", 1);
  checkCompiledKernels();
}

/// Runs a kernel on zeroed words, and returns them.
static std::vector<unsigned> runAndReadWords(const std::string &Body,
                                             LaunchConfig Grid, size_t Count) {
  CUdeviceptr Words = upload(std::vector<unsigned>(Count));
  CHECK_OK(run(loadKernel(makeKernelText(Body)), Grid, Words));
  return download<unsigned>(Words, Count);
}

PORTABLE_TEST(threeDimensions) {
  startDevice();
  std::string Body = "mov.b32 r1, 0;";
  for (std::string Level : {"ctaid", "tid"})
    for (const char *Axis : {".z", ".y", ".x"})
      Body += "mov.b32 r2, %n" + Level + Axis + "; mov.b32 r3, %" + Level +
              Axis + "; mad.lo.u32 r1, r1, r2, r3;";
  Body += "mad.wide.u32 l0, r1, 4, l0; red.add.u32 [l0], r1;";
  constexpr size_t Count = 5040;
  CUdeviceptr Words = upload(std::vector<unsigned>(Count));
  void *Parameters[] = {&Words};
  CHECK_OK(cuLaunchKernel(loadKernel(makeKernelText(Body)), 2, 3, 4, 5, 6, 7, 0,
                          nullptr, Parameters, nullptr));
  CHECK(download<unsigned>(Words, Count) == makeSequence(Count));
}

PORTABLE_TEST(barriersLeaveOutExitedThreads) {
  startDevice();
  CHECK(runAndReadWords("setp.ge.u32 p0, r0, 40; @p0 exit;"
                        "bar.red.popc.u32 r1, 0, !p0; st.b32 [l0], r1;",
                        {1, 256}, 1)[0] == 40);
}

PORTABLE_TEST(namedBarrierOrdersProducerAndConsumer) {
  startDevice();
  CHECK(
      runAndReadWords(
          ".shared .b32 box; setp.lt.u32 p0, r0, 32; @p0 bra take;"
          "st.shared.b32 [box], 9; barrier.arrive 3, 64; exit;"
          "take: barrier.sync 3, 64; ld.shared.b32 r1, [box]; st.b32 [l0], r1;",
          {1, 64}, 1)[0] == 9);
}

PORTABLE_TEST(lanesWaitForLaterLanes) {
  startDevice();
  CHECK(runAndReadWords(
            "sub.u32 r2, 63, r0;"
            "again: ld.volatile.b32 r1, [l0]; setp.ne.u32 p0, r1, r2;"
            "@p0 nanosleep.u32 1; @p0 bra again; red.add.u32 [l0], 1;",
            {1, 64}, 1)[0] == 64);
}

TEST(asyncCopiesCompleteAtTheWait) {
  startDevice();
  CHECK(runAndReadWords(
            ".shared .align 8 .b8 s[8]; st.v2.b32 [l0], {5, 6};"
            "cp.async.ca.shared.global [s], [l0], 4; cp.async.commit_group;"
            "cp.async.ca.shared.global [s+4], [l0+4], 4; cp.async.commit_group;"
            "cp.async.wait_group 1; ld.shared.v2.b32 {r1, r2}, [s];"
            "cp.async.wait_group 0; ld.shared.b32 r3, [s+4];"
            "st.v4.b32 [l0], {r1, r2, r3, 0};",
            {}, 4) == std::vector{5U, ~0U, 6U, 0U});
}

TEST(sharedMemoryStartsPoisonedInEachBlock) {
  startDevice();
  CHECK(runAndReadWords(".shared .b32 s; atom.shared.exch.b32 r1, [s], 1; "
                        "red.add.u32 [l0], r1;",
                        {3, 1}, 1)[0] == -3U);
}

TEST(shufflingChangesTheOrderAndExposesRaces) {
  setenv("POLYLIFT_SIM_SHUFFLE", "1", 1);
  startDevice();
  std::vector<unsigned> Order = runAndReadWords(
      "mov.b32 r2, %ctaid.x; mad.lo.u32 r0, r2, 50, r0;"
      "atom.add.u32 r1, [l0+1200], 1; mad.wide.u32 l0, r1, 4, l0; "
      "st.b32 [l0], r0;",
      {6, 50}, 301);
  CHECK(Order != makeSequence(301));
  std::ranges::sort(Order);
  CHECK(Order == makeSequence(301));
  CHECK(runAndReadWords("ld.b32 r1, [l0]; add.u32 r1, r1, 1; st.b32 [l0], r1;",
                        {1, 64}, 1)[0] < 64);
}

PORTABLE_TEST(hostRoundingStaysOnTheHost) {
  startDevice();
  std::fesetround(FE_UPWARD);
  CHECK(
      runAndReadWords("add.rn.f32 r1, 0f3F800000, 0f30000000; st.b32 [l0], r1;",
                      {}, 1)[0] == 0x3f800000);
  CHECK(std::fegetround() == FE_UPWARD);
}

PORTABLE_TEST(approximationsAreClose) {
  startDevice();
  constexpr float X = 0.75;
  const std::pair<std::string, float> Cases[] = {
      {"ex2", std::exp2(X)},  {"lg2", std::log2(X)},      {"sin", std::sin(X)},
      {"cos", std::cos(X)},   {"tanh", std::tanh(X)},     {"rcp", 1 / X},
      {"sqrt", std::sqrt(X)}, {"rsqrt", 1 / std::sqrt(X)}};
  for (const auto &[Name, Expected] : Cases) {
    unsigned Actual = runAndReadWords(
        Name + ".approx.f32 r1, 0.75; st.b32 [l0], r1;", {}, 1)[0];
    CHECK(std::fabs(std::bit_cast<float>(Actual) - Expected) < 1e-3F);
  }
}
