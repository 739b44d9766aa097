#pragma once

#include "io/pictures/plan_pictures.hpp"

namespace echofield::workflows {

/// Pixels that a wall cuts are divided, so that colours end at the walls and do not cross them.
io::PlanDrawing drawing_of(const learn::FloorMap& map, const sim::Mesh& mesh);

}  // namespace echofield::workflows
