#include "learn/train/seen_rooms.hpp"

#include <algorithm>
#include <cmath>

#include "learn/train/split.hpp"

namespace echofield::learn {
namespace {

RoomMoments moments_of(const sim::Mesh& mesh) {
  const Vec3d origin = mesh.bounds().centre();
  double area_m2 = 0;
  Vec3d mean{};
  std::array<Vec3d, 3> rows{};
  const auto add_product = [&](Vec3d v, double weight) {
    for (int i = 0; i < 3; ++i) rows[i] = rows[i] + v * (v[i] * weight);
  };
  for (const sim::Triangle& triangle : mesh.triangles) {
    const auto [a, b, c] = mesh.corners(triangle);
    const double third = norm(cross(b - a, c - a)) / 6;
    // The mean over the edges' midpoints is exact for polynomials of the second degree.
    for (const Vec3d& twice : {a + b, b + c, c + a}) {
      const Vec3d midpoint = twice * 0.5 - origin;
      area_m2 += third;
      mean = mean + midpoint * third;
      add_product(midpoint, third);
    }
  }
  if (area_m2 == 0) return {};
  add_product(mean, -1 / area_m2);
  const auto [x, y, z] = rows;
  const auto length_m = [&](double invariant, int degree) {
    return static_cast<float>(std::pow(std::max(invariant, 0.0), 0.5 / degree) /
                              std::sqrt(area_m2));
  };
  return {static_cast<float>(std::sqrt(area_m2)), length_m(x.x + y.y + z.z, 1),
          length_m(cross(y, z).x + cross(z, x).y + cross(x, y).z, 2),
          length_m(dot(x, cross(y, z)), 3)};
}

template <class Value>
std::vector<Value> column_of(std::span<const RoomKey> rooms, Value RoomKey::*member) {
  std::vector<Value> values(rooms.size());
  std::ranges::transform(rooms, values.begin(), member);
  return values;
}

}  // namespace

RoomKey RoomKey::of(const sim::Mesh& mesh) {
  return {geometry_fingerprint(mesh), moments_of(mesh)};
}

SeenRooms::SeenRooms(std::span<const RoomKey> rooms)
    : SeenRooms(column_of(rooms, &RoomKey::fingerprint), column_of(rooms, &RoomKey::moments)) {}

SeenRooms::SeenRooms(std::vector<std::uint64_t> fingerprints, std::vector<RoomMoments> moments)
    : fingerprints_(sorted_distinct(std::move(fingerprints))),
      moments_(sorted_distinct(std::move(moments))) {}

bool SeenRooms::contains(const RoomKey& room) const {
  constexpr float kAlikeM = 1e-3F;
  if (std::ranges::binary_search(fingerprints_, room.fingerprint)) return true;
  const auto alike = [](float a, float b) { return std::abs(a - b) <= kAlikeM; };
  for (auto at = std::ranges::lower_bound(moments_, RoomMoments{room.moments[0] - kAlikeM});
       at != moments_.end() && (*at)[0] <= room.moments[0] + kAlikeM; ++at) {
    if (std::ranges::equal(*at, room.moments, alike)) return true;
  }
  return false;
}

}  // namespace echofield::learn
