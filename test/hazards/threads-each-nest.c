// expect: offload
// Four threads start the same nest at once on adjoining slices of one array and
// share one input.
#include "case.h"
#include <pthread.h>

enum { THREADS = 4 };
struct job {
  unsigned *slice;
  const unsigned *weights;
  long rows, cols;
};
static pthread_barrier_t start;

static void *work(void *argument) {
  struct job job = *(struct job *)argument;
  pthread_barrier_wait(&start);
  for (long i = 0; i < job.rows; i++) // must offload
    for (long j = 0; j < job.cols; j++)
      job.slice[i * job.cols + j] += job.weights[j] * (unsigned)i;
  return NULL;
}

int main(void) {
  long rows = opaque(151), cols = opaque(199), each = rows * cols;
  unsigned *all = random_uints(THREADS * each), *weights = random_uints(cols);
  pthread_t threads[THREADS];
  struct job jobs[THREADS];
  CHECK(pthread_barrier_init(&start, NULL, THREADS) == 0);
  for (int t = 0; t < THREADS; t++) {
    jobs[t] = (struct job){all + t * each, weights, rows, cols};
    CHECK(pthread_create(&threads[t], NULL, work, &jobs[t]) == 0);
  }
  for (int t = 0; t < THREADS; t++)
    CHECK(pthread_join(threads[t], NULL) == 0);
  SHOW(all, THREADS * each);
  free(all), free(weights);
}
