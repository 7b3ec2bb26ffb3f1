// A span of std::array, with a range-for.
// expect: offload
// flags: -std=c++20
#include "../hazards/case.h"
#include <array>
#include <span>

using Point = std::array<double, 3>;

NOINLINE static void shift(std::span<Point> points, Point by) {
  for (Point &point : points) // must offload
    for (std::size_t d = 0; d < point.size(); ++d) {
      point[d] += by[d];
#ifdef NEAR_MISS
      by[(d + 1) % 3] = point[d] * 0.5;
#endif
    }
}

int main() {
  static std::array<Point, 1009> points;
  for (Point &point : points)
    point = {rnd_real(), rnd_real(), rnd_real()};
  shift({points.data(), std::size_t(opaque(1009))}, {1, 2, 3});
  SHOW(points.data(), points.size());
}
