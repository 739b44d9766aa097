#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "io/dataset/dataset.hpp"
#include "learn/train/seen_rooms.hpp"

namespace echofield::workflows {

/// What a response is known by, whichever dataset it is in.
struct ResponseKey {
  learn::RoomKey room;
  std::uint64_t head = 0;  ///< the learn::point_fingerprint of its receiver
  std::uint64_t pair = 0;  ///< of that and its source

  static ResponseKey of(const learn::RoomKey& room, Vec3d source, Vec3d receiver);
};

/// A dataset's row, as a localizer learns it or is scored on it.
struct SourceRow {
  const io::Dataset* dataset = nullptr;
  std::int64_t scene = 0, row = 0;
  sim::Bearing bearing;
  ResponseKey key;
  /// In [0, 1), once it is in a corpus. The highest validate.
  double split_draw = 0;
};

std::uint64_t fingerprint_of(const io::Dataset& dataset);

enum class Sector { anywhere, papers };

/// The rows of binaural datasets, which must outlive the result. Throws InputError.
std::vector<SourceRow> source_rows(std::span<const io::Dataset> datasets, Sector sector);

}  // namespace echofield::workflows
