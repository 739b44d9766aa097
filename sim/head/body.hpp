#pragma once

#include <optional>

#include "sim/head/hrtf.hpp"
#include "sim/head/sphere_mesh.hpp"

namespace echofield::sim {

/// Finds which of an Hrtf's responses to mix for a direction.
struct BodyView {
  SphereMeshView mesh;
  const Vec3f* axes;  ///< null unless it is a sphere
  int ears;

  /// Its corners number responses, and not directions.
  ECHOFIELD_KERNEL Blend blend(Vec3f direction, int ear) const {
    if (axes == nullptr) {
      Blend found = mesh.blend(direction);
      for (std::int32_t& corner : found.corners) corner = corner * ears + ear;
      return found;
    }
    const float angle = atan2f(norm(cross(direction, axes[ear])), dot(direction, axes[ear]));
    const float place = angle * static_cast<float>((kSphereAngles - 1) / kPi);
    const int below = min(static_cast<int>(place), kSphereAngles - 2);
    const float share = place - static_cast<float>(below);
    return {{below, below + 1, below}, {1 - share, share, 0}};
  }
};

/// The same on the host. The Hrtf must outlive it.
struct Body {
  const Hrtf& hrtf;
  std::optional<SphereMesh> mesh;

  explicit Body(const Hrtf& given) : hrtf(given) {
    if (hrtf.axes.empty()) mesh.emplace(hrtf.directions);
  }
  BodyView view() const {
    return mesh ? BodyView{mesh->view(), nullptr, hrtf.ears}
                : BodyView{{}, hrtf.axes.data(), hrtf.ears};
  }
};

}  // namespace echofield::sim
