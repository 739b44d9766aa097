#pragma once

#include <optional>
#include <span>
#include <string>

#include "learn/heatmap/model.hpp"
#include "sim/core/warnings.hpp"

namespace echofield::workflows {

/// An impulse response of the room, from the source that is to be mapped.
struct Recording {
  std::string name;  ///< for messages
  std::vector<float> samples;
  double sample_rate;
  Vec3d receiver;
};

struct Prediction {
  learn::FloorMap map;
  learn::Heatmap heatmap;
  std::vector<learn::Reference> references;  ///< one for each recording
  learn::Features features;                  ///< what the network was given
  Warnings warnings;
};

/// Maps a room at `height_m`. Left out, that is the receivers' height, brought to between 1 and
/// 1.8 m above the floor. Throws InputError, in which `mesh_name` stands for the mesh. A
/// directional model needs a beam.
Prediction predict_heatmaps(const learn::HeatmapModel& model, const sim::Mesh& mesh,
                            const std::string& mesh_name, Vec3d source,
                            std::span<const Recording> recordings, std::optional<double> height_m,
                            learn::Heights heights = learn::Heights::known,
                            std::optional<sim::Beam> beam = {});

}  // namespace echofield::workflows
