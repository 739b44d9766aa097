#pragma once

#include <string>

#include "sim/scene/scene.hpp"

namespace echofield::workflows {

/// The built-in material that the whole words of a surface's name point to. Null if they name none,
/// or if some are hard and others absorb.
const sim::Material* guess_material(const std::string& surface);

}  // namespace echofield::workflows
