#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace echofield::learn {

/// Sums are in fp32 in all of them. tf32 is stored as fp32, and a back end may round the factors of
/// its products to 11 bits.
enum class Precision { fp32, tf32, bf16 };

/// What tensors hold in a training of that precision.
constexpr Precision stored_as(Precision precision) {
  return precision == Precision::tf32 ? Precision::fp32 : precision;
}

/// The upper half of a float's bits.
using Bf16 = std::uint16_t;

constexpr std::size_t value_bytes(Precision precision) {
  return precision == Precision::bf16 ? sizeof(Bf16) : sizeof(float);
}
constexpr std::string_view name_of(Precision precision) {
  if (precision == Precision::tf32) return "tf32";
  return precision == Precision::fp32 ? "fp32" : "bf16";
}
/// Throws InputError for any other name.
Precision precision_named(std::string_view name);

}  // namespace echofield::learn
