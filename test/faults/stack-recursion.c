// Recursions that take much of an 8 MiB stack, or none of it, when built
// without PolyLift.
// expect: offload
#include "../hazards/case.h"

enum { N = 2048, BUFFER_COUNT = 32768, DEPTH = 200000 };

double state[BUFFER_COUNT];

double run_steps(long remaining, int count) {
  if (remaining == 0)
    return state[3];
  if (remaining < 5)
    for (int i = 0; i < count; i++) // must offload
      state[i] = state[i] * 0.5 + 1;
  return run_steps(remaining - 1, count);
}

NOINLINE double descend(int level, int count) {
  if (level == 0)
    return 0;
  if (level == 1)
    for (int i = 0; i < count; i++) // must offload
      state[i] += 1;
  return descend(level - 1, count) * 0.5 + state[level % 64];
}

// Has no loop, but a clone with a larger frame.
NOINLINE double read_deeply(int level) {
  return level ? read_deeply(level - 1) * 0.5 + state[level % 64] : 0;
}

static void increment(int count) {
  for (int i = 0; i < count; i++)
    state[i] += 1;
}

NOINLINE double descend_with_helper(int level, int count) {
  if (level < 3)
    increment(count);
  return level ? descend_with_helper(level - 1, count) * 0.5 + state[9] : 0;
}

static double smooth(int count, int index) {
  double buffer[BUFFER_COUNT];
  for (int i = 0; i < count; i++)
    buffer[i] = state[i] * 0.5 + i;
  return buffer[index] + buffer[count - 1 - index];
}

double descend_with_large_helper(int level, int count) {
  if (level == 0)
    return 0;
  double total = 0;
  for (int k = 0; k < level; k++)
    total += smooth(count, k);
  for (int i = 0; i < count; i++) // must offload
    state[i] += level;
  return descend_with_large_helper(level - 1, count) * 0.5 + total;
}

int main(void) {
  int count = opaque(N);
  printf("%a\n", run_steps(1000000, count));
  for (int step = 0; step < opaque(4); step++) {
    printf("%a\n", descend(step % 2 ? DEPTH : 1, count));
    descend(1, count);
    printf("%a\n", read_deeply(2 * DEPTH));
  }
  printf("%a\n", descend_with_helper(DEPTH, count));
  printf("%a\n", descend_with_large_helper(40, opaque(100)));
}
