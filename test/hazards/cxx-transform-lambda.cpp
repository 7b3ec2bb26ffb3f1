// expect: offload
// std::transform hides its loop behind iterators and a lambda, whose captured
// state may make it serial.
#include "case.h"
#include <algorithm>
#include <vector>

int main() {
  size_t n = opaque(40009);
  std::vector<unsigned> a(n), b(n), out(n);
  fill(a.data(), n);
  fill(b.data(), n);
  unsigned factor = opaque(13), calls = 0;

  std::transform(a.begin(), a.end(), b.rbegin(), out.begin(),
                 [factor](unsigned x, unsigned y) { return x * factor + y; });
  SHOW(out.data(), n);

  // must offload in stl_algo.h
  std::transform(out.begin(), out.end(), a.begin(),
                 [factor](unsigned x) { return x / factor; });
  SHOW(a.data(), n);

  // In place, with a count captured by reference that does not depend on the
  // order of the calls.
  std::transform(out.begin(), out.end(), out.begin(), [&](unsigned x) {
    calls += x & 1;
    return x ^ (x >> factor);
  });
  SHOW(out.data(), n);
  SHOW(&calls, 1);
}
