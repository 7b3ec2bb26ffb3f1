// A test program is a list of cases, and runs the one that its argument names.
#ifndef POLYLIFT_TEST_RUNTIME_CHECK_H
#define POLYLIFT_TEST_RUNTIME_CHECK_H

#include "support/reject_reason.h"

#include <stddef.h>
#include <stdint.h>

struct test_case {
  struct test_case *next;
  const char *name;
  void (*run)(void);
};

void register_case(struct test_case *test);

// CMakeLists.txt registers each case, with POLYLIFT_OFFLOAD set to `mode`. It
// runs on the GPU if there is one, and under AddressSanitizer on the simulator.
// Further arguments are markers:
//   NEEDS_SIMULATOR   Uses the simulator's fault injection or device list.
//   NEEDS_STATISTICS  Does not also run without POLYLIFT_STATS.
//   RUN_SERIAL        Measures free device memory, so runs alone.
//   THREAD_SANITIZER  Also runs under ThreadSanitizer.
#define TEST(mode, name, ...)                                                  \
  static void name(void);                                                      \
  __attribute__((constructor)) static void register_##name(void) {             \
    static struct test_case test = {nullptr, #name, name};                     \
    register_case(&test);                                                      \
  }                                                                            \
  static void name(void)

[[noreturn]] void report_failed_check(const char *file, int line,
                                      const char *condition);

#define CHECK(condition)                                                       \
  ((condition) ? (void)0 : report_failed_check(__FILE__, __LINE__, #condition))

// Seeded, and separate for each thread.
void seed_random(uint64_t seed);
uint32_t get_random_below(uint64_t limit);

// The results need not be freed.
uint32_t *create_random_array(size_t count);
uint32_t *clone_array(const uint32_t *values, size_t count);

bool flush_and_compare(const uint32_t *a, const uint32_t *b, size_t count);

// Returns whether the statistics have an invocation that ran on the CPU with
// the tag of `reason`, and a message that contains `text`.
bool was_rejected(enum reject_reason reason, const char *text);

bool is_driver_loaded(void);

// Finds a driver function, even one that the runtime does not use.
void *find_driver_symbol(const char *name);

// In bytes.
struct memory_usage {
  size_t heap;
  size_t device;
};

// Needs an open device.
struct memory_usage get_memory_usage(void);
bool has_not_grown(struct memory_usage before, size_t heap_slack);

struct child {
  int status; // The exit status, or -1 after a signal.
  char errors[16384];
  unsigned line_count;
};

// Runs `body` in a new process, which has a driver of its own if this one has
// not loaded it yet.
struct child run_child(void (*body)(void));

#endif
