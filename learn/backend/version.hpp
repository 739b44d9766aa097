#pragma once

#include <string>

namespace echofield::learn {

/// Of the library that convolves, such as "oneDNN 2.6". Another one rounds differently.
std::string backend_version();

}  // namespace echofield::learn
