#include "sim/generate/boxes.hpp"

#include <algorithm>
#include <array>

#include "sim/core/error.hpp"
#include "sim/core/random.hpp"
#include "sim/scene/builtin_materials.hpp"

namespace echofield::sim {
namespace {

constexpr double kHeadHeightM = 1.7;
/// From every surface.
constexpr double kMarginM = 0.2;
constexpr int kRooms = 16, kPlaces = 9;

// The paper gives neither these figures nor the receivers' in full. They are from its authors'
// generation files.
constexpr BandValues kScattering{.0109, .0075, .0511, .0668, .1472, .2878, .2878, .2878};
constexpr std::array kFloors{"carpet_thin", "linoleum_on_concrete"};
constexpr std::array kVastWalls{"hard_surface", "perforated_gypsum_board",
                                "panel_fabric_covered_8pcf", "plywood_thin"};
constexpr const char* kVastCeiling = "ceiling_perforated_gypsum_board";

struct Box {
  Vec3d size_m;
  std::array<Material, 6> materials;  ///< floor, ceiling, then the walls

  bool holds(Vec3d point) const {
    const Vec3d rest = size_m - point;
    return min(min(min(point.x, point.y), point.z), min(min(rest.x, rest.y), rest.z)) >= kMarginM;
  }
  Vec3d draw_point(Random& random) const {
    return {random.uniform(kMarginM, size_m.x - kMarginM),
            random.uniform(kMarginM, size_m.y - kMarginM),
            random.uniform(kMarginM, size_m.z - kMarginM)};
  }
  Vec3d draw_point(double height_m, Random& random) const {
    const Vec3d point = draw_point(random);
    return {point.x, point.y, height_m};
  }

  Scene scene(std::vector<Vec3d> sources, Vec3d head, Orientation orientation = {}) const {
    Mesh mesh = shoebox_mesh(size_m);
    mesh.surfaces = {"floor", "ceiling", "right", "front", "left", "back"};  // as seen facing +x
    for (std::uint32_t i = 0; i < mesh.triangles.size(); ++i) mesh.triangles[i].surface = i / 2;
    return {std::move(mesh),
            {materials.begin(), materials.end()},
            std::move(sources),
            {head},
            {orientation}};
  }
};

Material vast_material(const char* name) {
  return {name, builtin_material(name)->absorption, kScattering};
}

Box anechoic(Vec3d size_m) {
  Box box{size_m, {}};
  for (Material& material : box.materials) {
    material.name = "anechoic";
    material.absorption.fill(1);
  }
  return box;
}

/// Takes 1 to kRooms.
Box table_room(std::int64_t number) {
  const std::int64_t index = number - 1;
  Box box{index < kRooms / 2 ? Vec3d{9, 6, 3.5} : Vec3d{3.5, 5, 2.5}, {}};
  box.materials.fill(vast_material(kVastWalls[index % 4]));
  box.materials[0] = vast_material(kFloors[index / 4 % 2]);
  box.materials[1] = vast_material(kVastCeiling);
  return box;
}

/// Round the walls from the origin, and then near the middle.
Vec3d table_receiver(const Box& box, std::int64_t place) {
  constexpr std::array kColumns{0, 1, 2, 2, 2, 1, 0, 0, 1}, kRows{0, 0, 0, 1, 2, 2, 2, 1, 1};
  const bool large = box.size_m.x > 5;
  const std::array xs{0.5, large ? 3.5 : 1.75, box.size_m.x - 0.5};
  const std::array ys{0.5, large ? 3.0 : 2.0, box.size_m.y - 0.5};
  return {xs[kColumns[place]], ys[kRows[place]], kHeadHeightM};
}

/// Rings 9° apart, with points about 9° apart on each.
void add_sphere(const Box& box, Vec3d centre, double radius_m, Random& random,
                std::vector<Vec3d>& points) {
  constexpr int kRings = 20;
  const double lowest_deg = random.uniform(-90, -90 + 180.0 / kRings);
  for (int ring = 0; ring < kRings; ++ring) {
    const double elevation_deg = lowest_deg + 180.0 / kRings * ring;
    const double count = std::ceil(2 * kRings * std::cos(elevation_deg * kPi / 180) + 0.01);
    const double offset = random.uniform();
    for (int i = 0; i < count; ++i) {
      const Vec3d point =
          centre + Bearing{360 * (i + offset) / count, elevation_deg, radius_m}.offset();
      if (box.holds(point)) points.push_back(point);
    }
  }
}

Scene training_scene(std::int64_t scene, Random random) {
  std::vector<Vec3d> sources;
  if (scene == 0) {
    const Box box = anechoic({5, 5, 5});
    add_sphere(box, box.size_m * 0.5, 2, random, sources);
    return box.scene(std::move(sources), box.size_m * 0.5);
  }
  const Box box = table_room(1 + (scene - 1) / kPlaces);
  const Vec3d head = table_receiver(box, (scene - 1) % kPlaces);
  for (const double radius_m : {1.0, 1.5, 2.0, 3.0, 4.0, 6.0}) {
    add_sphere(box, head, radius_m, random, sources);
  }
  return box.scene(std::move(sources), head);
}

Box random_vast_room(Random& random) {
  Box box{{random.uniform(3, 10), random.uniform(3, 10), random.uniform(2, 4)}, {}};
  for (Material& wall : box.materials)
    wall = vast_material(kVastWalls[random.below(kVastWalls.size())]);
  box.materials[0] = vast_material(kFloors[random.below(kFloors.size())]);
  box.materials[1] = vast_material(kVastCeiling);
  return box;
}

Scene test_scene(const BoxSettings& settings, std::int64_t scene, Random random) {
  const Box box =
      settings.random_rooms ? random_vast_room(random) : table_room(box_room(settings, scene));
  const Vec3d head = box.draw_point(kHeadHeightM, random);
  Vec3d source = head;
  while (norm(source - head) < kMarginM) source = box.draw_point(random);
  return box.scene({source}, head, {settings.random_yaw ? random.uniform(-180, 180) : 0});
}

/// Any of the built-in materials, mixed with some furniture. One room in twenty is anechoic.
Box varied_room(Random& random) {
  const auto side_m = [&] { return 2.5 * std::pow(5.0, random.uniform()); };
  Box box = anechoic({side_m(), side_m(), random.uniform(2.2, 4.5)});
  if (random.below(20) == 0) return box;
  static const std::vector<std::string> names = builtin_material_names();
  const double furnished = random.uniform(0.06, 0.25), scattering = random.uniform(0.05, 0.6);
  const double hard_share = random.uniform();
  for (Material& material : box.materials) {
    material = *builtin_material(
        random.chance(hard_share) ? "hard_surface" : names[random.below(std::ssize(names))]);
    for (double& absorption : material.absorption) absorption += furnished * (1 - absorption);
    material.scattering = rising_scattering(scattering * random.uniform(0.5, 1.5));
  }
  return box;
}

Scene sector_scene(const BoxSettings& settings, Random random) {
  constexpr int kMostRooms = 100'000, kTriesEachSource = 50;
  const bool varied = random.chance(settings.variety);
  for (int attempt = 0; attempt < kMostRooms; ++attempt) {
    const Box box = varied ? varied_room(random) : random_vast_room(random);
    const Vec3d head = box.draw_point(varied ? random.uniform(1.1, 1.9) : kHeadHeightM, random);
    const double tilt_deg = varied ? 10 : 0;
    const Orientation orientation{random.uniform(-180, 180), random.uniform(-tilt_deg, tilt_deg),
                                  random.uniform(-tilt_deg, tilt_deg)};
    const Axes<double> axes = orientation.axes();
    std::vector<Vec3d> sources;
    for (std::int64_t i = 0; i < kTriesEachSource * settings.sources; ++i) {
      const Bearing bearing{settings.azimuth_deg.draw(random), settings.elevation_deg.draw(random),
                            settings.distance_m.draw(random)};
      const Vec3d source = head + axes.in_room(bearing.offset());
      if (box.holds(source)) sources.push_back(source);
      // So a pose is as likely as it has room for sources.
      if (sources.empty()) break;
      if (std::ssize(sources) < settings.sources) continue;
      Scene made = box.scene(std::move(sources), head, orientation);
      furnish(made, {{{{}, box.size_m}}}, settings.furniture, kMarginM, random);
      return made;
    }
  }
  throw InputError(
      "no room has space for sources at such positions.distance_m and positions.elevation_deg");
}

}  // namespace

Scene generate_box(const BoxSettings& settings, std::uint64_t seed, std::int64_t scene) {
  const Random random = Random(seed).stream('b').stream(scene);
  if (settings.kind == BoxSettings::Kind::vast) return training_scene(scene, random);
  if (settings.kind == BoxSettings::Kind::vast_test) return test_scene(settings, scene, random);
  return sector_scene(settings, random);
}

SceneSize box_size(const BoxSettings& settings, std::uint64_t seed, std::int64_t scene) {
  if (settings.kind == BoxSettings::Kind::vast_test) return {1, 1};
  if (settings.kind == BoxSettings::Kind::boxes) return {settings.sources, 1};
  return {std::ssize(generate_box(settings, seed, scene).sources), 1};
}

std::int64_t box_room(const BoxSettings& settings, std::int64_t scene) {
  if (settings.kind == BoxSettings::Kind::vast) return divide_up<std::int64_t>(scene, kPlaces);
  const bool of_table = settings.kind == BoxSettings::Kind::vast_test && !settings.random_rooms;
  return of_table ? 1 + scene % kRooms : scene;
}

}  // namespace echofield::sim
