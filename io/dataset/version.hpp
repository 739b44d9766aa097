#pragma once

#include <string_view>

namespace echofield::io {

/// Such as "0.1.0". Files record it.
std::string_view program_version();

/// Where this program's kernels run: "cpu", "cuda" or, in tests, "emulated". Datasets record it.
std::string_view program_device();

}  // namespace echofield::io
