// Constants and arithmetic that every layer uses.
#ifndef POLYLIFT_RUNTIME_SUPPORT_COMMON_H
#define POLYLIFT_RUNTIME_SUPPORT_COMMON_H

#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))
// Lets position-independent code address a variable without the GOT.
#define HIDDEN __attribute__((visibility("hidden")))

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define PAGE_BYTES (4 * KIB)

// Generated code and the driver both represent addresses as integers.
static inline char *to_pointer(uint64_t address) { return (char *)address; }

static inline uint64_t round_down(uint64_t value, uint64_t power_of_two) {
  return value & ~(power_of_two - 1);
}

static inline uint64_t round_up(uint64_t value, uint64_t power_of_two) {
  return round_down(value + power_of_two - 1, power_of_two);
}

static inline double get_monotonic_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (1e-9 * (double)now.tv_nsec);
}

#endif
