#include "learn/localizer/gllim.hpp"

#include <algorithm>
#include <numeric>

#include "learn/localizer/matrix3.hpp"

namespace echofield::learn {

using matrix3::determinant, matrix3::inverse, matrix3::times;

GllimDensities::GllimDensities(const Gllim& model) : projectors_(model.maps) {
  const std::size_t count = model.variances.size();
  for (std::size_t i = 0; i < projectors_.size(); ++i) projectors_[i] /= model.variances[i % count];
  for (const Gllim::Component& component : model.components) {
    const std::size_t first = terms_.size() * kMapRows;
    const auto product = [&](int a, int b) {
      const float* row = &projectors_[(first + a) * count];
      return std::inner_product(row, row + count, &model.maps[(first + b) * count], 0.0,
                                std::plus(), std::multiplies<double>());
    };
    const auto with_slopes = [&](int row) {
      return Vec3d{product(row, 0), product(row, 1), product(row, 2)};
    };
    Matrix precision = inverse(component.covariance);
    for (int i = 0; i < kCoordinates; ++i) precision[i] = precision[i] + with_slopes(i);
    terms_.push_back({component.centre, precision, with_slopes(kCoordinates),
                      std::log(component.weight) - std::log(determinant(component.covariance)) / 2 -
                          product(kCoordinates, kCoordinates) / 2});
  }
}

double GllimDensities::log_joint(std::size_t component, Vec3d position,
                                 const float* projections) const {
  const Terms& terms = terms_[component];
  const float* own = projections + component * kMapRows;
  const Vec3d offset = position - terms.centre;
  return terms.constant + own[kCoordinates] +
         dot(offset, Vec3d{own[0], own[1], own[2]} - terms.pull) -
         dot(offset, times(terms.precision, offset)) / 2;
}

Estimate GllimDensities::locate(std::span<const float> features) const {
  std::vector<float> projections;
  for (std::size_t first = 0; first < projectors_.size(); first += features.size()) {
    projections.push_back(static_cast<float>(
        std::transform_reduce(features.begin(), features.end(), &projectors_[first], 0.0)));
  }
  struct Posterior {
    Vec3d mean;
    Matrix covariance;
    double log_weight;
  };
  std::vector<Posterior> posteriors;
  double highest = -HUGE_VAL;
  for (const Terms& terms : terms_) {
    const float* own = &projections[posteriors.size() * kMapRows];
    const Matrix covariance = inverse(terms.precision);
    const Vec3d mean = terms.centre + times(covariance, Vec3d{own[0], own[1], own[2]} - terms.pull);
    const double log_weight = log_joint(posteriors.size(), mean, projections.data()) -
                              std::log(determinant(terms.precision)) / 2;
    posteriors.push_back({mean, covariance, log_weight});
    highest = std::max(highest, log_weight);
  }

  Estimate estimate;
  for (int i = 0; i < kCoordinates; ++i) {
    double total = 0, sum = 0, squares = 0;
    for (const auto& [mean, covariance, log_weight] : posteriors) {
      const double weight = std::exp(log_weight - highest);
      total += weight;
      sum += weight * mean[i];
      squares += weight * (mean[i] * mean[i] + covariance[i][i]);
    }
    estimate.position[i] = sum /= total;
    estimate.spread[i] = std::sqrt(2 / kPi * std::max(squares / total - sum * sum, 0.0));
  }
  return estimate;
}

}  // namespace echofield::learn
