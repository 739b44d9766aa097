#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "io/dataset/dataset.hpp"
#include "learn/heatmap/example.hpp"
#include "learn/train/seen_rooms.hpp"
#include "workflows/runtime/ranks.hpp"
#include "workflows/tasks/heatmap/microphone.hpp"
#include "workflows/tasks/training/waveforms.hpp"

namespace echofield::workflows {

/// Throws InputError if the dataset keeps no omnidirectional responses.
void require_responses(const io::Dataset& dataset);

struct SceneOutline {
  learn::RoomKey room;
  learn::PixelGrid grid;
};

/// Of every scene. The ranks share the reading.
std::vector<SceneOutline> outline_scenes(const io::Dataset& dataset, const Ranks& ranks);

/// A dataset's scene with its floor map, cut at the receivers' height. With a beam, its heatmaps
/// are that beam's; references are omnidirectional either way.
class MappedScene {
 public:
  MappedScene(const io::Dataset& dataset, std::int64_t index, std::optional<sim::Beam> beam = {});

  const io::Dataset& dataset() const { return dataset_; }
  std::int64_t index() const { return index_; }
  const sim::Scene& scene() const { return scene_; }
  const learn::FloorMap& map() const { return *map_; }
  const std::shared_ptr<const learn::FloorMap>& shared_map() const { return map_; }
  const sim::Geometry& geometry() const { return geometry_; }
  int sample_rate() const { return dataset_.settings().response.sample_rate; }

  const Microphone& microphone() const { return microphone_; }

  learn::Heatmap heatmap(std::int64_t source) const;
  /// By receiver.
  std::vector<learn::Figures> figures(std::int64_t source) const {
    return microphone_.figures(dataset_.rows(index_, source));
  }
  /// A receiver's omnidirectional waveform.
  std::vector<float> pressure(std::int64_t source, std::int64_t receiver) const;
  /// A receiver's waveform, analysed as a user's recording is; nothing if it gives no figures.
  std::optional<learn::Reference> reference(const learn::SourceView& view, std::int64_t source,
                                            std::int64_t receiver) const;
  /// The same, from the waveform.
  std::optional<learn::Reference> reference(const learn::SourceView& view, std::int64_t receiver,
                                            std::span<const float> pressure) const;
  /// As ExampleMaker's. The references' receivers are added to `receivers`, unless it is null.
  learn::Example example(std::int64_t source, std::size_t references, std::int64_t sketch_rays,
                         sim::Definitions sketch_definitions = sim::Definitions::current,
                         std::vector<std::int64_t>* receivers = nullptr) const;

 private:
  const io::Dataset& dataset_;
  std::int64_t index_;
  Microphone microphone_, omnidirectional_;
  sim::Scene scene_;
  sim::Geometry geometry_;
  std::shared_ptr<const learn::FloorMap> map_;
};

/// Makes many examples in the same launches, each as it would be alone. On a GPU, several threads
/// may use it.
class ExampleMaker {
 public:
  struct Source {
    const MappedScene& scene;
    std::int64_t number;
  };
  struct Made {
    learn::Example example;
    std::vector<std::int64_t> receivers;  ///< of its references
  };

  ExampleMaker(std::int64_t sketch_rays, bool has_beams, sim::Definitions sketch_definitions,
               Helpers& helpers)
      : sketcher_(sketch_rays, has_beams, sketch_definitions), helpers_(helpers) {}

  /// Each with up to `references` of them, at receivers that follow from the dataset alone.
  std::vector<Made> make(std::span<const Source> sources, std::size_t references);

 private:
  void add_references(std::span<const Source> sources, std::size_t references,
                      std::span<Made> made);

  learn::Sketcher sketcher_;
  WaveformReader reader_{WaveformReader::Channels::first};
  Helpers& helpers_;
};

}  // namespace echofield::workflows
