#include "learn/heatmap/example.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace echofield::learn {

bool Example::usable() const {
  return !references.empty() && std::ranges::any_of(truth.pixels, [](const Figures& figures) {
    return std::ranges::any_of(figures, [](float value) { return !std::isnan(value); });
  });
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

std::vector<Reference> draw_references(std::span<const Reference> references, std::size_t count,
                                       Random& random) {
  std::vector<Reference> drawn;
  for (const std::size_t i : draw_distinct(count, references.size(), random)) {
    drawn.push_back(references[i]);
  }
  return drawn;
}

}  // namespace echofield::learn
