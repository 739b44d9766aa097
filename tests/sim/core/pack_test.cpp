#include "sim/core/pack_math.hpp"
#include "sim/core/random.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;

TEST_CASE("pack functions agree with the standard library") {
  Random random(1);
  for (int i = 0; i < 2000; ++i) {
    const auto x = static_cast<float>(random.uniform(-100, 100));
    CHECK(exp2(Bands(x))[3] == Approx(std::exp2(double{x})).epsilon(2e-6));
    CHECK(log2(Bands(std::exp2(x)))[3] == Approx(x).epsilon(1e-6).margin(1e-6));
    const SinCos<float> angle = sin_cos_turns(x / 200);
    CHECK(angle.sin == Approx(std::sin(2 * kPi * x / 200)).margin(3e-6));
    CHECK(angle.cos == Approx(std::cos(2 * kPi * x / 200)).margin(3e-6));
  }
  CHECK(exp2(Bands(-200))[0] == 0);
}

TEST_CASE("chosen lanes are stored in order") {
  float stored[kWide] = {};
  const Wide values = Wide::iota();
  values.store_chosen(lanes_at_most(Wide(2), values), stored);
  CHECK(stored[0] == 2);
  CHECK(stored[kWide - 3] == kWide - 1);
  CHECK(sum(values) == kWide * (kWide - 1) / 2.0);
}
