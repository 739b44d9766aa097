#pragma once

/// Ray queries for a mesh so small that it is fastest to try all of it, on a ray in every lane.

#include "sim/geometry/bvh_view.hpp"

namespace echofield::sim {

/// A parallelogram or a triangle, in the coordinates of its frame. Scaled and shifted, u and v each
/// run from -2 to 2 across it.
struct Panel {
  float height_m;
  float u_scale, u_shift, v_scale, v_shift;
  std::int32_t triangle;  ///< one of those that it is made of
};

/// The axes of parallel panels whose sides are parallel too. Most buildings have three frames.
struct PanelFrame {
  Vec3f normal, u, v;
  std::int32_t end;  ///< of its panels, which follow those of the frame before
  /// 0 for parallelograms. Otherwise it has one triangle, in which u + v + this is below 2.
  float diagonal;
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
    // Distances are taken in a unit so large that they stay below 2. The highest bit of a float's
    // exponent says whether it is 2 or more. With that bit from u and v, the least distance as an
    // unsigned integer is thus that of the nearest panel that is hit; a negative one is huge.
    constexpr float kUnitM = 0x1p40F;
    constexpr std::uint32_t kBeyondTwo = 0x40000000;
    const Pack3<kLanes> way = direction * kUnitM;
    Words nearest = kBeyondTwo;
    Ints triangle = -1;
    const Panel* panel = panels;
    for (const PanelFrame* frame = frames; frame < frames + frame_count; ++frame) {
      const Lanes per_m = 1.0F / way.dot(frame->normal);
      const Lanes to_base = origin.dot(frame->normal) * -per_m;
      const Lanes u0 = origin.dot(frame->u), du = way.dot(frame->u);
      const Lanes v0 = origin.dot(frame->v), dv = way.dot(frame->v);
      const auto try_panel = [&](bool is_triangle) {
        const auto bits = [](Lanes x) { return x.bits_as<std::uint32_t>(); };
        const Lanes t = fma(per_m, panel->height_m, to_base);
        const Lanes u = fma(fma(t, du, u0), panel->u_scale, panel->u_shift);
        const Lanes v = fma(fma(t, dv, v0), panel->v_scale, panel->v_shift);
        Words outside = bits(u) | bits(v);
        if (is_triangle) outside |= bits(max(u + v + frame->diagonal, Lanes(0)));
        const Words distance = bits(t) | (outside & kBeyondTwo);
        triangle = select(distance < nearest, Ints(panel->triangle), triangle);
        nearest = min(distance, nearest);
        ++panel;
      };
      if (frame->diagonal != 0) try_panel(true);
      for (const Panel* end = panels + frame->end; panel < end;) try_panel(false);
    }
    return {nearest.bits_as<float>() * kUnitM, triangle};
  }
};

}  // namespace echofield::sim
