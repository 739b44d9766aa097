#include "sim/core/random.hpp"

#include "tests/support/catch.hpp"

using echofield::Random;

TEST_CASE("neighbouring streams are uniform and uncorrelated") {
  constexpr int kDraws = 40000;
  double sum = 0;
  double product = 0;
  for (int i = 0; i < kDraws; ++i) {
    const double a = Random(1).stream(i).uniform() - 0.5;
    sum += a;
    product += a * (Random(1).stream(i + 1).uniform() - 0.5);
  }
  CHECK(sum / kDraws == Approx(0).margin(4 / std::sqrt(12.0 * kDraws)));
  CHECK(product / kDraws == Approx(0).margin(4 / (12 * std::sqrt(kDraws))));
}
