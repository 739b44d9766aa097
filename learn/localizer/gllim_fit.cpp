#include <algorithm>
#include <numeric>

#include "learn/localizer/gllim.hpp"
#include "learn/localizer/matrix3.hpp"
#include "sim/core/random.hpp"

namespace echofield::learn {
namespace {

/// Keeps a covariance regular where a coordinate never varies, as distance does on one sphere.
constexpr double kRidge = 1e-6;
constexpr double kLeastVariance = 1e-8;
/// A smaller responsibility changes no sum.
constexpr double kNegligible = 1e-7;

Vec3d vector_of(const Coordinates& at) { return {at[0], at[1], at[2]}; }

/// Lloyd's k-means. A metre counts as 10°, as features change far less with distance.
std::vector<int> cluster(std::span<const Coordinates> positions, int count, Random random) {
  constexpr int kRounds = 10;
  std::vector<Vec3d> points, centres(count);
  for (const Coordinates& at : positions) points.push_back({at[0], at[1], 10 * at[2]});
  for (Vec3d& centre : centres) centre = points[random.below(std::ssize(points))];
  std::vector<int> members(points.size());
  for (int round = 0; round < kRounds; ++round) {
    std::vector<Vec3d> sums(count);
    std::vector<double> sizes(count);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto squared = [&](Vec3d centre) {
        return dot(centre - points[i], centre - points[i]);
      };
      members[i] =
          static_cast<int>(std::ranges::min_element(centres, {}, squared) - centres.begin());
      sums[members[i]] = sums[members[i]] + points[i];
      ++sizes[members[i]];
    }
    for (int k = 0; k < count; ++k) {
      if (sizes[k] > 0) centres[k] = sums[k] * (1 / sizes[k]);
    }
  }
  return members;
}

/// With v = (x, 1), each component's sums of v vᵀ and v yᵀ; and then the log-likelihood. All lie in
/// one array, for one allreduce.
class Statistics {
 public:
  Statistics(std::size_t components, std::size_t features)
      : values(components * kMapRows * (kMapRows + features) + 1), features_(features) {}

  void add(std::size_t component, double share, const Coordinates& position,
           const float* features) {
    const std::array v{position[0], position[1], position[2], 1.0};
    for (int i = 0; i < kMapRows; ++i) {
      double* sums = &values[start(component, i)];
      const double weight = share * v[i];
      for (int j = 0; j < kMapRows; ++j) sums[j] += weight * v[j];
      for (std::size_t d = 0; d < features_; ++d) sums[kMapRows + d] += weight * features[d];
    }
  }

  /// The M step. Takes each feature's sum of squares, and the number of examples.
  Gllim best_model(std::vector<double> residuals, double examples) const {
    Gllim model;
    for (std::size_t k = 0; start(k + 1, 0) < values.size(); ++k) {
      if (values[start(k, kCoordinates) + kCoordinates] < 1e-3) continue;
      add_component(k, examples, model, residuals);
    }
    for (const double residual : residuals)
      model.variances.push_back(
          static_cast<float>(std::max(residual / examples, 0.0) + kLeastVariance));
    return model;
  }

  std::vector<double> values;

 private:
  std::size_t start(std::size_t component, int row) const {
    return (component * kMapRows + row) * (kMapRows + features_);
  }

  void add_component(std::size_t k, double examples, Gllim& model,
                     std::span<double> residuals) const {
    const double size = values[start(k, kCoordinates) + kCoordinates];
    const auto mean = [&](int row, std::size_t column) {
      return values[start(k, row) + column] / size;
    };
    const auto with_x = [&](std::size_t column) {
      return Vec3d{mean(0, column), mean(1, column), mean(2, column)};
    };
    Gllim::Component component{size / examples, with_x(kCoordinates), {}};
    const auto covariance_with = [&](std::size_t column) {
      return with_x(column) - component.centre * mean(kCoordinates, column);
    };
    component.covariance = {covariance_with(0) + Vec3d{kRidge, 0, 0},
                            covariance_with(1) + Vec3d{0, kRidge, 0},
                            covariance_with(2) + Vec3d{0, 0, kRidge}};
    const matrix3::Matrix precision = matrix3::inverse(component.covariance);
    model.components.push_back(component);
    const std::size_t first = model.maps.size();
    model.maps.resize(first + kMapRows * features_);
    for (std::size_t d = 0; d < features_; ++d) {
      const Vec3d covariance = covariance_with(kMapRows + d);
      const Vec3d slope = matrix3::times(precision, covariance);
      const double middle = mean(kCoordinates, kMapRows + d);
      for (int row = 0; row < kMapRows; ++row) {
        model.maps[first + row * features_ + d] =
            static_cast<float>(row < kCoordinates ? slope[row] : middle);
      }
      residuals[d] -= size * (middle * middle + dot(slope, covariance));
    }
  }

  std::size_t features_;
};

/// The E step, on this rank's examples. Their projections are one matrix product.
Statistics expect(const Gllim& model, std::span<const Coordinates> positions,
                  std::span<const float> features, const DeviceArray<float>& on_device,
                  Backend& backend) {
  constexpr std::size_t kAtOnce = 4096;
  const std::size_t components = model.components.size(), count = model.variances.size();
  const GllimDensities densities(model);
  const DeviceArray<float> projectors("learn::projectors", densities.projectors());
  DeviceArray<float> product("learn::projections");
  Statistics statistics(components, count);
  std::vector<double> shares(components);
  for (std::size_t first = 0; first < positions.size(); first += kAtOnce) {
    const std::size_t rows = std::min(kAtOnce, positions.size() - first);
    product.resize(rows * components * kMapRows);
    backend.multiply({.rows = static_cast<int>(rows),
                      .columns = static_cast<int>(components * kMapRows),
                      .depth = static_cast<int>(count),
                      .b_transposed = true},
                     on_device.data() + first * count, projectors.data(), product.data());
    const std::vector<float> projections = product.to_host();
    for (std::size_t n = first; n < first + rows; ++n) {
      for (std::size_t k = 0; k < components; ++k) {
        shares[k] = densities.log_joint(k, vector_of(positions[n]),
                                        &projections[(n - first) * components * kMapRows]);
      }
      const double highest = std::ranges::max(shares);
      for (double& share : shares) share = std::exp(share - highest);
      const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
      statistics.values.back() += highest + std::log(total);
      for (std::size_t k = 0; k < components; ++k) {
        if (shares[k] > kNegligible)
          statistics.add(k, shares[k] / total, positions[n], &features[n * count]);
      }
    }
  }
  return statistics;
}

}  // namespace

GllimFit fit_gllim(std::span<const Coordinates> positions, std::size_t first,
                   std::span<const float> features, int feature_count, int components,
                   std::uint64_t seed, Backend& backend,
                   const std::function<void(std::span<double>)>& sum_over_ranks) {
  constexpr std::size_t kMostIterations = 100;
  constexpr double kLeastGain = 1e-3;  // of all that has been gained
  const auto examples = static_cast<double>(positions.size());
  const auto mine = positions.subspan(first, features.size() / feature_count);
  const DeviceArray<float> on_device("learn::features", features);

  const std::vector<int> members = cluster(positions, components, Random(seed));
  Statistics statistics(components, feature_count);
  std::vector<double> squares(feature_count);
  for (std::size_t n = 0; n < mine.size(); ++n) {
    const float* own = &features[n * feature_count];
    statistics.add(members[first + n], 1, mine[n], own);
    for (int d = 0; d < feature_count; ++d) squares[d] += static_cast<double>(own[d]) * own[d];
  }
  sum_over_ranks(squares);
  sum_over_ranks(statistics.values);

  GllimFit fit{statistics.best_model(squares, examples), {}};
  std::vector<double>& scores = fit.log_likelihoods;
  while (scores.size() < kMostIterations) {
    statistics = expect(fit.model, mine, features, on_device, backend);
    sum_over_ranks(statistics.values);
    double score = statistics.values.back() / examples - kCoordinates * std::log(2 * kPi) / 2;
    for (int d = 0; d < feature_count; ++d) {
      const double variance = fit.model.variances[d];
      score -= (squares[d] / examples / variance + std::log(2 * kPi * variance)) / 2;
    }
    const bool done =
        scores.size() >= 2 && score - scores.back() <= kLeastGain * (score - scores[0]);
    scores.push_back(score);
    fit.model = statistics.best_model(squares, examples);
    if (done) break;
  }
  return fit;
}

}  // namespace echofield::learn
