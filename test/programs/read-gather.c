// The indices change between two calls, and so does their range.
// expect: offload
#include "../hazards/case.h"

NOINLINE static void gather(double *out, const double *in, const int *where,
                            int n) {
  for (int i = 0; i < n; i++) // must offload
    out[i] = in[where[i]] + 1;
}

int main(void) {
  int n = opaque(5003), *where = NEW(int, n);
  double *out = random_reals(n), *in = random_reals(n);
#ifdef NEAR_MISS
  in = out;
#endif
  for (int reach = 100; reach < n; reach *= 7) {
    for (int i = 0; i < n; i++)
      where[i] = rnd() % reach;
    gather(out, in, where, n);
    gather(out, in, where, n);
    SHOW(out, n);
  }
}
