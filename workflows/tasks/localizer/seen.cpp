#include "workflows/tasks/localizer/seen.hpp"

#include <algorithm>

#include "learn/train/split.hpp"
#include "sim/core/random.hpp"
#include "sim/generate/boxes.hpp"

namespace echofield::workflows {
namespace {

/// A dataset that can be drawn again from its fingerprint.
struct KnownDataset {
  std::uint64_t fingerprint;
  sim::BoxSettings::Kind kind;
  std::int64_t scenes;
  std::uint64_t seed;
};

/// The recipes `boxes` and `vast`, each as the shipped models had it and as version 0.2.0 made it.
constexpr KnownDataset kKnownDatasets[] = {
    {0xb16b5139bb9d954f, sim::BoxSettings::Kind::boxes, 10'000, 21},
    {0x31b694e4628d556b, sim::BoxSettings::Kind::boxes, 10'000, 21},
    {0x9f3bc8d5ec1f2302, sim::BoxSettings::Kind::vast, sim::kVastScenes, 1},
    {0x6130a4c5f45bbd5c, sim::BoxSettings::Kind::vast, sim::kVastScenes, 1}};

/// Adds the scenes of a dataset that version 0.2.0 did not hold out. Of fewer than 20 it held out
/// rows, and so saw every scene.
template <class SceneAt>
void add_trained_scenes(std::uint64_t fingerprint, std::int64_t scenes, double held_out,
                        const SceneAt& scene_at, std::vector<ResponseKey>& seen) {
  for (std::int64_t index = 0; index < scenes; ++index) {
    if (scenes >= 20 && Random(fingerprint).stream(index).uniform() < held_out) continue;
    const sim::Scene scene = scene_at(index);
    const auto room = learn::RoomKey::of(scene.mesh);
    for (const Vec3d& head : scene.receivers) seen.push_back(ResponseKey::of(room, {}, head));
  }
}

}  // namespace

void record_scenes(learn::LocalizerModel& model, std::span<const ResponseKey> seen) {
  std::vector<learn::RoomKey> rooms;
  std::vector<std::uint64_t> heads;
  for (const ResponseKey& response : seen) {
    if (rooms.empty() || rooms.back().fingerprint != response.room.fingerprint)
      rooms.push_back(response.room);
    heads.push_back(response.head);
  }
  model.record.rooms = learn::SeenRooms(rooms);
  model.heads = learn::sorted_distinct(std::move(heads));
}

bool recover_scenes(learn::LocalizerModel& model, std::span<const io::Dataset> datasets) {
  if (!model.heads.empty()) return true;
  std::vector<ResponseKey> seen;
  bool knows_all = true;
  for (const std::uint64_t fingerprint : model.datasets) {
    const auto given = std::ranges::find(datasets, fingerprint, fingerprint_of);
    const auto* known = std::ranges::find(kKnownDatasets, fingerprint, &KnownDataset::fingerprint);
    if (known != std::end(kKnownDatasets)) {
      const sim::BoxSettings settings{.kind = known->kind, .scenes = known->scenes};
      const auto draw = [&](std::int64_t i) { return sim::generate_box(settings, known->seed, i); };
      add_trained_scenes(fingerprint, known->scenes, model.held_out, draw, seen);
    } else if (given != datasets.end()) {
      const auto read = [&](std::int64_t i) { return given->scene(i); };
      add_trained_scenes(fingerprint, given->scene_count(), model.held_out, read, seen);
    } else {
      knows_all = false;
    }
  }
  record_scenes(model, seen);
  return knows_all;
}

bool has_seen(const learn::LocalizerModel& model, const ResponseKey& response) {
  return may_have_seen(model, response) && model.record.rooms.contains(response.room);
}

bool may_have_seen(const learn::LocalizerModel& model, const ResponseKey& response) {
  return response.pair >= model.lowest_pair &&
         std::ranges::binary_search(model.heads, response.head);
}

}  // namespace echofield::workflows
