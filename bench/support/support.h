// What the benchmark programs share: inputs, a clock and a digest of results.
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Exits with a message unless argument `index` is a number from 1 to `most`.
int positive_argument(int argc, char **argv, int index, int most);

// Zeroed memory. Exits with a message if there is none.
void *allocate(size_t count, size_t size);

// The next of a fixed sequence of numbers in [0, 1).
double random_unit(void);

void start_timer(void);

// Prints the seconds since start_timer.
void stop_timer(void);

void print_digest(const void *data, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
