#pragma once

#include <vector>

#include "sim/geometry/spaces.hpp"
#include "sim/scene/scene.hpp"
#include "sim/scene/settings.hpp"

namespace echofield::sim {

/// What a mesh's air comes to.
struct Survey {
  struct Space {
    double volume_m3 = 0;
    /// Well clear of surfaces, at about ear height above its widest floor; in whole centimetres.
    Vec3d spot;
    std::vector<double> areas_m2{};  ///< by surface: what faces it
    double leaks_m2 = 0;
    /// The open air. Its volume and leaks are those of its part within `Spaces::bounds`.
    bool outdoors = false;
  };
  struct Leak {
    Vec3d position;
    double area_m2;
    bool in_largest;  ///< of the spaces
  };

  std::vector<Space> spaces;  ///< the largest first
  std::vector<Leak> leaks;    ///< the largest space's first, by size

  /// All the spaces together.
  Space whole() const;
};

/// By a few hundred thousand samples: volumes and areas are good to about 0.2%.
Survey survey(const Mesh& mesh, const Geometry& geometry, const Spaces& spaces);

/// Both assume one diffuse field, and count leaks as open windows.
struct ReverberationTimes {
  BandValues sabine_s, eyring_s;
};
ReverberationTimes diffuse_times(const Survey::Space& space, const std::vector<Material>& materials,
                                 const Air& air);

}  // namespace echofield::sim
