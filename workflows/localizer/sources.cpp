#include "workflows/localizer/sources.hpp"

#include <algorithm>

#include "sim/core/random.hpp"
#include "workflows/localizer/sounds.hpp"

namespace echofield::workflows {

std::uint64_t fingerprint_of(const io::Dataset& dataset) {
  return std::strtoull(dataset.provenance().fingerprint.c_str(), nullptr, 16);
}

std::vector<SourceRow> source_rows(std::span<const io::Dataset> datasets) {
  constexpr std::int64_t kFewestScenesToSplit = 20;
  std::vector<SourceRow> sources;
  for (const io::Dataset& dataset : datasets) {
    require_binaural(dataset);
    const Random random(fingerprint_of(dataset));
    const bool by_scene = dataset.scene_count() >= kFewestScenesToSplit;
    const std::vector<sim::Bearing> bearings = dataset.bearings({0, dataset.row_count()});
    for (std::int64_t scene = 0; scene < dataset.scene_count(); ++scene) {
      const io::RowRange rows = dataset.rows(scene);
      for (std::int64_t row = rows.first; row < rows.end(); ++row) {
        sources.push_back(
            {&dataset, scene, row, bearings[row], random.stream(by_scene ? scene : row).uniform()});
      }
    }
  }
  return sources;
}

bool has_seen(const learn::LocalizerModel& model, const SourceRow& source) {
  return source.lot >= model.held_out &&
         std::ranges::count(model.datasets, fingerprint_of(*source.dataset)) > 0;
}

}  // namespace echofield::workflows
