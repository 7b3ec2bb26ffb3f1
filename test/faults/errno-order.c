// errno after a failed call is that call's, not an earlier kernel's.
// expect: offload
#include "../hazards/case.h"

#include <errno.h>
#include <math.h>
#include <time.h>

enum { N = 4096 };

double input[N], output[N];
void *volatile block;

int main(void) {
  FILE *full = fopen("/dev/full", "w");
  struct timespec now;
  input[7] = -1;
  for (int step = 0; step < opaque(8); step++) {
    for (int i = 0; i < N; i++) // must offload
      output[i] += sqrt(input[i]);
    if (step % 4 == 0 && fputc('.', full) != EOF)
      fflush(full);
    else if (step % 4 == 1)
      block = malloc(opaque(1L << 60));
    else if (step % 4 == 2)
      clock_gettime(opaque(12345), &now);
    printf("%d\n", errno);
  }
}
