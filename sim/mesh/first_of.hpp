#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace echofield::sim {

/// Finds the first of several numbered things that are the same: a hash table of the numbers alone,
/// since a mesh has tens of millions.
class FirstOf {
 public:
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};
  struct Key {
    std::uint64_t a, b, c;
  };

  explicit FirstOf(std::size_t most) : numbers_(std::bit_ceil(most + most / 2 + 2), kNone) {}

  /// The place of the first number under this key for which `same` holds, or else a free one.
  template <class Same>
  std::uint32_t& place(Key key, const Same& same) {
    std::uint64_t at = key.a * 0x9e3779b97f4a7c15ULL + key.b * 0xbf58476d1ce4e5b9ULL +
                       key.c * 0x94d049bb133111ebULL;
    for (at = (at ^ (at >> 32)) * 0x9e3779b97f4a7c15ULL >> 32;; ++at) {
      std::uint32_t& number = numbers_[at & (numbers_.size() - 1)];
      if (number == kNone || same(number)) return number;
    }
  }

 private:
  std::vector<std::uint32_t> numbers_;
};

}  // namespace echofield::sim
