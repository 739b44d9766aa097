#include "learn/train/trainer.hpp"

#include "learn/layers/layers.hpp"
#include "learn/tensor/operations.hpp"
#include "tests/learn/support.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::learn;
using test::largest_difference;

namespace {

constexpr int kBatch = 16;

/// Fits y = |a| + 2 b.
class Regression final : public Task {
 public:
  Regression() {
    dense(network, "out", activation(network, dense(network, "hidden", input_, 16)), 1);
    network.parameters().initialise(1);
  }

  void load(std::int64_t step, Slots slots) override {
    std::vector<float> inputs, targets;
    for (int slot = slots.first; slot < slots.first + slots.count; ++slot) {
      Random random = Random(step).stream(slot);
      const std::vector<float> x = test::noise(2, random);
      inputs.insert(inputs.end(), x.begin(), x.end());
      targets.push_back(step == spoilt_step ? NAN : std::abs(x[0]) + 2 * x[1]);
    }
    network.value(input_).assign({slots.count, 1, 1, 2}, inputs);
    targets_.assign(targets);
    weights_.assign(std::vector<float>(slots.count, 1.0F / kBatch));
  }

  void loss(const Tensor& output, Tensor& gradient, float* share) override {
    operations::weighted_l1(output.shape().size(), output.data(), targets_.data(), weights_.data(),
                            scratch_, gradient.data(), share);
  }

  Network network;
  std::int64_t spoilt_step = -1;

 private:
  Node input_ = network.add_input(2);
  DeviceArray<float> targets_{"targets"}, weights_{"weights"};
  Tensor scratch_;
};

TrainingOptions options_for(std::int64_t steps) {
  TrainingOptions options;
  options.steps = steps;
  options.learning_rate = 0.03;
  options.bucket_floats = 20;
  return options;
}

/// Keeps what each sum would have started from.
struct Recorder final : Allreduce {
  std::vector<std::vector<float>> messages;
  int waits = 0;
  std::exception_ptr error;

  std::string_view name() const override { return "recorder"; }
  void start(DeviceArray<float>& values, std::size_t first, std::size_t count) override {
    values.download(messages.emplace_back(count), first);
  }
  void finish() override {}
  void wait() override { ++waits; }
  void abandon(const std::exception_ptr& thrown) override { error = thrown; }
};

/// What one rank hands to the allreduce in a single step.
std::vector<std::vector<float>> messages_of(int rank, int ranks) {
  Recorder recorder;
  Regression task;
  train(task.network, *default_backend(), task, Slots::of_rank(kBatch, rank, ranks), recorder,
        options_for(1), {});
  return recorder.messages;
}

}  // namespace

TEST_CASE("AdamW follows its published rule, clips, and spares biases from decay") {
  constexpr double kMaxNorm = 5.5;  // about half of the steps are clipped
  DeviceArray<float> squared_norm("norm", 1);
  Parameters parameters;
  parameters.add({"weight", {3}, 1, true});
  parameters.add({"bias", {2}, 1, false});
  parameters.initialise(1);
  const std::vector<float> start = parameters.values.to_host();
  std::vector<double> x(start.begin(), start.end()), m(x.size()), v(x.size());
  AdamW optimiser(parameters, {0.9, 0.999, 1e-8, 0.1, kMaxNorm});
  Random random(2);
  for (int t = 1; t <= 10; ++t) {
    const std::vector<float> gradients = test::noise(std::ssize(x), random);
    parameters.gradients.assign(gradients);
    optimiser.advance(0.05);
    optimiser.apply(squared_norm.data());
    double squares = 0;
    for (const float gradient : gradients) squares += gradient * gradient;
    CHECK(squared_norm.to_host()[0] == Approx(squares));
    for (const Parameter& p : parameters.list()) {
      for (std::size_t i = p.offset; i < p.offset + p.count(); ++i) {
        const double g = std::min(1.0, kMaxNorm / std::sqrt(squares)) * gradients[i];
        m[i] = 0.9 * m[i] + 0.1 * g;
        v[i] = 0.999 * v[i] + 0.001 * g * g;
        const double step =
            m[i] / (1 - std::pow(0.9, t)) / (std::sqrt(v[i] / (1 - std::pow(0.999, t))) + 1e-8);
        x[i] -= 0.05 * (step + (p.decays ? 0.1 * x[i] : 0));
      }
    }
  }
  CHECK(largest_difference(parameters.values.to_host(), x) < 1e-5);
}

TEST_CASE("training fits a function that no line does") {
  Regression task;
  HostAllreduce alone;
  double last = 0;
  train(task.network, *default_backend(), task, {0, kBatch}, alone, options_for(600),
        [&](std::int64_t, double loss) {
          last = loss;
          return true;
        });
  CHECK(last < 0.1);  // the best line leaves 0.47
}

TEST_CASE("the ranks' messages add up to one rank's, even if some have no slots") {
  const int ranks = GENERATE(2, 3, kBatch + 3);
  const auto whole = messages_of(0, 1);
  REQUIRE(whole.size() > 2);  // several buckets, and the loss
  auto sums = messages_of(0, ranks);
  for (int rank = 1; rank < ranks; ++rank) {
    const auto messages = messages_of(rank, ranks);
    REQUIRE(messages.size() == sums.size());
    for (std::size_t i = 0; i < sums.size(); ++i) {
      REQUIRE(messages[i].size() == sums[i].size());
      std::ranges::transform(sums[i], messages[i], sums[i].begin(), std::plus<>());
    }
  }
  std::size_t sent = 0;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    CHECK(largest_difference(sums[i], whole[i]) < 1e-5);
    sent += whole[i].size();
  }
  CHECK(sent == Regression().network.parameters().size() + 1);
}

TEST_CASE("a loss that is not finite stops training at that step") {
  Regression task;
  task.spoilt_step = 4;
  Recorder alone;
  CHECK_THROWS_WITH(
      train(task.network, *default_backend(), task, {0, kBatch}, alone, options_for(10), {}),
      ContainsSubstring("step 5 of 10: the loss is not finite"));
  CHECK(alone.waits == 5);
  CHECK_FALSE(alone.error);  // every rank stops here by itself
}

TEST_CASE("the allreduce is told of an error that other ranks cannot know of") {
  Regression task;
  Recorder recorder;
  CHECK_THROWS_WITH(
      train(task.network, *default_backend(), task, {0, kBatch}, recorder, options_for(10),
            [](std::int64_t, double) -> bool { throw std::runtime_error("mine"); }),
      "mine");
  REQUIRE(recorder.error);
  CHECK_THROWS_WITH(std::rethrow_exception(recorder.error), "mine");
}

TEST_CASE("the host sums what was started, and nothing else, in one message") {
  int messages = 0;
  HostAllreduce doubler([&](std::span<float> values) {
    ++messages;
    for (float& value : values) value *= 2;
  });
  DeviceArray<float> a("a", std::vector<float>{1, 2, 3, 4, 5, 6}), b("b", std::vector<float>{7, 8});
  doubler.start(b, 0, 1);
  doubler.start(a, 4, 2);
  doubler.start(a, 3, 1);
  doubler.start(a, 0, 2);
  doubler.finish();
  doubler.finish();
  CHECK(messages == 1);
  CHECK(a.to_host() == std::vector<float>{2, 4, 3, 8, 10, 12});
  CHECK(b.to_host() == std::vector<float>{14, 8});
}

TEST_CASE("the learning rate rises to its peak, and falls without reaching zero") {
  const TrainingOptions options = options_for(GENERATE(1, 2, 100, 1000));
  std::vector<double> rates(options.steps);
  for (int step = 0; step < options.steps; ++step) rates[step] = options.learning_rate_at(step);
  CHECK(std::ranges::max(rates) == Approx(options.learning_rate));
  CHECK(std::ranges::min(rates) > 0);
  CHECK(rates.back() < 1.1 * options.learning_rate / static_cast<double>(options.steps));
}
