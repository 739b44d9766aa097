#pragma once

#include <string>
#include <string_view>

#include "sim/core/error.hpp"

namespace echofield::io {

/// `place` is a file, or a place in one such as "job.toml:4".
[[noreturn]] inline void fail(const std::string& place, std::string_view cause) {
  throw InputError(place + ": " + std::string(cause));
}

/// Runs `work`, whose InputErrors give the cause alone, and puts the place before them.
template <class Work>
auto naming_place(const std::string& place, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    fail(place, error.what());
  }
}

}  // namespace echofield::io
