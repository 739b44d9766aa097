#pragma once

#include <cmath>
#include <cstdint>

#include "sim/core/portable.hpp"

namespace echofield {

/// MurmurHash3's finaliser. T is a 32-bit word or a pack of them.
template <class T>
ECHOFIELD_KERNEL T mixed(T x) {
  x = (x ^ (x >> 16)) * 0x85ebca6bU;
  x = (x ^ (x >> 13)) * 0xc2b2ae35U;
  return x ^ (x >> 16);
}

/// Counter-based random numbers: the n-th value is a hash of the key and n (SplitMix64; Steele, Lea
/// and Flood 2014), so it never depends on ranks, threads or the order of work.
class Random {
 public:
  ECHOFIELD_KERNEL explicit Random(std::uint64_t key) : counter_(key) {}

  /// An independent stream, named by a number: `Random(seed).stream(scene).stream(source)`.
  ECHOFIELD_KERNEL Random stream(std::uint64_t name) const {
    return Random(mix(mix(counter_) ^ (name * kStep + 0x632be59bd9b4e019ULL)));
  }
  ECHOFIELD_KERNEL std::uint64_t key() const { return counter_; }

  ECHOFIELD_KERNEL std::uint64_t bits() { return mix(counter_ += kStep); }
  /// In [0, 1).
  ECHOFIELD_KERNEL double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  ECHOFIELD_KERNEL double uniform(double low, double high) {
    return low + (high - low) * uniform();
  }
  ECHOFIELD_KERNEL bool chance(double probability) { return uniform() < probability; }
  /// In 0 .. count - 1.
  ECHOFIELD_KERNEL std::int64_t below(std::int64_t count) {
    return static_cast<std::int64_t>(uniform() * static_cast<double>(count));
  }
  ECHOFIELD_KERNEL double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * kPi * uniform());
  }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15ULL;
  static ECHOFIELD_KERNEL std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
    return z ^ (z >> 31);
  }
  std::uint64_t counter_;
};

}  // namespace echofield
