// Each test runs in a process of its own, so it may set the simulator's
// variables before startDevice() and may leave a sticky error in its context.
#ifndef POLYLIFT_SIM_TESTS_TEST_H
#define POLYLIFT_SIM_TESTS_TEST_H

#include "tests/Client.h"

#include <cstdlib>

bool registerTest(const char *Name, void (*Body)(), bool Portable);

#define SIM_TEST(Name, Portable)                                               \
  static void Name();                                                          \
  [[maybe_unused]] static const bool Name##Registered =                        \
      registerTest(#Name, Name, Portable);                                     \
  static void Name()

/// A test of the simulator only.
#define TEST(Name) SIM_TEST(Name, false)
/// A test that also passes on an sm_90 GPU: `sim-test --portable` runs just
/// these.
#define PORTABLE_TEST(Name) SIM_TEST(Name, true)

/// Whether this test's standard error contains `Text`.
bool wasReported(const std::string &Text);

/// A kernel with a 64-bit parameter, in l0, and registers p, r and l 0 to 7.
/// `Declarations` come before it, and r0 is %tid.x.
std::string makeKernelText(const std::string &Body,
                           const std::string &Declarations = "",
                           unsigned Target = 90);

#endif
