// std::complex, and the overloads of <cmath>.
// expect: offload
#include <cmath>
#include <complex>
#include <cstdio>
#include <vector>

template <class Real> static void run(int count) {
  using Complex = std::complex<Real>;
  std::vector<Complex> values(count);
  Complex *data = values.data();
  for (int i = 0; i < count; i++) { // must offload
    Complex z(Real(i) / 300, std::pow(Real(1.01), i % 90));
    data[i] = std::exp(z) * z / std::sqrt(z) + std::abs(z) +
              std::ldexp(z.real(), i % 7);
  }
  for (Complex value : values)
    std::printf("%a %a\n", value.real(), value.imag());
}

int main(int argc, char **) {
  run<float>(500 + argc);
  run<double>(500 + argc);
}
