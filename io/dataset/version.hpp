#pragma once

#include <string_view>

namespace echofield::io {

/// Such as "0.1.0". Files record it.
std::string_view program_version();

}  // namespace echofield::io
