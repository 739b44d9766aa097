#include "sim/generate/rooms.hpp"

#include <algorithm>

#include "sim/core/error.hpp"
#include "sim/scene/builtin_materials.hpp"

namespace echofield::sim {
namespace {

Random stream_of_room(std::uint64_t seed, std::int64_t scene) {
  return Random(seed).stream('r').stream(scene);
}

Building draw_box(const RoomSettings& settings, Random& random) {
  static const ApartmentSettings usual;
  const Vec3d size_m{settings.length_m.draw(random), settings.width_m.draw(random),
                     settings.height_m.draw(random)};
  Building box{{shoebox_mesh(size_m), {}, {}, {}}, {{{{}, size_m}}}};
  for (const auto* names : {&usual.floors, &usual.ceilings, &usual.walls}) {
    Material material = *builtin_material((*names)[random.below(std::ssize(*names))]);
    material.scattering = rising_scattering(settings.scattering.draw(random));
    box.scene.materials.push_back(std::move(material));
  }
  return box;
}

class Placer {
 public:
  Placer(const RoomSettings& settings, Building& building, Random& random)
      : settings_(settings),
        scene_(building.scene),
        rooms_(building.floors.rooms),
        random_(random) {}

  /// Whether all found a place round one pose of the receiver.
  bool place(std::int64_t talkers, std::int64_t all) {
    const Vec3d receiver = anywhere(settings_.receiver_height_m);
    if (!is_clear(receiver, settings_.array_radius_m)) return false;
    const Orientation orientation{settings_.yaw_deg.draw(random_),
                                  settings_.pitch_deg.draw(random_),
                                  settings_.roll_deg.draw(random_)};
    scene_.receivers = {receiver};
    scene_.orientations = {orientation};
    scene_.sources.clear();
    while (std::ssize(scene_.sources) < all) {
      // The distance stands while directions are tried, or near ones would be favoured.
      const double distance_m = settings_.distance_m.draw(random_);
      const bool talks = std::ssize(scene_.sources) < talkers;
      if (!add_source([&] {
            return talks ? at_distance(receiver, orientation.yaw_deg, distance_m)
                         : anywhere({0.3, settings_.source_height_m.high});
          }))
        return false;
    }
    return true;
  }

 private:
  template <class Draw>
  bool add_source(const Draw& draw) {
    constexpr int kTries = 60;
    for (int attempt = 0; attempt < kTries; ++attempt) {
      const Vec3d source = draw();
      if (!is_clear(source, 0) ||
          norm(source - scene_.receivers[0]) < settings_.array_radius_m + 0.05)
        continue;
      scene_.sources.push_back(source);
      return true;
    }
    return false;
  }

  Vec3d anywhere(Range height_m) {
    const Bounds& room = rooms_[random_.below(std::ssize(rooms_))];
    const double margin_m = settings_.margin_m;
    return {random_.uniform(room.low.x + margin_m, room.high.x - margin_m),
            random_.uniform(room.low.y + margin_m, room.high.y - margin_m), height_m.draw(random_)};
  }

  /// Not a number, if the height drawn is out of reach.
  Vec3d at_distance(Vec3d receiver, double yaw_deg, double distance_m) {
    const double rise_m = settings_.source_height_m.draw(random_) - receiver.z;
    const Bearing level{yaw_deg + settings_.azimuth_deg.draw(random_), 0,
                        std::sqrt(distance_m * distance_m - rise_m * rise_m)};
    return receiver + level.offset() + Vec3d{0, 0, rise_m};
  }

  bool is_clear(Vec3d point, double radius_m) const {
    const double side_m = max(settings_.margin_m, radius_m + 0.01);
    const Vec3d reach{side_m, side_m, radius_m + 0.01};
    return std::isfinite(point.x) && std::ranges::any_of(rooms_, [&](const Bounds& room) {
             return room.holds(point - reach) && room.holds(point + reach);
           });
  }

  const RoomSettings& settings_;
  Scene& scene_;
  const std::vector<Bounds>& rooms_;
  Random& random_;
};

}  // namespace

DrawnRoom draw_room(const RoomSettings& settings, std::uint64_t seed, std::int64_t scene,
                    int draw) {
  constexpr int kMostBuildings = 200, kMostPoses = 50;
  Random random = stream_of_room(seed, scene);
  const std::int64_t talkers = settings.sources.draw_whole(random);
  const std::int64_t all = talkers + settings.noise_sources.draw_whole(random);
  random = random.stream(draw);
  for (int attempt = 0; attempt < kMostBuildings * kMostPoses;) {
    Building building = settings.apartments
                            ? apartment_building(*settings.apartments, random.bits(), scene)
                            : draw_box(settings, random);
    bool is_placed = false;
    for (int pose = 0; pose < kMostPoses && !is_placed; ++pose, ++attempt)
      is_placed = Placer(settings, building, random).place(talkers, all);
    if (!is_placed) continue;

    Scene& made = building.scene;
    for (std::int64_t source = 0; source < all; ++source)
      made.source_orientations.push_back({random.uniform(-180, 180)});
    std::optional<double> t30_s;
    if (settings.t30_s) {
      t30_s = settings.t30_s->draw(random);
      Material alike = unknown_material();
      alike.name = "fitted";
      alike.scattering.fill(settings.scattering.draw(random));
      std::ranges::fill(made.materials, alike);
    }
    furnish(made, building.floors, settings.furniture, settings.array_radius_m, random);
    return {std::move(made), talkers, t30_s};
  }
  throw InputError(
      "no room has space for the receiver and its sources; see positions.distance_m, margin_m, "
      "receiver_height_m and source_height_m, and the room's size");
}

std::int64_t talker_count(const RoomSettings& settings, std::uint64_t seed, std::int64_t scene) {
  Random random = stream_of_room(seed, scene);
  return settings.sources.draw_whole(random);
}

SceneSize room_size(const RoomSettings& settings, std::uint64_t seed, std::int64_t scene) {
  Random random = stream_of_room(seed, scene);
  const std::int64_t talkers = settings.sources.draw_whole(random);
  return {talkers + settings.noise_sources.draw_whole(random), 1};
}

}  // namespace echofield::sim
