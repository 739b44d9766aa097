#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace echofield::learn {

/// How values are stored. Arithmetic and sums are in fp32 either way.
enum class Precision { fp32, bf16 };

/// The upper half of a float's bits.
using Bf16 = std::uint16_t;

constexpr std::size_t value_bytes(Precision precision) {
  return precision == Precision::fp32 ? sizeof(float) : sizeof(Bf16);
}
constexpr std::string_view name_of(Precision precision) {
  return precision == Precision::fp32 ? "fp32" : "bf16";
}
/// Throws InputError for any other name.
Precision precision_named(std::string_view name);

}  // namespace echofield::learn
