// Shared by every case: an opaque size, a seeded generator and an FNV-1a hash.
// Each loop here feeds one iteration's result into the next, so none is
// parallel.
#ifndef CASE_H
#define CASE_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
#define CHECK(ok)                                                              \
  ((ok) ? (void)0 : (fprintf(stderr, "failed: %s\n", #ok), abort()))
#define NEW(type, n) ((type *)allocate((n), sizeof(type)))
#define SHOW(array, n) show(#array, (array), (size_t)(n) * sizeof *(array))

static inline void *non_null(void *p) {
  CHECK(p != NULL);
  return p;
}

static inline void *allocate(long count, size_t size) {
  CHECK(count > 0);
  return non_null(malloc((size_t)count * size));
}

// Returns its argument, but the compiler cannot know that.
static inline long opaque(long value) {
  volatile long hidden = value;
  return hidden;
}

// The state is volatile so that no loop calling rnd() can be reordered. Not
// thread-safe.
static inline uint32_t rnd(void) {
  static volatile uint64_t state = 20240229;
  uint64_t s = state;
  s = (s ^ (s >> 29)) * 0x9e3779b97f4a7c15u + 1;
  state = s;
  return (uint32_t)(s >> 32);
}

// In [-1, 1), with a full-length mantissa.
static inline double rnd_real(void) { return rnd() / 2147483648.5 - 1.0; }

static inline unsigned *fill(unsigned *a, long n) {
  for (long i = 0; i < n; i++)
    a[i] = rnd();
  return a;
}

static inline unsigned *random_uints(long n) {
  return fill(NEW(unsigned, n), n);
}

static inline double *random_reals(long n) {
  double *a = NEW(double, n);
  for (long i = 0; i < n; i++)
    a[i] = rnd_real();
  return a;
}

#define FNV_START 0xcbf29ce484222325u

static inline uint64_t fnv(uint64_t hash, const void *data, size_t bytes) {
  const unsigned char *p = (const unsigned char *)data;
  for (size_t i = 0; i < bytes; i++)
    hash = (hash ^ p[i]) * 0x100000001b3u;
  return hash;
}

static inline void show_hash(const char *label, uint64_t hash) {
  printf("%s %016llx\n", label, (unsigned long long)hash);
}

static inline void show(const char *label, const void *data, size_t bytes) {
  show_hash(label, fnv(FNV_START, data, bytes));
}

#endif
