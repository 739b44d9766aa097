#include "learn/heatmap/example.hpp"

#include <algorithm>
#include <numeric>

namespace echofield::learn {

bool Example::usable() const {
  return !references.empty() && !std::ranges::all_of(truth.pixels, is_undefined);
}

std::vector<std::size_t> draw_distinct(std::size_t count, std::size_t limit, Random& random) {
  std::vector<std::size_t> numbers(limit);
  std::iota(numbers.begin(), numbers.end(), 0);
  count = min(count, limit);
  for (std::size_t i = 0; i < count; ++i) {
    std::swap(numbers[i], numbers[i + random.below(static_cast<std::int64_t>(limit - i))]);
  }
  numbers.resize(count);
  return numbers;
}

}  // namespace echofield::learn
