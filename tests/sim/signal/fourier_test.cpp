#include "sim/signal/fourier.hpp"

#include "sim/core/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/heads.hpp"

using namespace echofield;

TEST_CASE("the fast Fourier transform is the slow one, for two real signals at once") {
  constexpr int kSize = 64, kLane = 5;
  sim::Fourier fourier(kSize);
  Random random(1);
  std::vector<float> first(kSize), second(kSize);
  for (int n = 0; n < kSize; ++n) {
    fourier.real[n].set(kLane, first[n] = static_cast<float>(random.normal()));
    fourier.imaginary[n].set(kLane, second[n] = static_cast<float>(random.normal()));
  }
  fourier.forward();
  for (const int k : {0, 1, 13, 32}) {
    const auto [a, b, c, d] = fourier.pair(k);
    CHECK(std::abs(test::gain_at(first, k / 64.0) - std::complex<double>(a[kLane], b[kLane])) <
          1e-4);
    CHECK(std::abs(test::gain_at(second, k / 64.0) - std::complex<double>(c[kLane], d[kLane])) <
          1e-4);
  }
  fourier.backward();
  CHECK(fourier.imaginary[7][kLane] == Approx(kSize * second[7]).margin(1e-3));
}
