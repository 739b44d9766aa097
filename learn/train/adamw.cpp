#include "learn/train/adamw.hpp"

#include <cmath>

#include "learn/tensor/operations.hpp"

namespace echofield::learn {

AdamW::AdamW(Parameters& parameters, const AdamWOptions& options)
    : parameters_(parameters),
      options_(options),
      first_moments_("learn::first_moments", parameters.size()),
      second_moments_("learn::second_moments", parameters.size()) {}

void AdamW::step(double learning_rate, double gradient_scale) {
  ++steps_;
  const auto correction = [&](double beta) {
    return static_cast<float>(1 / (1 - std::pow(beta, static_cast<double>(steps_))));
  };
  for (const Parameter& parameter : parameters_.list()) {
    const double decay = parameter.decays ? options_.weight_decay : 0;
    const operations::AdamUpdate update{.gradient_scale = static_cast<float>(gradient_scale),
                                        .beta1 = static_cast<float>(options_.beta1),
                                        .beta2 = static_cast<float>(options_.beta2),
                                        .epsilon = static_cast<float>(options_.epsilon),
                                        .first_correction = correction(options_.beta1),
                                        .second_correction = correction(options_.beta2),
                                        .learning_rate = static_cast<float>(learning_rate),
                                        .kept = static_cast<float>(1 - learning_rate * decay)};
    const std::size_t at = parameter.offset;
    operations::adam(static_cast<std::int64_t>(parameter.count()), update,
                     parameters_.gradients.data() + at, first_moments_.data() + at,
                     second_moments_.data() + at, parameters_.values.data() + at);
  }
}

}  // namespace echofield::learn
