#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/scene/scene.hpp"

namespace echofield::learn {

/// Four lengths in metres: the root of a mesh's area, and roots of the three invariants of its
/// surface's covariance. Cutting it into other triangles, moving, turning or mirroring it leaves
/// them as they are. Model files hold them, so their definition must never change.
using RoomMoments = std::array<float, 4>;

/// What a room is known by, whatever its materials and whichever dataset it is in.
struct RoomKey {
  std::uint64_t fingerprint = 0;  ///< its `geometry_fingerprint`
  RoomMoments moments{};

  static RoomKey of(const sim::Mesh& mesh);
};

/// The rooms that a model trained or validated on.
class SeenRooms {
 public:
  SeenRooms() = default;
  explicit SeenRooms(std::span<const RoomKey> rooms);
  /// Models of version 0.2.0 have no moments.
  SeenRooms(std::vector<std::uint64_t> fingerprints, std::vector<RoomMoments> moments);

  /// By its fingerprint, or by its moments to a millimetre.
  bool contains(const RoomKey& room) const;

  /// Both are ascending and distinct.
  const std::vector<std::uint64_t>& fingerprints() const { return fingerprints_; }
  const std::vector<RoomMoments>& moments() const { return moments_; }

 private:
  std::vector<std::uint64_t> fingerprints_;
  std::vector<RoomMoments> moments_;
};

}  // namespace echofield::learn
