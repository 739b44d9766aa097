#include "sim/geometry/panels.hpp"

#include <algorithm>
#include <optional>

namespace echofield::sim {
namespace {

/// In the time that a panel takes. A walk through the tree costs each ray as much as kWalk.
constexpr std::size_t kFrameCost = 3, kWalk = kGpuLayout ? 160 : 28;

/// From a corner along two sides.
struct Piece {
  Vec3d corner, side_u, side_v;
  std::int32_t triangle;
  bool is_triangle;
};

struct Frame {
  Vec3d normal, u, v;
  std::vector<Piece> pieces;
};

/// The parallelogram of two triangles that share its diagonal.
std::optional<Piece> joined(const Corners& first, const Corners& second, double tolerance_m) {
  const auto has = [&](Vec3d point) {
    return std::ranges::any_of(second, [&](Vec3d own) { return norm(own - point) <= tolerance_m; });
  };
  for (int i = 0; i < 3; ++i) {
    const Vec3d a = first[i], b = first[(i + 1) % 3], c = first[(i + 2) % 3];
    if (has(b) && has(c) && has(b + c - a)) return Piece{a, b - a, c - a, 0, false};
  }
  return std::nullopt;
}

std::vector<Piece> pieces_of(std::span<const Corners> triangles,
                             std::span<const std::int64_t> kinds, double tolerance_m) {
  std::vector<Piece> pieces;
  std::vector<bool> taken(triangles.size());
  for (std::int32_t i = 0; i < std::ssize(triangles); ++i) {
    if (taken[i] || !(area_of(triangles[i]) > tolerance_m * tolerance_m)) continue;
    std::optional<Piece> pair;
    for (std::int32_t j = i + 1; j < std::ssize(triangles) && !pair; ++j) {
      if (taken[j] || kinds[i] != kinds[j]) continue;
      pair = joined(triangles[i], triangles[j], tolerance_m);
      taken[j] = pair.has_value();
    }
    const auto& [a, b, c] = triangles[i];
    pieces.push_back(pair.value_or(Piece{a, b - a, c - a, 0, true}));
    pieces.back().triangle = i;
  }
  return pieces;
}

/// u and v are 1 at the far ends of the two sides.
Frame frame_of(const Piece& piece) {
  const Vec3d area = cross(piece.side_u, piece.side_v);
  const double scale = 1 / dot(area, area);
  return {normalized(area),
          cross(piece.side_v, area) * scale,
          cross(area, piece.side_u) * scale,
          {piece}};
}

bool fits(const Frame& frame, const Piece& piece, double tolerance_m) {
  const auto runs_square_to = [&](Vec3d side, Vec3d axis) {
    return std::abs(dot(side, frame.normal)) <= tolerance_m &&
           std::abs(dot(side, axis)) <= tolerance_m * norm(axis);
  };
  return !piece.is_triangle && !frame.pieces.front().is_triangle &&
         ((runs_square_to(piece.side_u, frame.v) && runs_square_to(piece.side_v, frame.u)) ||
          (runs_square_to(piece.side_u, frame.u) && runs_square_to(piece.side_v, frame.v)));
}

/// Every side is moved out by `slack_m`, so that no ray slips between two panels.
Panel panel_of(const Frame& frame, const Piece& piece, double slack_m) {
  const Vec3d near = piece.corner, far = near + piece.side_u + piece.side_v;
  const auto scale = [&](Vec3d axis) {
    return 4 / (std::abs(dot(far - near, axis)) + 2 * slack_m * norm(axis));
  };
  const auto shift = [&](Vec3d axis) { return -dot(near + far, axis) / 2 * scale(axis); };
  return {static_cast<float>(dot(near, frame.normal)), static_cast<float>(scale(frame.u)),
          static_cast<float>(shift(frame.u)),          static_cast<float>(scale(frame.v)),
          static_cast<float>(shift(frame.v)),          piece.triangle};
}

/// Likewise.
float diagonal_of(const Frame& frame, const Panel& panel, double slack_m) {
  const double beyond = slack_m * norm(frame.u * panel.u_scale + frame.v * panel.v_scale);
  const double at_ends = std::abs(panel.u_scale - panel.v_scale) / 2.0;
  return static_cast<float>(2 - min(beyond + at_ends, 1.0));
}

}  // namespace

Panels make_panels(const Geometry& geometry, std::span<const std::int64_t> kinds) {
  constexpr std::size_t kMostCost = kWalk * kLanes;
  if (geometry.triangles().size() > 2 * kMostCost) return {};
  const double slack_m = geometry.standoff_m() / 4, tolerance_m = slack_m / 16;
  const std::vector<Piece> pieces = pieces_of(geometry.triangles(), kinds, tolerance_m);
  std::vector<Frame> frames;
  for (const Piece& piece : pieces) {
    const auto frame = std::ranges::find_if(
        frames, [&](const Frame& known) { return fits(known, piece, tolerance_m); });
    if (frame == frames.end()) {
      frames.push_back(frame_of(piece));
    } else {
      frame->pieces.push_back(piece);
    }
  }
  if (pieces.size() + kFrameCost * frames.size() > kMostCost) return {};

  Panels made;
  for (const Frame& frame : frames) {
    for (const Piece& piece : frame.pieces) made.panels.push_back(panel_of(frame, piece, slack_m));
    made.frames.push_back(
        {frame.normal.as<float>(), frame.u.as<float>(), frame.v.as<float>(),
         static_cast<std::int32_t>(made.panels.size()),
         frame.pieces.front().is_triangle ? diagonal_of(frame, made.panels.back(), slack_m) : 0});
  }
  return made;
}

}  // namespace echofield::sim
