// Tests the tags of the reject reasons that the other files do not cause.
#include "check.h"
#include "execution/entry.h"
#include "loop.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static uint32_t data[1024];

static void expect_rejection(struct loop loop, enum reject_reason reason) {
  CHECK(!run_loop(&loop) && was_rejected(reason, ""));
}

static struct loop make_small_loop(unsigned kind) {
  struct loop loop = make_flat_loop(data, data, 8);
  loop.kind = kind;
  return loop;
}

static void start_device(void) {
  struct loop loop = make_small_loop(0);
  CHECK(run_loop(&loop));
  polylift_flush();
}

static void expect_exiting(void) {
  expect_rejection(make_small_loop(0), REASON_ProgramExiting);
}

TEST(always, fork_and_exit_have_tags, NEEDS_STATISTICS) {
  atexit(expect_exiting);
  start_device();
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    expect_rejection(make_small_loop(0), REASON_ForkedChild);
    _exit(EXIT_SUCCESS);
  }
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

TEST(always, device_reset_has_tag, NEEDS_SIMULATOR, NEEDS_STATISTICS) {
  start_device();
  int (*reset)(int) = find_driver_symbol("cuDevicePrimaryCtxReset_v2");
  CHECK(reset(0) == 0);
  expect_rejection(make_small_loop(0), REASON_DeviceReset);
}

TEST(always, jump_out_of_runtime_has_tag, NEEDS_STATISTICS) {
  enter_runtime();
  polylift_on_jump();
  expect_rejection(make_small_loop(0), REASON_SignalHandlerJump);
}

static void ignore_signal(int) {}

TEST(always, signal_limits_have_tags, NEEDS_STATISTICS) {
  signal(SIGUSR1, ignore_signal);
  struct loop loop = make_small_loop(0);
  loop.work = 1e16;
  expect_rejection(loop, REASON_SignalLatency);
  // Each mask makes a different action, which needs its own trampoline.
  for (int number = SIGINT; number < NSIG; number++) {
    struct sigaction action = {.sa_handler = ignore_signal};
    sigaddset(&action.sa_mask, number);
    sigaction(SIGUSR1, &action, nullptr);
    run_loop(&loop);
  }
  CHECK(was_rejected(REASON_SignalNotIntercepted, "32 signal handlers"));
}

TEST(always, unreadable_mappings_have_tag, NEEDS_STATISTICS) {
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
  CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}) == 0);
  expect_rejection(make_small_loop(0), REASON_UnknownMappings);
  CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

static void *expect_small_stack(void *) {
  expect_rejection(make_small_loop(0), REASON_StackTooSmall);
  return nullptr;
}

static void run_nested_loop(void *const *, void *, void *) {
  expect_rejection(make_small_loop(0), REASON_InsideCallOnDevice);
}

TEST(always, caller_states_have_tags, NEEDS_STATISTICS) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
  expect_rejection(make_small_loop(0), REASON_AsyncCancellation);
  pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, nullptr);

  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 * KIB);
  CHECK(pthread_create(&thread, &attributes, expect_small_stack, nullptr) == 0);
  CHECK(pthread_join(thread, nullptr) == 0);
  pthread_attr_destroy(&attributes);

  CHECK(!polylift_callOnDevice(run_nested_loop, nullptr, nullptr, 0));
  polylift_declare_features(POLYLIFT_TESTS_FLOAT_FLAGS);
  expect_rejection(make_small_loop(REAL), REASON_FloatFlagsTested);
}

TEST(always, footprint_checks_have_tags, NEEDS_STATISTICS) {
  struct loop loop = make_small_loop(CONDITIONAL);
  loop.may_access_rows = (int64_t)1 << 50;
  expect_rejection(loop, REASON_AddressOverflow);

  loop = make_small_loop(0);
  loop.rows = 2;
  loop.in.row = loop.out.row = 4;
  expect_rejection(loop, REASON_SelfOverlap);

  FILE *file = tmpfile();
  CHECK(file && ftruncate(fileno(file), PAGE_BYTES) == 0);
  uint32_t *views[2];
  for (size_t i = 0; i < COUNT_OF(views); i++) {
    views[i] = mmap(nullptr, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
                    fileno(file), 0);
    CHECK(views[i] != MAP_FAILED);
  }
  expect_rejection(make_flat_loop(views[0], views[1], 8),
                   REASON_AliasedMapping);
  fclose(file);
}

static int reject_invocation(const uint64_t *, struct polylift_inspection *,
                             uint64_t, uint64_t) {
  return false;
}

// Each slice is an iteration that writes data[0].
static int record_conflict(const uint64_t *,
                           struct polylift_inspection *inspection,
                           uint64_t slice, uint64_t) {
  polylift_record_access(inspection, 0, slice, (char *)data, sizeof *data, 2,
                         true);
  return true;
}

// Begins a region with no kernels or arrays.
static void expect_region_rejection(struct polylift_region region,
                                    struct polylift_image image,
                                    enum reject_reason reason) {
  region.images = &image;
  region.image_count = 1;
  CHECK(!polylift_begin_invocation(&region, &(struct polylift_invocation){}));
  CHECK(was_rejected(reason, ""));
}

TEST(always, region_failures_have_tags, NEEDS_STATISTICS) {
  struct polylift_image image = empty_image;
  expect_region_rejection(
      (struct polylift_region){.inspect = reject_invocation}, image,
      REASON_InspectorRejected);
  expect_region_rejection((struct polylift_region){.inspect = record_conflict},
                          image, REASON_IterationConflict);
  expect_region_rejection((struct polylift_region){.scalar_slot_count = 10000},
                          image, REASON_TooManyScalars);
  image.architecture = 10000;
  expect_region_rejection((struct polylift_region){}, image, REASON_JitFailure);
  CHECK(was_rejected(REASON_JitFailure, "no embedded image runs on sm_"));
}

TEST(always, device_limits_have_tags, NEEDS_SIMULATOR, NEEDS_STATISTICS) {
  setenv("POLYLIFT_SIM_WATCHDOG", "2000000", 1);
  setenv("POLYLIFT_SIM_ADDRESSES", "1048576", 1);
  struct loop loop = make_small_loop(0);
  loop.work = 1e16;
  expect_rejection(loop, REASON_WatchdogTimeout);
  expect_rejection(make_small_loop(0), REASON_OutOfDeviceAddresses);
}
