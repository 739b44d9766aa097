#include "learn/layers/batch_norm.hpp"

#include "tests/learn/support.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::learn;

namespace {

constexpr int kChannels = 8;

struct Lone {
  Regime regime;
  Network network;
  Node x = network.add_input(kChannels);
  std::unique_ptr<Backend> backend = default_backend();

  Lone(const BatchNormOptions& options, float bias, float gain, float shift) {
    batch_norm(network, regime, "n", x, options);
    const auto filled = [](const char* name, float value) {
      return NamedArray{name, {kChannels}, std::vector<float>(kChannels, value)};
    };
    network.parameters().assign(
        {filled("n.bias", bias), filled("n.gain", gain), filled("n.shift", shift)});
    regime.reset_statistics();
  }
  std::vector<float> forward() { return network.forward(*backend).to_host(); }
};

}  // namespace

TEST_CASE("training uses the batch's moments, and inference their running averages") {
  Lone lone({}, 7, 2, 1);
  std::vector<float> values(2 * kChannels, 100);
  std::fill_n(values.begin(), kChannels, 106.0F);
  lone.network.value(lone.x).assign({2, 1, 1, kChannels}, values);
  lone.regime.train(std::vector<std::uint32_t>{0, 1}, 2);
  const std::vector<float> trained = lone.forward();
  CHECK(trained.front() == Approx(3));
  CHECK(trained.back() == Approx(-1));

  const double mean = 0.1 * (103 + 7);
  const double variance = 0.9 + 0.1 * 18;
  lone.regime.infer();
  CHECK(lone.forward().front() == Approx(2 * (106 + 7 - mean) / std::sqrt(variance) + 1));
  CHECK(lone.regime.statistics.to_host()[0].values[0] == Approx(mean));
  CHECK(lone.regime.statistics.to_host()[1].values[0] == Approx(variance));
}

TEST_CASE("dropout keeps half, doubles them, and follows the sample's key alone") {
  Lone lone({.rectify = true, .dropout = true}, 0, 0, 1);
  const Shape shape{3, 40, 40, kChannels};
  const std::int64_t count = shape.size() / 3;
  lone.network.value(lone.x).assign(shape, std::vector<float>(shape.size()));
  lone.regime.train(std::vector<std::uint32_t>{4, 5, 4}, 3);
  const std::vector<float> y = lone.forward();
  CHECK(std::equal(y.begin(), y.begin() + count, y.begin() + 2 * count));

  double kept = 0, like_other_key = 0, like_neighbour = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    kept += y[i] == 2;
    like_other_key += y[i] == y[i + count];
    like_neighbour += y[i] == y[i + 1];
  }
  const auto half = Approx(0.5 * count).margin(4 * 0.5 * std::sqrt(count));
  CHECK(kept == half);
  CHECK(like_other_key == half);
  CHECK(like_neighbour == half);

  lone.regime.infer();
  CHECK(lone.forward() == std::vector<float>(shape.size(), 1));
}
