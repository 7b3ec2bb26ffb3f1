// A preloaded replacement is translated like libm. If that is impossible, for
// all arguments or for rare ones, the CPU runs the loop and the statistics say
// why.
//
// RUN: %cc -O2 "%s" -lm -o %t
// RUN: %clang -O2 "%s" -lm -o %t.baseline
// DEFINE: %{argument} =
// DEFINE: %{kind} =
// DEFINE: %{compare} = %clang -O2 -shared -fPIC -D%{kind} "%s" -o %t.so \
// DEFINE:   && env LD_PRELOAD=%t.so %t.baseline %{argument} > %t.expected \
// DEFINE:   && %gpu POLYLIFT_OFFLOAD=always POLYLIFT_STATS=%t.json \
// DEFINE:        LD_PRELOAD=%t.so %t %{argument} > %t.actual \
// DEFINE:   && diff %t.expected %t.actual
//
// REDEFINE: %{kind} = PURE
// RUN: %{compare} && %stats %t.json 'not any(r["cpu_runs"] for r in regions)'
//
// REDEFINE: %{kind} = COUNTING
// RUN: %{compare} && FileCheck %s --check-prefix=COUNTING < %t.json
// COUNTING: cannot translate `cbrt`: `{{.*}}` at {{.*}}.so+0x{{.*}} reads writable memory{{.*}}MathNotTranslated
//
// REDEFINE: %{kind} = PARTIAL
// RUN: %{compare} && FileCheck %s --check-prefix=COMMON < %t.json
// COMMON: "device_runs": 3, "cpu_runs": 0
// COMMON: only the CPU can compute `cbrt` for some{{.*}}PartialMathFunction
//
// REDEFINE: %{argument} = rare
// RUN: %{compare} && FileCheck %s --check-prefix=RARE < %t.json
// RARE: "device_runs": 2, "cpu_runs": 1
// RARE: MathBailOut
#include <stdio.h>

#if defined(PURE)
double cbrt(double x) { return x / 3 + 1; }
#elif defined(COUNTING) || defined(PARTIAL)
static int call_count;

double cbrt(double x) {
#ifdef PARTIAL
  if (x != 12345)
    return x / 3 + 1;
#endif
  return x + ++call_count;
}
#else
double cbrt(double);

enum { COUNT = 1000 };
static double values[COUNT], offsets[COUNT];

// The loop has a live-out, and its array is dirty on the device at a bail-out.
__attribute__((noinline)) static double update_values(int count, int step) {
  double sum = 1;
  for (int i = 0; i < count; i++)
    sum += values[i] += cbrt(offsets[i] * step);
  return sum;
}

__attribute__((noinline)) static void iterate_values(int count) {
  for (int i = 0; i < count; i++)
    while (values[i] < 20)
      values[i] += cbrt(values[i]);
}

int main(int argc, char **argv) {
  offsets[500] = argc > 1 ? 12345 : 1;
  double total = 0;
#pragma nounroll
  for (volatile int step = 0; step < 3; step++)
    total += update_values(COUNT, step);
  iterate_values(COUNT);
  printf("%a %a %a\n", total, values[0], values[500]);
}
#endif
