#pragma once

#include <span>
#include <vector>

#include "sim/geometry/geometry.hpp"
#include "sim/geometry/panels_view.hpp"

namespace echofield::sim {

struct Panels {
  std::vector<PanelFrame> frames;
  std::vector<Panel> panels;

  PanelsView view() const {
    return {frames.data(), panels.data(), static_cast<int>(frames.size())};
  }
};

/// Joins triangles of one kind into parallelograms. Empty if the mesh's tree would be faster.
Panels make_panels(const Geometry& geometry, std::span<const std::int64_t> kinds);

}  // namespace echofield::sim
