#include "workflows/tasks/heatmap/examples.hpp"

#include <fmt/core.h>

#include "sim/core/error.hpp"

namespace echofield::workflows {
namespace {

/// Adds the scene's name to what `work` has to say against it.
template <class Work>
auto in_scene(const io::Dataset& dataset, std::int64_t scene, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}: scene {}: {}", dataset.folder().string(), scene, error.what()));
  }
}

}  // namespace

void require_responses(const io::Dataset& dataset) {
  const sim::Response& response = dataset.settings().response;
  if (dataset.store() == io::Store::waveforms &&
      (response.binaural || !response.capsules.empty())) {
    throw InputError(
        fmt::format("{}: it holds {} waveforms, and heatmaps need omnidirectional ones; simulate "
                    "it again with --set response.store=echograms",
                    dataset.folder().string(), response.format_name()));
  }
  if (dataset.store() != io::Store::parameters) return;
  throw InputError(fmt::format(
      "{}: it holds parameters alone, and this needs impulse responses; simulate it again with "
      "--set response.store=echograms",
      dataset.folder().string()));
}

std::vector<SceneOutline> outline_scenes(const io::Dataset& dataset, const Ranks& ranks) {
  return ranks.gather<SceneOutline>(dataset.scene_count(), [&](std::int64_t i, auto& outlines) {
    const sim::Mesh mesh = dataset.scene(i).mesh;
    const auto grid =
        in_scene(dataset, i, [&] { return learn::PixelGrid::covering(mesh.bounds()); });
    outlines.push_back({learn::RoomKey::of(mesh), grid});
  });
}

MappedScene::MappedScene(const io::Dataset& dataset, std::int64_t index,
                         std::optional<sim::Beam> beam)
    : dataset_(dataset),
      index_(index),
      microphone_(dataset, beam),
      omnidirectional_(dataset),
      scene_(dataset.scene(index)),
      geometry_(scene_.mesh) {
  map_ = std::make_shared<learn::FloorMap>(in_scene(dataset, index, [&] {
    return learn::make_floor_map(scene_.mesh, geometry_, learn::plan_height_m(scene_.receivers));
  }));
}

learn::Heatmap MappedScene::heatmap(std::int64_t source) const {
  return learn::pool_heatmap(*map_, geometry_, scene_.receivers,
                             microphone_.parameters(dataset_.rows(index_, source)));
}

std::vector<float> MappedScene::pressure(std::int64_t source, std::int64_t receiver) const {
  return omnidirectional_.signal(dataset_.rows(index_, source).first + receiver);
}

std::optional<learn::Reference> MappedScene::reference(const learn::SourceView& view,
                                                       std::int64_t source,
                                                       std::int64_t receiver) const {
  const auto sound =
      learn::describe_reference(sim::analyze(pressure(source, receiver), sample_rate()));
  if (!sound) return {};
  return learn::place_reference(*map_, geometry_, view, scene_.receivers[receiver], *sound);
}

learn::Example MappedScene::example(std::int64_t source, std::size_t references,
                                    std::int64_t sketch_rays, sim::Definitions sketch_definitions,
                                    std::vector<std::int64_t>* receivers) const {
  constexpr std::size_t kTriesEach = 3;
  learn::Example example{map_,
                         learn::view_source(*map_, geometry_, scene_.sources[source], sketch_rays,
                                            microphone_.beam(), sketch_definitions),
                         heatmap(source),
                         {}};
  Random random = Random(dataset_.settings().seed).stream(index_).stream(source).stream('r');
  for (const std::size_t receiver :
       learn::draw_distinct(kTriesEach * references, scene_.receivers.size(), random)) {
    if (example.references.size() == references) break;
    const auto found = reference(example.view, source, static_cast<std::int64_t>(receiver));
    if (!found) continue;
    example.references.push_back(*found);
    if (receivers != nullptr) receivers->push_back(static_cast<std::int64_t>(receiver));
  }
  return example;
}

}  // namespace echofield::workflows
