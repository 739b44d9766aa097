#pragma once

/// Ray queries for a mesh so small that it is fastest to try all of it, on a ray in every lane.

#include "sim/core/choice.hpp"
#include "sim/geometry/bvh_view.hpp"

namespace echofield::sim {

/// A parallelogram or a triangle, in the coordinates of its frame.
struct Panel {
  float height_m;
  float least_u, most_u, least_v, most_v;
  std::int32_t triangle;  ///< one of those that it is made of
};

/// The axes of parallel panels whose sides are parallel too. Most buildings have three frames.
struct PanelFrame {
  Vec3f normal, u, v;
  std::int32_t end;  ///< of its panels, which follow those of the frame before
  bool is_triangle;  ///< it has one panel then, cut along a diagonal
};

/// What kLanes rays have hit.
struct Hits {
  Lanes distance_m;
  Ints triangle;  ///< -1 if nothing
};

struct PanelsView {
  const PanelFrame* frames;
  const Panel* panels;
  int frame_count;

  ECHOFIELD_KERNEL Hits nearest(const Pack3<kLanes>& origin, const Pack3<kLanes>& direction) const {
    // As unsigned integers, distances keep their order, and negative ones and NaN lie beyond all.
    Words nearest = Lanes(kFar).bits_as<std::uint32_t>();
    Ints triangle = -1;
    const Panel* panel = panels;
    for (const PanelFrame* frame = frames; frame < frames + frame_count; ++frame) {
      const Lanes per_m = 1.0F / direction.dot(frame->normal);
      const Lanes to_base_m = origin.dot(frame->normal) * -per_m;
      const Lanes u0 = origin.dot(frame->u), du = direction.dot(frame->u);
      const Lanes v0 = origin.dot(frame->v), dv = direction.dot(frame->v);
      const auto try_panel = [&](auto is_triangle) {
        const Lanes t = fma(per_m, panel->height_m, to_base_m);
        const Lanes u = fma(t, du, u0), v = fma(t, dv, v0);
        Choice inside = Choice().at_most(panel->least_u, u).at_most(panel->least_v, v);
        inside = is_triangle ? inside.at_most(u + v, panel->most_u + panel->least_v)
                             : inside.at_most(u, panel->most_u).at_most(v, panel->most_v);
        const Words distance = t.bits_as<std::uint32_t>();
        triangle = inside.below(distance, nearest).pick(panel->triangle, triangle);
        nearest = inside.lower(distance, nearest);
        ++panel;
      };
      if (frame->is_triangle) try_panel(std::true_type());
      while (panel < panels + frame->end) try_panel(std::false_type());
    }
    return {nearest.bits_as<float>(), triangle};
  }
};

}  // namespace echofield::sim
