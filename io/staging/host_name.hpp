#pragma once

#include <unistd.h>

#include <array>

namespace echofield::io {

/// Padded with zeros, so that it can be stored, compared and hashed whole.
using HostName = std::array<char, 256>;

inline HostName host_name() {
  HostName name{};
  gethostname(name.data(), name.size() - 1);
  return name;
}

}  // namespace echofield::io
