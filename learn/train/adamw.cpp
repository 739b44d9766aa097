#include "learn/train/adamw.hpp"

#include <algorithm>

namespace echofield::learn {

AdamW::AdamW(Parameters& parameters, const AdamWOptions& options)
    : parameters_(parameters),
      options_(options),
      first_moments_("learn::first_moments", parameters.size()),
      second_moments_("learn::second_moments", parameters.size()) {
  using operations::ValueKind;
  std::vector<ValueKind> kinds(parameters.size(), ValueKind::padding);
  for (const Parameter& p : parameters.list()) {
    std::fill_n(&kinds[p.offset], p.count(), p.decays ? ValueKind::decaying : ValueKind::no_decay);
  }
  kinds_.assign(kinds);
}

void AdamW::advance(double learning_rate) {
  ++steps;
  const operations::AdamUpdate update{
      .max_norm = static_cast<float>(options_.max_gradient_norm),
      .beta1 = static_cast<float>(options_.beta1),
      .beta2 = static_cast<float>(options_.beta2),
      .epsilon = static_cast<float>(options_.epsilon),
      .first_correction = static_cast<float>(correction(options_.beta1)),
      .second_correction = static_cast<float>(correction(options_.beta2)),
      .learning_rate = static_cast<float>(learning_rate),
      .kept = static_cast<float>(1 - learning_rate * options_.weight_decay)};
  update_.upload({&update, 1});
}

void AdamW::apply(float* squared_norm) {
  const auto count = static_cast<std::int64_t>(parameters_.size());
  operations::sum_of_squares(count, parameters_.gradients.data(), scratch_, squared_norm);
  operations::adam(count, update_.data(), squared_norm, kinds_.data(), parameters_.gradients.data(),
                   first_moments_.data(), second_moments_.data(), parameters_.values.data());
}

}  // namespace echofield::learn
