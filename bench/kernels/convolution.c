// A 3 by 3 convolution between images of many channels, with a rectifier.
#include "kernel.h"

static void kernel(int channels, int n, real *out, const real *in,
                   const real *weights) {
  int wide = n + 2;
  for (int to = 0; to < channels; to++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++) {
        real sum = -1;
        for (int from = 0; from < channels; from++)
          for (int dy = 0; dy < 3; dy++)
            for (int dx = 0; dx < 3; dx++)
              sum += in[(from * wide + y + dy) * wide + x + dx] *
                     weights[((to * channels + from) * 3 + dy) * 3 + dx];
        out[(to * n + y) * n + x] = sum > 0 ? sum : 0;
      }
}

int main(int argc, char **argv) {
  int channels = pick_size(argc, argv, 5, 27, 67),
      n = pick_size(argc, argv, 19, 201, 523);
  long count = (long)channels * n * n;
  real *in = random_array((long)channels * (n + 2) * (n + 2), 1),
       *out = random_array(count, 1);
  real *weights = random_array(9L * channels * channels, 0.5 / channels);
  start_timer();
  kernel(channels, n, out, in, weights);
  finish(out, count, 18.0 * count * channels, 2.0 * count);
}
