#include "sim/source/directivity.hpp"

#include <algorithm>
#include <functional>

namespace echofield::sim {
namespace {

Directivity tabulate(const std::function<BandValues(Vec3d)>& energies) {
  constexpr double kStep = kPi / (DirectivityView::kRings - 1);
  Directivity directivity;
  Bands loudest = 1e-30F;
  for (int ring = 0; ring < DirectivityView::kRings; ++ring) {
    for (int spoke = 0; spoke < DirectivityView::kSpokes; ++spoke) {
      const double radius = std::sin(ring * kStep);
      const BandValues values = energies({std::cos(ring * kStep), radius * std::cos(spoke * kStep),
                                          radius * std::sin(spoke * kStep)});
      Bands& amplitude = directivity.amplitudes.emplace_back(0);
      for (int band = 0; band < kBands; ++band)
        amplitude.set(band, static_cast<float>(std::sqrt(values[band])));
      loudest = max(loudest, amplitude);
    }
  }
  for (Bands& amplitude : directivity.amplitudes) amplitude /= loudest;
  return directivity;
}

}  // namespace

Directivity cardioid_family(double omni_share) {
  return tabulate([&](Vec3d direction) {
    BandValues energies;
    energies.fill(std::pow(omni_share + (1 - omni_share) * direction.x, 2));
    return energies;
  });
}

Directivity talker() {
  constexpr BandValues kQuieterBehindDb{2, 4, 5, 8, 13, 18, 23, 28};
  return tabulate([&](Vec3d direction) {
    // At the side, a third of that.
    const double share = std::pow(max(1 - direction.x, 0.0) / 2, 1.6);
    BandValues energies;
    for (int band = 0; band < kBands; ++band)
      energies[band] = std::pow(10, -kQuieterBehindDb[band] * share / 10);
    return energies;
  });
}

Directivity interpolate(const MeasuredDirectivity& measured) {
  // Shepard's (1968) weights, over the nearest few and falling to nothing at the next.
  constexpr std::size_t kNeighbours = 6;
  std::vector<std::pair<double, std::size_t>> nearest(measured.directions.size());
  return tabulate([&](Vec3d direction) {
    for (std::size_t i = 0; i < nearest.size(); ++i)
      nearest[i] = {norm(measured.directions[i] - direction) + 1e-9, i};
    const std::size_t count = min(kNeighbours, nearest.size());
    std::partial_sort(nearest.data(), nearest.data() + count, nearest.data() + nearest.size());
    const double reach = 1.01 * nearest[count - 1].first;
    BandValues energies{};
    double total = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const double weight = 1 / nearest[i].first - 1 / reach;
      total += weight;
      for (int band = 0; band < kBands; ++band)
        energies[band] += weight * measured.energies[nearest[i].second][band];
    }
    for (double& energy : energies) energy /= total;
    return energies;
  });
}

}  // namespace echofield::sim
