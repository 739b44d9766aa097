#include "workflows/tasks/localizer/sources.hpp"

#include <optional>

#include "learn/localizer/estimate.hpp"
#include "learn/train/split.hpp"
#include "sim/core/random.hpp"
#include "workflows/library/ears.hpp"

namespace echofield::workflows {

ResponseKey ResponseKey::of(const learn::RoomKey& room, Vec3d source, Vec3d receiver) {
  const std::uint64_t head = learn::point_fingerprint(receiver);
  return {room, head, Random(head).stream(learn::point_fingerprint(source)).key()};
}

std::uint64_t fingerprint_of(const io::Dataset& dataset) {
  return std::strtoull(dataset.provenance().fingerprint.c_str(), nullptr, 16);
}

std::vector<SourceRow> source_rows(std::span<const io::Dataset> datasets, Sector sector) {
  std::vector<SourceRow> sources;
  for (const io::Dataset& dataset : datasets) {
    require_binaural(dataset);
    const std::vector<sim::Bearing> bearings = dataset.bearings({0, dataset.row_count()});
    const auto ends = dataset.ends({0, dataset.row_count()});
    for (std::int64_t scene = 0; scene < dataset.scene_count(); ++scene) {
      std::optional<learn::RoomKey> room;
      const io::RowRange rows = dataset.rows(scene);
      for (std::int64_t row = rows.first; row < rows.end(); ++row) {
        if (sector == Sector::papers &&
            !learn::is_in_papers_sector(learn::coordinates_of(bearings[row])))
          continue;
        if (!room) room = learn::RoomKey::of(dataset.scene(scene).mesh);
        sources.push_back({&dataset, scene, row, bearings[row],
                           ResponseKey::of(*room, ends[row].first, ends[row].second)});
      }
    }
  }
  return sources;
}

}  // namespace echofield::workflows
