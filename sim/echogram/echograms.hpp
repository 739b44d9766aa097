#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/scene/settings.hpp"

namespace echofield::sim {

/// Quantised echograms, end to end. Each is self-contained, and a multiple of four bytes long.
struct Echograms {
  std::vector<std::uint8_t> bytes;
  std::vector<std::uint64_t> offsets{0};  ///< one more than there are echograms

  std::size_t size() const { return offsets.size() - 1; }
  std::span<const std::uint8_t> operator[](std::size_t row) const {
    return {bytes.data() + offsets[row], offsets[row + 1] - offsets[row]};
  }
  void push_back(std::span<const std::uint8_t> echogram) {
    bytes.insert(bytes.end(), echogram.begin(), echogram.end());
    offsets.push_back(bytes.size());
  }
};

/// Whether bytes from a file are a whole echogram. Everything else assumes that they are.
bool is_valid_echogram(std::span<const std::uint8_t> echogram);

/// The samples that `echogram` renders to: `response.seconds`, or else as many as its decay needs.
std::int64_t response_length(std::span<const std::uint8_t> echogram, const Response& response);

}  // namespace echofield::sim
