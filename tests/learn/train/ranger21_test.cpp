#include "learn/train/ranger21.hpp"

#include <numeric>

#include "tests/learn/support.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::learn;

namespace {

using Values = std::vector<double>;

double norm_of(std::span<const double> v) {
  return std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
}
double mean_of(std::span<const double> v) {
  return std::accumulate(v.begin(), v.end(), 0.0) / static_cast<double>(v.size());
}
void divide_by_deviation(Values& v) {
  Values centred = v;
  for (double& value : centred) value -= mean_of(v);
  const double deviation = norm_of(centred) / std::sqrt(static_cast<double>(v.size() - 1));
  for (double& value : v) value /= deviation + 1e-8;
}

/// The slow twin of one parameter.
struct Twin {
  std::size_t unit;
  Values values, slow = values, gradient{};
  Values variance = Values(values.size());
  std::array<Values, 2> momenta{variance, variance};

  void take(std::span<const float> raw, const Ranger21Options& o) {
    gradient.assign(raw.begin(), raw.end());
    for (std::size_t at = 0; at < values.size(); at += unit) {
      const auto part = std::span(gradient).subspan(at, unit);
      const double limit = o.clipping * std::max(norm_of({&values[at], unit}), o.clipping_floor);
      const double clip = std::min(1.0, limit / norm_of(part));
      const double centre = unit < values.size() ? mean_of(part) : 0;
      for (double& g : part) g = clip * (g - centre);
    }
    divide_by_deviation(gradient);
    for (std::size_t i = 0; i < values.size(); ++i) {
      variance[i] += (1 - o.beta2) * (gradient[i] * gradient[i] - variance[i]);
    }
    divide_by_deviation(gradient);
  }

  void move(int step, double rate, double typical, const Ranger21Options& o) {
    for (double& value : values) value *= 1 - o.weight_decay * rate / typical;
    for (std::size_t at = 0; at < values.size(); at += unit) {
      const double pull = 2 * o.norm_loss * (1 - 1 / norm_of({&values[at], unit}));
      for (double& value : std::span(values).subspan(at, unit)) value *= 1 - rate * pull;
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      double& momentum = momenta[step % 2][i];
      momentum += (1 - o.beta1 * o.beta1) * (gradient[i] - momentum);
      const double z = o.softplus_beta * std::sqrt(variance[i] / (1 - std::pow(o.beta2, step)));
      values[i] -= rate / (1 - std::pow(o.beta1, step)) *
                   (2 * momentum - momenta[1 - step % 2][i]) / std::hypot(1 + o.beta2, o.beta2) *
                   o.softplus_beta / std::log1p(std::exp(z));
      if (step % 5 == 0) slow[i] = values[i] = (values[i] + slow[i]) / 2;
    }
  }
};

}  // namespace

TEST_CASE("Ranger21 follows its formulas, and every parameter decays") {
  constexpr double kRate = 0.01;
  const Ranger21Options options{.weight_decay = 0.5, .norm_loss = 0.3};
  Parameters parameters;
  parameters.add({"wide", {3, 3, 3, 32}, 0.1F});
  parameters.add({"vector", {7}, 1});
  parameters.add({"odd", {4, 5}, 3});
  parameters.initialise(1);
  std::vector<Twin> twins;
  for (const NamedArray& a : parameters.to_host()) {
    twins.push_back({a.values.size() / (a.sizes.size() > 1 ? a.sizes[0] : 1),
                     {a.values.begin(), a.values.end()}});
  }

  Ranger21 optimiser(parameters, options);
  DeviceArray<float> squared_norm("test::squared_norm", 1);
  Random random(2);
  for (int step = 1; step <= 11; ++step) {
    std::vector<float> gradients = test::noise(std::int64_t(parameters.size()), random);
    for (float& g : gradients) g *= step % 3 == 0 ? 1e-4F : 0.03F;  // not clipped, and clipped
    parameters.gradients.assign(gradients);
    optimiser.advance(kRate);
    optimiser.apply(squared_norm.data());

    double variance = 0, squares = 0;
    for (std::size_t i = 0; i < twins.size(); ++i) {
      const Parameter& p = parameters.list()[i];
      const auto raw = std::span(gradients).subspan(p.offset, p.count());
      twins[i].take(raw, options);
      variance = std::accumulate(twins[i].variance.begin(), twins[i].variance.end(), variance);
      squares = std::inner_product(raw.begin(), raw.end(), raw.begin(), squares);
    }
    CHECK(squared_norm.to_host()[0] == Approx(squares));
    variance /= static_cast<double>(parameters.count()) * (1 - std::pow(options.beta2, step));
    for (std::size_t i = 0; i < twins.size(); ++i) {
      CAPTURE(step, i);
      twins[i].move(step, kRate, std::sqrt(variance), options);
      CHECK(test::largest_difference(parameters.to_host()[i].values, twins[i].values) < 1e-5);
    }
  }
}
