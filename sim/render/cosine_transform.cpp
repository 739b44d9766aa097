#include "sim/render/cosine_transform.hpp"

namespace echofield::sim {

std::vector<CosineEntry> cosine_table(int size) {
  const auto turn = [](double radians, double scale = 1) {
    return Twiddle{static_cast<float>(scale * std::cos(radians)),
                   static_cast<float>(-scale * std::sin(radians))};
  };
  std::vector<CosineEntry> table;
  for (int n = 0; n < size / 2; ++n) {
    std::int32_t reversed = 0;
    for (int bit = 1; bit < size / 2; bit *= 2) reversed = 2 * reversed + ((n & bit) != 0 ? 1 : 0);
    table.push_back({turn(kPi * (n + 0.25) / size, std::sqrt(2.0 / size)), turn(kPi * n / size),
                     turn(4 * kPi * n / size), reversed});
  }
  return table;
}

}  // namespace echofield::sim
