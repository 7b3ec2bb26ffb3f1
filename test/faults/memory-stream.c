// Output to a stream in memory changes a buffer that a loop reads.
// expect: offload
#include "../hazards/case.h"

enum { N = 4096 };

char text[N];
double weights[N];

int main(void) {
  FILE *stream = fmemopen(text, sizeof text, "w"), *original = stdout;
  stdout = stream;
  for (int step = 0; step < opaque(24); step++) {
    if (step % 2)
      fprintf(stream, "%d,", step);
    else
      printf("%d;", step);
    fflush(step % 3 ? stream : NULL);
    for (int i = 0; i < N; i++) // must offload
      weights[i] = weights[i] * 0.5 + text[i];
  }
  stdout = original;
  SHOW(weights, N);
}
