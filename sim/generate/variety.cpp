#include "sim/generate/variety.hpp"

namespace echofield::sim {

Style draw_style(const ApartmentSettings& settings, Random random) {
  Style style{settings};
  if (!random.chance(settings.variety)) return style;
  style.varied = true;
  ApartmentSettings& own = style.settings;
  const Grid& grid = own.receivers;

  // Narrow rooms beside long ones make corridors.
  const double side_m = max(random.uniform(1.3, 3.5), 2 * grid.margin_m + grid.spacing_m + 0.01);
  own.room_size_m = {side_m, max(side_m, min(side_m + random.uniform(1, 4), 9.5))};
  const double height_m = max(random.uniform(2.2, 3.4),
                              max(grid.height_m + grid.margin_m, own.source_height_m.high) + 0.01);
  own.height_m = {height_m, height_m + (random.chance(0.5) ? 0 : random.uniform(0, 2))};
  own.wall_thickness_m = 0.02 * std::pow(20, random.uniform());
  own.min_door_width_m = random.uniform(0.6, 1);
  own.door_height_m = random.chance(0.3) ? own.height_m.high : random.uniform(1.9, 2.3);
  own.narrow_doors = random.chance(0.5);
  const double scattering = 0.05 * std::pow(14, random.uniform());
  own.scattering = {scattering, scattering + random.uniform(0, 0.3)};

  if (random.chance(0.1)) {
    style.outline = Outline::one_room;
    own.room_size_m.high = max(own.room_size_m.high, 9.5);
  } else if (random.chance(0.4)) {
    style.outline = Outline::without_a_corner;
  }
  style.skewed = random.chance(0.4);
  return style;
}

void vary_materials(std::vector<Material>& materials, Random random) {
  constexpr std::size_t kSurfaces = 3;
  const bool moderate = random.chance(0.5);
  const bool flat_scattering = random.chance(0.4);
  for (Material& material : materials) {
    // Furniture and windows pull a real surface's mean away from any table's extremes.
    const double mixed = moderate ? random.uniform(0.2, 0.8) : random.uniform(0, 0.2);
    const double other = 0.04 * std::pow(8, random.uniform());
    const double tilt = random.uniform(-0.25, 0.35);
    for (int band = 0; band < kBands; ++band) {
      const double octaves = min(band, kReportedBands - 1) - 2.5;
      const double added = min(other * std::exp(tilt * octaves), 0.95);
      material.absorption[band] += mixed * (added - material.absorption[band]);
    }
    if (flat_scattering) material.scattering.fill(double{material.scattering[3]});
    material.name += " (varied)";
  }
  if (!random.chance(0.3)) return;
  for (std::size_t i = kSurfaces; i < materials.size(); ++i)
    materials[i] = materials[i % kSurfaces];
}

void skew(Scene& scene, Random random) {
  // A projective map, which keeps lines straight and so the mesh closed.
  const Bounds bounds = scene.mesh.bounds();
  const double reach_m = norm(bounds.size()) / 2;
  const double strength = random.chance(0.4) ? 0 : 1;
  const double shear = strength * random.uniform(-0.25, 0.25);
  const double taper_x = strength * random.uniform(-0.12, 0.12) / reach_m;
  const double taper_y = strength * random.uniform(-0.12, 0.12) / reach_m;
  const double angle = random.uniform(0, 2 * kPi);
  for (auto* points : {&scene.mesh.vertices, &scene.sources, &scene.receivers}) {
    for (Vec3d& point : *points) {
      const Vec3d p = point - bounds.centre();
      const double scale = 1 / (1 + taper_x * p.x + taper_y * p.y);
      const double x = (p.x + shear * p.y) * scale, y = p.y * scale;
      point.x = bounds.centre().x + x * std::cos(angle) - y * std::sin(angle);
      point.y = bounds.centre().y + x * std::sin(angle) + y * std::cos(angle);
    }
  }
}

}  // namespace echofield::sim
