// Work after a failed check gets invalid input, and must neither hang nor
// fault. The first call of each function is valid, and shows that it is
// offloaded.
//
// expect: offload
#include "../hazards/case.h"

#include <setjmp.h>

enum { ROW_COUNT = 20, N = 64 };

unsigned input[ROW_COUNT][N], output[ROW_COUNT][N];
static jmp_buf recovery;

NOINLINE static _Noreturn void reject(int index) {
  printf("invalid input at %d\n", index);
  longjmp(recovery, 1);
}

static inline unsigned count_collatz_steps(unsigned value) {
  unsigned count = 0;
  for (; value != 1; count++)
    value = value & 1 ? 3 * value + 1 : value / 2;
  return count;
}

NOINLINE static void check_rows_first(long unused) {
  for (int row = 0; row < ROW_COUNT; row++) { // must offload
    for (int i = 0; i < N; i++)
      if (input[row][i] == 0)
        reject(i);
    for (int i = 0; i < N; i++)
      output[row][i] = count_collatz_steps(input[row][i]);
  }
}

// The iteration that never ends comes after the one that fails.
NOINLINE static void check_next_element(long unused) {
  for (int i = 0; i < N - 1; i++) { // must offload
    output[3][i] = count_collatz_steps(input[3][i]);
    if (input[3][i + 1] == 0)
      reject(i);
  }
}

NOINLINE static void index_private_array(long unused) {
  for (int row = 0; row < ROW_COUNT; row++) { // must offload
    for (int i = 0; i < N; i++)
      if (input[row][i] == 0)
        reject(i);
    for (int i = 0; i < N; i++) {
      unsigned table[40];
      for (int k = 0; k < 40; k++)
        table[k] = k * i;
      output[row][i] = table[(input[row][i] - 1) / 8];
    }
  }
}

NOINLINE static void run_many_steps(long step_count) {
  for (long step = 0; step < step_count; step++) { // must offload
    for (int i = 0; i < N; i++)
      output[0][i] += output[1][N - 1 - i];
    for (int i = 0; i < N; i++) {
      if (input[3][i] == 0)
        reject(i);
      output[1][i] += output[0][N - 1 - i];
    }
  }
}

int main(void) {
  void (*const functions[])(long) = {check_rows_first, check_next_element,
                                     index_private_array, run_many_steps};
  for (volatile int index = 0; index < 4; index++) {
    for (int i = 0; i < ROW_COUNT * N; i++)
      input[i / N][i % N] = 1 + rnd() % 300;
    functions[index](5);
    input[3][50] = 0;
    if (!setjmp(recovery))
      functions[index](2000000000);
    SHOW(output, ROW_COUNT);
  }
}
