#include "learn/layers/layers.hpp"

#include <numeric>

#include "learn/heatmap/features.hpp"
#include "learn/heatmap/unet.hpp"
#include "learn/layers/batch_norm.hpp"
#include "learn/layers/reshaping.hpp"
#include "sim/core/error.hpp"
#include "tests/learn/support.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::learn;
using test::largest_difference;
using test::noise;

namespace {

double inner(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus<>(),
                            std::multiplies<double>());
}

struct Fixture {
  Network network;
  std::vector<Node> inputs;
  Random random{7};

  Node input(Shape shape) {
    inputs.push_back(network.add_input(shape.channels, Network::Gradient::wanted));
    network.value(inputs.back()).assign(shape, noise(shape.size(), random));
    return inputs.back();
  }
};

/// Compares the gradients of a random projection of the output with central differences, along a
/// random direction in each parameter and each of `inputs`. The parameter `inert` has no effect.
void check_gradients(Network& network, std::span<const Node> inputs, float weight_size = 0.5F,
                     std::string_view inert = {}) {
  constexpr float kStep = 2e-3F;
  const auto backend = default_backend();
  Random random(11);
  Parameters& parameters = network.parameters();
  std::vector<float> values = noise(static_cast<std::int64_t>(parameters.size()), random);
  for (float& value : values) value *= weight_size;
  parameters.values.assign(values);
  const Shape shape = network.forward(*backend).shape();
  const std::vector<float> projection = noise(shape.size(), random);
  network.output_gradient().assign(shape, projection);
  network.backward(*backend);

  const auto check = [&](std::span<const float> at, std::span<const float> gradient,
                         const auto& set) {
    const std::vector<float> direction = noise(std::ssize(at), random);
    const auto moved = [&](float step) {
      std::vector<float> there(at.size());
      for (std::size_t i = 0; i < at.size(); ++i) there[i] = at[i] + step * direction[i];
      set(there);
      return inner(network.forward(*backend).to_host(), projection);
    };
    const double slope = (moved(kStep) - moved(-kStep)) / (2 * kStep);
    set(at);
    // A slope along such a direction is about as large as the gradient's norm.
    const double norm = std::sqrt(inner(gradient, gradient));
    CHECK(norm > 0);
    CHECK(slope == Approx(inner(gradient, direction)).margin(0.01 * norm));
  };
  const std::vector<float> gradients = parameters.gradients.to_host();
  for (const Parameter& p : parameters.list()) {
    CAPTURE(backend->name(), p.name);
    if (p.name == inert) {
      CHECK(largest_difference(std::span(gradients).subspan(p.offset, p.count()),
                               std::vector<float>(p.count())) == 0);
      continue;
    }
    check(std::span(values).subspan(p.offset, p.count()),
          std::span(gradients).subspan(p.offset, p.count()),
          [&](std::span<const float> to) { parameters.values.upload(to, p.offset); });
  }
  for (const Node& node : inputs) {
    CAPTURE(backend->name(), node.index);
    Tensor& tensor = network.value(node);
    check(tensor.to_host(), network.gradient(node).to_host(),
          [&](std::span<const float> to) { tensor.assign(tensor.shape(), to); });
  }
}

}  // namespace

TEST_CASE_METHOD(Fixture, "every layer's gradients match finite differences") {
  const Node x = input({2, 5, 6, 8});
  SECTION("convolution") { convolution(network, "c", x, {.channels = 5}); }
  SECTION("strided, grouped convolution") {
    convolution(network, "c", x, {.channels = 6, .stride = 2, .groups = 2});
  }
  SECTION("transposed convolution") {
    convolution(network, "c", x, {.channels = 4, .groups = 2, .transposed = true});
  }
  SECTION("depthwise, strided, transposed convolution") {
    const Node y =
        convolution(network, "c", x,
                    {.channels = 8, .kernel = 4, .stride = 2, .groups = 8, .transposed = true});
    check_gradients(network, inputs);
    CHECK(network.value(y).shape() == Shape{2, 10, 12, 8});
  }
  SECTION("dense") { dense(network, "d", x, 3); }
  SECTION("activation") { activation(network, x); }
  SECTION("bounded dense") { dense(network, "d", x, 8, 1, Nonlinearity::isru); }
  SECTION("activated dense") { dense(network, "d", x, 3, 1, Nonlinearity::gated); }
  SECTION("activated modulation") {
    modulation(network, x, input({2, 1, 1, 16}), Nonlinearity::gated);
  }
  SECTION("a gradient that two tensors share, and to which one adds") {
    const Node y = input({2, 5, 6, 8}), z = activation(network, x);
    sum(network, z, sum(network, x, y));
  }
  SECTION("modulation") { modulation(network, x, input({2, 1, 1, 16})); }
  SECTION("upsampled sum") { upsampled_sum(network, x, input({2, 3, 3, 8})); }
  SECTION("a tensor that is read three times") {
    sum(network, activation(network, x), sum(network, x, x));
  }
  check_gradients(network, inputs);
}

TEST_CASE_METHOD(Fixture, "the gradients of layers that reshape match finite differences") {
  const Shape shape = GENERATE(Shape{2, 5, 6, 8}, Shape{3, 2, 3, 5});
  const Node x = input(shape);
  SECTION("concatenation") { concatenation(network, x, input(shape.with_channels(16))); }
  SECTION("ramps") { with_ramps(network, x); }
  SECTION("reflection") { reflection_padding(network, x); }
  SECTION("enlargement") { depthwise_enlargement(network, "e", x); }
  check_gradients(network, inputs);
}

TEST_CASE_METHOD(Fixture, "batch normalisation's gradients match finite differences") {
  const Shape shape = GENERATE(Shape{2, 9, 8, 8}, Shape{2, 2, 3, 5});
  const Node x = input(shape);
  // Two tight clusters, since a difference across ReLU's corner says nothing of its slope.
  std::vector<float> values = noise(shape.size(), random);
  for (float& value : values) value = 0.02F * value + (random.below(2) == 0 ? 1.0F : -1.0F);
  network.value(x).assign(shape, values);
  Regime regime;
  SECTION("alone") { batch_norm(network, regime, "n", x); }
  SECTION("with an addend") { batch_norm(network, regime, "n", x, {.addend = input(shape)}); }
  SECTION("with ReLU") { batch_norm(network, regime, "n", x, {.rectify = true}); }
  SECTION("with dropout") {
    batch_norm(network, regime, "n", x, {.rectify = true, .dropout = true});
  }
  regime.reset_statistics();
  regime.train(std::vector<std::uint32_t>{5, 6}, 2);
  check_gradients(network, inputs, 0.5F, "n.bias");
}

TEST_CASE("a layer with a nonlinearity gives the bits of the two apart") {
  const Precision precision = GENERATE(Precision::fp32, Precision::bf16);
  const auto results = [&](bool fused) {
    Fixture f;
    const Node image = f.input({2, 9, 8, 8}), scene = f.input({2, 1, 1, 5});
    const Nonlinearity then = fused ? Nonlinearity::gated : Nonlinearity::none;
    const auto finished = [&](Node x) { return fused ? x : activation(f.network, x); };
    const Node controls = finished(dense(f.network, "d", scene, 16, 1, then));
    const Node x = modulation(f.network, in_precision(f.network, image, precision), controls, then);
    in_precision(f.network, finished(x), Precision::fp32);
    f.network.parameters().initialise(1);
    const auto backend = default_backend();
    const Tensor& output = f.network.forward(*backend);
    f.network.output_gradient().assign(output.shape(), noise(output.shape().size(), f.random));
    f.network.backward(*backend);
    return std::vector{output.to_host(), f.network.gradient(image).to_host(),
                       f.network.gradient(scene).to_host(),
                       f.network.parameters().gradients.to_host()};
  };
  const auto fused = results(true), apart = results(false);
  for (std::size_t i = 0; i < fused.size(); ++i) CHECK(largest_difference(fused[i], apart[i]) == 0);
}

TEST_CASE_METHOD(Fixture, "an enlargement equals the back end's transposed convolution") {
  const Node x = input({2, 3, 4, GENERATE(3, 16)});
  const Node own = depthwise_enlargement(network, "own", x);
  const Node twin = convolution(
      network, "twin", x,
      {.channels = x.channels, .kernel = 4, .stride = 2, .groups = x.channels, .transposed = true});
  std::vector<float> values = noise(std::int64_t(network.parameters().size() / 2), random);
  values.resize(2 * values.size());
  std::copy_n(values.begin(), values.size() / 2, values.begin() + std::ssize(values) / 2);
  network.parameters().values.assign(values);
  network.forward(*default_backend());
  CHECK(largest_difference(network.value(own).to_host(), network.value(twin).to_host()) < 1e-5);
}

TEST_CASE_METHOD(Fixture, "ramps and mirrored borders have the values that they should") {
  const Node x = input({1, 2, 3, 1});
  network.value(x).assign({1, 2, 3, 1}, std::vector<float>{1, 2, 3, 4, 5, 6});
  const Node ramps = with_ramps(network, x);
  reflection_padding(network, x);
  CHECK(network.forward(*default_backend()).to_host() ==
        std::vector<float>{5, 4, 5, 6, 5, 2, 1, 2, 3, 2, 5, 4, 5, 6, 5, 2, 1, 2, 3, 2});
  CHECK(network.value(ramps).to_host() ==
        std::vector<float>{1, -1, -1, 2, -1, 0, 3, -1, 1, 4, 1, -1, 5, 1, 0, 6, 1, 1});
}

TEST_CASE("the U-Net's gradients match finite differences") {
  UNet unet({{6, 8, 8}, 5});
  Random random(5);
  const Shape image{2, 7, 10, kPixelFeatures};
  unet.network.value(unet.pixels).assign(image, noise(image.size(), random));
  unet.network.value(unet.scene)
      .assign({2, 1, 1, kSceneFeatures}, noise(2 * kSceneFeatures, random));
  check_gradients(unet.network, {}, 0.15F);
}

TEST_CASE("in bf16 the U-Net's output and gradients are those of fp32, to rounding") {
  const auto backend = default_backend();
  if (const std::string obstacle = backend->obstacle_to(Precision::bf16); !obstacle.empty()) {
    WARN("skipped: " << obstacle);
    return;
  }
  const auto results_in = [&](Precision precision) {
    UNet unet({{12, 16, 16}, 5}, precision);
    Network& network = unet.network;
    network.parameters().initialise(1);
    Random random(5);
    const Shape image{2, 9, 14, kPixelFeatures};
    network.value(unet.pixels).assign(image, noise(image.size(), random));
    network.value(unet.scene).assign({2, 1, 1, kSceneFeatures}, noise(2 * kSceneFeatures, random));
    const Tensor& output = network.forward(*backend);
    network.output_gradient().assign(output.shape(), noise(output.shape().size(), random));
    network.backward(*backend);
    network.parameters().values.assign(network.parameters().gradients.to_host());
    std::vector<NamedArray> results = network.parameters().to_host();
    results.push_back({"output", {}, output.to_host()});
    return results;
  };
  const auto exact = results_in(Precision::fp32), rounded = results_in(Precision::bf16);
  for (std::size_t i = 0; i < exact.size(); ++i) {
    CAPTURE(exact[i].name);
    std::vector<float> error(exact[i].values.size());
    std::ranges::transform(rounded[i].values, exact[i].values, error.begin(), std::minus<>());
    const double share = std::sqrt(inner(error, error) / inner(exact[i].values, exact[i].values));
    // Some tens of roundings in a row, each of 0.2% RMS.
    CHECK(share < 0.03);
    CHECK(share > 1e-4);
  }
}

TEST_CASE_METHOD(Fixture, "modulation and upsampling give the values that they are defined to") {
  const auto given = [&](Shape shape, std::vector<float> values) {
    const Node node = input(shape);
    network.value(node).assign(shape, values);
    return node;
  };
  const Node fine = given({2, 1, 3, 1}, {1, 2, 3, 4, 5, 6});
  const Node joined = upsampled_sum(network, fine, given({2, 1, 2, 1}, {10, 20, 30, 40}));
  modulation(network, joined, given({2, 1, 1, 2}, {1, 0.5, -2, 0}));
  CHECK(network.forward(*default_backend()).to_host() ==
        std::vector<float>{22.5, 24.5, 46.5, -34, -35, -46});
}

TEST_CASE_METHOD(Fixture, "gradients are final when the backward pass says so") {
  dense(network, "b", activation(network, dense(network, "a", input({3, 1, 1, 4}), 5)), 2);
  network.parameters().initialise(1);
  const auto backend = default_backend();
  network.forward(*backend);
  network.output_gradient().assign({3, 1, 1, 2}, noise(6, random));
  std::vector<std::vector<float>> tails;
  network.backward(*backend, [&](std::size_t offset) {
    const std::vector<float> now = network.parameters().gradients.to_host();
    tails.emplace_back(now.begin() + static_cast<std::ptrdiff_t>(offset), now.end());
  });
  const std::vector<float> all = network.parameters().gradients.to_host();
  CHECK(tails.front().size() < all.size());
  CHECK(tails.back() == all);
  for (const auto& tail : tails) CHECK(std::equal(tail.rbegin(), tail.rend(), all.rbegin()));
}

TEST_CASE_METHOD(Fixture, "parameters refuse arrays of another network") {
  dense(network, "a", input({1, 1, 1, 4}), 5);
  network.parameters().initialise(1);
  std::vector<NamedArray> arrays = network.parameters().to_host();
  arrays[0].sizes = {4, 5};
  CHECK_THROWS_WITH(network.parameters().assign(arrays), ContainsSubstring("needs 5 x 4"));
  CHECK_THROWS_AS(network.parameters().assign({}), InputError);
}
