// Prices European options at many volatilities.
// Usage: black_scholes OPTION_COUNT ROUND_COUNT
#include "../support/support.h"

#include <math.h>
#include <stdio.h>

static double get_normal_cdf(double x) { return 0.5 * erfc(-x * M_SQRT1_2); }

static void add_prices(int count, double volatility, const double *spot,
                       const double *strike, const double *years,
                       double *total) {
  const double rate = 0.02;
  for (int i = 0; i < count; i++) {
    double deviation = volatility * sqrt(years[i]);
    double d1 = (log(spot[i] / strike[i]) + rate * years[i]) / deviation +
                0.5 * deviation;
    total[i] +=
        spot[i] * get_normal_cdf(d1) -
        strike[i] * exp(-rate * years[i]) * get_normal_cdf(d1 - deviation);
  }
}

int main(int argc, char **argv) {
  int count = positive_argument(argc, argv, 1, 1 << 28);
  int round_count = positive_argument(argc, argv, 2, 1 << 20);
  double *spot = allocate(count, sizeof *spot);
  double *strike = allocate(count, sizeof *strike);
  double *years = allocate(count, sizeof *years);
  double *total = allocate(count, sizeof *total);
  for (int i = 0; i < count; i++) {
    spot[i] = 50 + 100 * random_unit();
    strike[i] = 50 + 100 * random_unit();
    years[i] = 0.25 + 10 * random_unit();
  }
  for (int round = 0; round < round_count; round++)
    add_prices(count, 0.2 + 0.3 * round / round_count, spot, strike, years,
               total);
  print_digest(total, count * sizeof *total);
  printf("first: %.17g\n", total[0]);
}
