#pragma once

#include <bit>
#include <cstring>

namespace echofield::io {

/// The number that starts at these bytes, which need not be aligned.
template <class Number, class Result = Number>
Result little_endian(const char* bytes) {
  static_assert(std::endian::native == std::endian::little);
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return static_cast<Result>(number);
}

}  // namespace echofield::io
