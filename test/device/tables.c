// A table goes to constant memory if it fits and a warp reads it uniformly, and
// otherwise through the read-only cache. Aligned fields are loaded whole.
//
// RUN: %check-program "%s" -O2
// RUN: %stats %t.always.json '[r["launches"] for r in regions] == [1] * 7'
// RUN: cat %t.ptx/uniform_* | FileCheck %s --check-prefix=UNIFORM
// RUN: not grep ld.const.b %t.ptx/uniform_*
// RUN: cat %t.ptx/packed_* | FileCheck %s --check-prefix=PACKED
// RUN: cat %t.ptx/row_* | FileCheck %s --check-prefix=ROW
// RUN: cat %t.ptx/divergent_* | FileCheck %s --check-prefix=CACHED
// RUN: cat %t.ptx/large_* | FileCheck %s --check-prefix=CACHED
// RUN: cat %t.ptx/addresses_* | FileCheck %s --check-prefix=CACHED
// RUN: cat %t.ptx/two_* | grep '^.const' | count 1
#include "../hazards/case.h"

struct nested {
  char tag;
  struct {
    short count;
    float scale[2];
  } inner;
  double shift;
};

struct __attribute__((packed)) packed {
  double aligned;
  char tag;
  float stray;
  char rest[3];
};

#define TIMES4(F, k) F(k), F(k + 1), F(k + 2), F(k + 3)
#define TIMES16(F, k)                                                          \
  TIMES4(F, k), TIMES4(F, k + 4), TIMES4(F, k + 8), TIMES4(F, k + 12)
#define NESTED(k) {k, {-(k), {1, 0.1f * (k)}}, 1.0 / (k + 3)}
#define PACKED(k) {0.3 * (k), k, 1.0f / (k + 1), {1, 2, 3}}
#define REAL(k) 0.7 * (k)

static const struct nested records[] = {TIMES16(NESTED, 0)};
static const struct packed tight[] = {TIMES16(PACKED, 0)};
static const double rows[2][16] = {{TIMES16(REAL, 0)}, {TIMES16(REAL, 9)}};
static const double huge[8193] = {TIMES16(REAL, 1), [8192] = 5};
static const double first[5000] = {TIMES16(REAL, 2)};
static const double second[5000] = {TIMES16(REAL, 3)};
static const struct {
  const char *name;
  double weight;
} named[16] = {{"one", 1}, {"two", 2}};

#define FOR_ALL_TERMS(name, update)                                            \
  NOINLINE void name(int n, int terms, double *a) {                            \
    const double *chosen = rows[n % 2];                                        \
    for (int i = 0; i < n; i++)                                                \
      for (int k = 0; k < terms; k++)                                          \
        a[i] = update;                                                         \
  }

// UNIFORM: .const .align 16 .b8 table{{[0-9]+}}[384]
// UNIFORM-DAG: ld.const.f32
// UNIFORM-DAG: ld.const.f64
FOR_ALL_TERMS(uniform, a[i] * records[k].inner.scale[1] + records[k].shift)

// PACKED: .const .align 16 .b8 table{{[0-9]+}}[256]
// PACKED: ld.const.f64
FOR_ALL_TERMS(packed, a[i] * tight[k].stray + tight[k].aligned + tight[k].tag)

// ROW: ld.const.f64
FOR_ALL_TERMS(row, a[i] / 2 + chosen[k])

// CACHED-NOT: .const
// CACHED: ld.global.nc.b64
// CACHED-NOT: .const
FOR_ALL_TERMS(divergent, a[i] / 2 + records[(i + k) % 16].shift)
FOR_ALL_TERMS(large, a[i] / 2 + huge[k] + huge[8192 - k])
FOR_ALL_TERMS(addresses, a[i] / 2 + named[k].weight)
FOR_ALL_TERMS(two, a[i] * first[k] + second[k])

int main(void) {
  void (*const all[])(int, int, double *) = {uniform, packed,    row, divergent,
                                             large,   addresses, two};
  for (int which = 0; which < opaque(7); which++) {
    double *a = random_reals(101);
    all[which](101, 16, a);
    SHOW(a, 101);
  }
}
