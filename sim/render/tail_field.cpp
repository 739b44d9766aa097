#include "sim/render/tail_field.hpp"

namespace echofield::sim {

std::vector<WaveDirections> wave_directions(int pairs) {
  std::vector<WaveDirections> waves;
  for (int pair = 0; pair < pairs; ++pair) {
    // Roberts's additive sequence, in four dimensions.
    const auto share = [&](double step) { return std::fmod(0.5 + pair * step, 1); };
    const auto axes = [&](double rise_step, double yaw_step) {
      return Orientation{360 * share(yaw_step), std::asin(2 * share(rise_step) - 1) * 180 / kPi}
          .axes();
    };
    const auto [forward, left, up] = axes(0.8566748838545029, 0.7338918566271260);
    waves.push_back({{forward.as<float>(), left.as<float>(), up.as<float>()},
                     axes(0.6287067210378087, 0.5385972572236101).forward.as<float>()});
  }
  return waves;
}

}  // namespace echofield::sim
