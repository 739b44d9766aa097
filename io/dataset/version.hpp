#pragma once

#include <string>
#include <string_view>

namespace echofield::io {

/// Such as "0.1.0". Files record it.
std::string_view program_version();

/// Where this program's kernels run: "cpu", "cuda" or, in tests, "emulated". Datasets record it.
std::string_view program_device();

/// All else that decides a simulation's bits: "2, 16 lanes, fused". Datasets record it.
std::string program_solver();

/// Advice for going on with work that another solver began, which `maker` names at its end.
std::string how_to_get_solver(std::string_view maker);

}  // namespace echofield::io
