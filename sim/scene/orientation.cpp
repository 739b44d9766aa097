#include "sim/scene/orientation.hpp"

namespace echofield::sim {
namespace {

constexpr double kRadiansPerDegree = kPi / 180;

}  // namespace

Axes<double> Orientation::axes() const {
  const Vec3d forward = Bearing{yaw_deg, pitch_deg}.offset();
  const double yaw = yaw_deg * kRadiansPerDegree, roll = roll_deg * kRadiansPerDegree;
  const Vec3d level{-std::sin(yaw), std::cos(yaw), 0};
  const Vec3d left = level * std::cos(roll) + cross(forward, level) * std::sin(roll);
  return {forward, left, cross(forward, left)};
}

Bearing Bearing::of(Vec3d offset) {
  return {std::atan2(offset.y, offset.x) / kRadiansPerDegree,
          std::atan2(offset.z, std::hypot(offset.x, offset.y)) / kRadiansPerDegree, norm(offset)};
}

Vec3d Bearing::offset() const {
  const double azimuth = azimuth_deg * kRadiansPerDegree;
  const double elevation = elevation_deg * kRadiansPerDegree;
  return Vec3d{std::cos(azimuth) * std::cos(elevation), std::sin(azimuth) * std::cos(elevation),
               std::sin(elevation)} *
         distance_m;
}

}  // namespace echofield::sim
