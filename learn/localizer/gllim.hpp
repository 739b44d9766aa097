#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "learn/backend/backend.hpp"
#include "learn/localizer/estimate.hpp"

/// Gaussian locally linear mapping (Deleforge, Forbes and Horaud 2015). A position x comes from a
/// mixture of Gaussians, and within each component the features are linear in x, plus noise with
/// one diagonal covariance for all. Bayes's rule then leads back from features to x.
namespace echofield::learn {

/// A map's rows: the features' slope along each coordinate, and their value at the centre.
inline constexpr int kMapRows = kCoordinates + 1;

struct Gllim {
  struct Component {
    double weight = 0;
    Vec3d centre;
    std::array<Vec3d, kCoordinates> covariance;
  };
  std::vector<Component> components;
  std::vector<float> maps;       ///< components × kMapRows × features
  std::vector<float> variances;  ///< by feature
};

/// What a Gllim's densities need, worked out once.
class GllimDensities {
 public:
  explicit GllimDensities(const Gllim& model);

  /// The posterior mean. Its spread is the mean absolute error of a normal posterior.
  Estimate locate(std::span<const float> features) const;

  /// The maps over the variances. Their products with some features are those features'
  /// projections.
  const std::vector<float>& projectors() const { return projectors_; }
  /// The logarithm of p(component, position, features), less a term in the features alone.
  double log_joint(std::size_t component, Vec3d position, const float* projections) const;

 private:
  using Matrix = std::array<Vec3d, kCoordinates>;
  struct Terms {
    Vec3d centre;
    Matrix precision;  ///< of x, given the component and the features
    Vec3d pull;        ///< of the centre's features on the slopes
    double constant;
  };

  std::vector<Terms> terms_;
  std::vector<float> projectors_;
};

struct GllimFit {
  Gllim model;
  std::vector<double> log_likelihoods;  ///< for each example, at each iteration
};

/// Expectation-maximisation over all ranks. Each has every position, and the features of those from
/// `first` on. It starts from k-means on the positions, and drops components that become empty.
GllimFit fit_gllim(std::span<const Coordinates> positions, std::size_t first,
                   std::span<const float> features, int feature_count, int components,
                   std::uint64_t seed, Backend& backend,
                   const std::function<void(std::span<double>)>& sum_over_ranks);

}  // namespace echofield::learn
