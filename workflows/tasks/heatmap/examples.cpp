#include "workflows/tasks/heatmap/examples.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/core/error.hpp"
#include "workflows/tasks/training/reading.hpp"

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
  if (dataset.store() == io::Store::waveforms && (response.binaural || response.is_array())) {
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
      scene_(reading([&] { return dataset.scene(index); })),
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
  return reference(view, receiver, pressure(source, receiver));
}

std::optional<learn::Reference> MappedScene::reference(const learn::SourceView& view,
                                                       std::int64_t receiver,
                                                       std::span<const float> pressure) const {
  const auto sound = learn::describe_reference(sim::analyze(pressure, sample_rate()));
  if (!sound) return {};
  return learn::place_reference(*map_, geometry_, view, scene_.receivers[receiver], *sound);
}

learn::Example MappedScene::example(std::int64_t source, std::size_t references,
                                    std::int64_t sketch_rays, sim::Definitions sketch_definitions,
                                    std::vector<std::int64_t>* receivers) const {
  const ExampleMaker::Source wanted{*this, source};
  ExampleMaker maker(sketch_rays, microphone_.beam().has_value(), sketch_definitions,
                     Helpers::none());
  ExampleMaker::Made made = std::move(maker.make({&wanted, 1}, references)[0]);
  if (receivers != nullptr) std::ranges::copy(made.receivers, std::back_inserter(*receivers));
  return std::move(made.example);
}

std::vector<ExampleMaker::Made> ExampleMaker::make(std::span<const Source> sources,
                                                   std::size_t references) {
  std::vector<learn::Sketcher::Subject> subjects;
  for (const auto& [scene, number] : sources) {
    subjects.push_back(
        {scene.map(), scene.geometry(), scene.scene().sources[number], scene.microphone().beam()});
  }
  std::vector<learn::Sketch> sketches = sketcher_.sketch(subjects, helpers_);
  std::vector<Made> made = helpers_.collect(sources.size(), [&](std::size_t i) {
    const auto& [scene, number] = sources[i];
    return Made{{scene.shared_map(),
                 learn::view_with(subjects[i], std::move(sketches[i])),
                 scene.heatmap(number),
                 {}},
                {}};
  });
  add_references(sources, references, made);
  return made;
}

/// In waves: each tries as many more of a source's receivers as it still lacks references.
void ExampleMaker::add_references(std::span<const Source> sources, std::size_t references,
                                  std::span<Made> made) {
  constexpr std::size_t kTriesEach = 3;
  std::vector<std::vector<std::size_t>> untried;  // the next one last
  for (const auto& [scene, number] : sources) {
    Random random =
        Random(scene.dataset().settings().seed).stream(scene.index()).stream(number).stream('r');
    std::ranges::reverse(untried.emplace_back(
        learn::draw_distinct(kTriesEach * references, scene.scene().receivers.size(), random)));
  }
  struct Try {
    std::size_t source;
    std::int64_t receiver;
    std::optional<learn::Reference> found;
  };
  for (;;) {
    std::vector<Try> tries;
    std::vector<DatasetRow> rows;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const auto& [scene, number] = sources[i];
      for (std::size_t n = made[i].receivers.size(); n < references && !untried[i].empty(); ++n) {
        const auto receiver = static_cast<std::int64_t>(untried[i].back());
        untried[i].pop_back();
        tries.push_back({i, receiver, {}});
        rows.push_back(
            {&scene.dataset(), scene.dataset().rows(scene.index(), number).first + receiver});
      }
    }
    if (tries.empty()) return;
    reader_.read(rows, helpers_, [&](std::size_t place, std::span<const float> pressure) {
      auto& [source, receiver, found] = tries[place];
      found = sources[source].scene.reference(made[source].example.view, receiver, pressure);
    });
    for (const auto& [source, receiver, found] : tries) {
      if (!found) continue;
      made[source].example.references.push_back(*found);
      made[source].receivers.push_back(receiver);
    }
  }
}

}  // namespace echofield::workflows
