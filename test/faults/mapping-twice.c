// A ring buffer is mapped twice, back to back, so that a window never wraps.
// expect: offload
#define _GNU_SOURCE
#include "../hazards/case.h"

#include <sys/mman.h>
#include <unistd.h>

enum { N = 4096, BYTES = N * sizeof(double) };

int main(void) {
  int descriptor = memfd_create("ring", 0);
  CHECK(ftruncate(descriptor, BYTES) == 0);
  double *ring =
      mmap(NULL, 2 * BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int half = 0; half < 2; half++)
    mmap(ring + half * N, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
         descriptor, 0);
  double *sums = random_reals(N);
  for (int step = 0; step < opaque(9); step++) {
    double *window = ring + step % 4 * N / 4;
    for (int i = 0; i < N - 1; i++) // must stay on the CPU
      ring[N + i + 1] = ring[i] + 1;
    ring[step] = -step;
    for (int i = 0; i < N; i++) // must offload
      sums[i] += window[i];
  }
  SHOW(sums, N);
}
