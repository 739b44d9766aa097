#include "io/mesh/up_axis.hpp"

#include <algorithm>
#include <cmath>

#include "io/text/words.hpp"

namespace echofield::io {
namespace {

constexpr int kY = 1, kZ = 2;
/// A triangle faces an axis if its normal is within about 30° of it.
constexpr double kFacingCosine = 0.87;
constexpr double kLowestRoomM = 2.2, kHighestUsualRoomM = 3.6;

enum class Role { other, floor, ceiling };

/// In "ground floor wall" and "ceiling lamp", the level word only says where a thing is.
Role role_of(const std::string& surface) {
  const std::vector<std::string> words = words_of(surface);
  const auto has = [&](std::string_view list) {
    return std::ranges::any_of(words, [&](const auto& word) { return is_among(word, list); });
  };
  if (has("wall window door glass glazing facade partition curtain column pillar beam lamp light "
          "mirror skirting cabinet baffle"))
    return Role::other;
  if (has("ceiling ceil decke plafond techo soffitto")) return Role::ceiling;
  return has("floor flooring ground boden fussboden plancher suelo pavimento vloer") ? Role::floor
                                                                                     : Role::other;
}

}  // namespace

UpEvidence::UpEvidence(const sim::Mesh& mesh) : box_(mesh.bounds()) {
  std::vector<Role> roles(mesh.surfaces.size());
  std::ranges::transform(mesh.surfaces, roles.begin(), role_of);
  std::array<double, 3> named{};
  double all_named = 0;
  for (const sim::Triangle& triangle : mesh.triangles) {
    const auto [a, b, c] = mesh.corners(triangle);
    const Vec3d normal = cross(b - a, c - a) * 0.5, middle = (a + b + c) * (1.0 / 3);
    const double area = norm(normal);
    const Role role = roles[triangle.surface];
    if (role != Role::other) {
      all_named += area;
      (role == Role::floor ? floor_ : ceiling_).include(middle);
    }
    for (int axis = 0; axis < 3; ++axis) {
      if (std::abs(normal[axis]) < kFacingCosine * area) continue;
      facing_[axis][middle[axis] > box_.centre()[axis] ? 1 : 0] += area;
      if (role != Role::other) named[axis] += area;
    }
  }
  for (std::size_t i = 0; i < roles.size(); ++i) {
    if (roles[i] != Role::other) level_surfaces_.push_back(mesh.surfaces[i]);
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (named[axis] > 0.7 * all_named && named[axis] > 0.1 * cross_section(axis))
      named_up_ = "xyz"[axis];
  }
  if (!std::isfinite(floor_.low.z) || !std::isfinite(ceiling_.low.z)) floor_ = ceiling_ = box_;
}

double UpEvidence::cross_section(int axis) const {
  return box_.size()[(axis + 1) % 3] * box_.size()[(axis + 2) % 3];
}

bool UpEvidence::starts_at_zero(int axis, double metres) const {
  // A floor's slab may lie below the level that it is drawn from.
  const double low_m = box_.low[axis] * metres;
  return low_m > -0.35 && low_m < 0.1;
}

char UpEvidence::plain_up(double metres) const {
  if (named_up_ != 0) return named_up_;
  for (const auto& [axis, other] : {std::pair{kZ, kY}, std::pair{kY, kZ}}) {
    const double height_m = box_.size()[axis] * metres;
    if (height_m < kLowestRoomM || height_m > kHighestUsualRoomM ||
        level_area(axis) < cross_section(axis))
      continue;
    const bool no_other_floor = level_area(other) < 0.3 * cross_section(other);
    const bool other_starts_underground =
        starts_at_zero(axis, metres) && box_.low[other] * metres < -1 &&
        box_.size()[other] > 1.3 * box_.size()[axis] && box_.size().x > 1.3 * box_.size()[axis];
    if (no_other_floor || other_starts_underground) return "xyz"[axis];
  }
  return 0;
}

/// A room is lower than it is wide, is high enough to stand in, is drawn from its floor upwards,
/// and lacks its ceiling sooner than its floor. The weights are our judgement.
double UpEvidence::score(int axis, double metres) const {
  const double height_m = box_.size()[axis] * metres;
  const auto [below, above] = facing_[axis];
  const bool open_ends = level_area(0) < 0.3 * cross_section(0);
  double score = std::log(level_area(axis));
  score -= height_m < 2                    ? 2
           : height_m < kLowestRoomM       ? 0.7
           : height_m > kHighestUsualRoomM ? 0.3
                                           : 0;
  if (starts_at_zero(axis, metres)) score += 0.7;
  // A street may be much higher than it is wide.
  if (above < 0.3 * below) score += open_ends ? 2.5 : 0.25;
  if (below < 0.3 * above) score -= 0.7;
  return score;
}

char UpEvidence::likely_up(double metres) const {
  if (const char plain = plain_up(metres); plain == 'y' || plain == 'z') return plain;
  return score(kY, metres) > score(kZ, metres) + 0.1 ? 'y' : 'z';
}

}  // namespace echofield::io
