#pragma once

#include <string>

#include "io/dataset/dataset.hpp"

namespace echofield::workflows {

/// What a dataset holds, and the spread of its parameters, as lines of text.
std::string describe(const io::Dataset& dataset);

}  // namespace echofield::workflows
