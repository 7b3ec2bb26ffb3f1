#include "support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static struct timespec started;

int positive_argument(int argc, char **argv, int index, int most) {
  char *end = NULL;
  long value = index < argc ? strtol(argv[index], &end, 10) : 0;
  if (value < 1 || value > most || *end) {
    fprintf(stderr, "%s: argument %d must be a number from 1 to %d\n", argv[0],
            index, most);
    exit(2);
  }
  return (int)value;
}

void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory) {
    fputs("out of memory\n", stderr);
    exit(1);
  }
  return memory;
}

double random_unit(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (double)(state >> 11) * 0x1p-53;
}

void start_timer(void) { clock_gettime(CLOCK_MONOTONIC, &started); }

void stop_timer(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  printf("seconds: %.6f\n", (double)(now.tv_sec - started.tv_sec) +
                                (double)(now.tv_nsec - started.tv_nsec) * 1e-9);
}

void print_digest(const void *data, size_t bytes) {
  const unsigned char *byte = data;
  uint64_t digest = 0;
  for (size_t i = 0; i < bytes; i++)
    digest = (digest << 7 | digest >> 57) + byte[i];
  printf("digest: %016" PRIx64 "\n", digest);
}
