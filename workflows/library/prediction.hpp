#pragma once

#include <optional>
#include <span>
#include <string>

#include "learn/heatmap/model.hpp"
#include "sim/core/warnings.hpp"
#include "workflows/library/echofield.hpp"

namespace echofield::workflows {

/// An impulse response of the room, from the source that is to be mapped.
struct Recording {
  std::string name;  ///< for messages
  std::vector<float> samples;
  double sample_rate;
  Vec3d receiver;
};

struct Prediction {
  sim::Mesh mesh;
  std::optional<sim::Beam> beam;
  learn::FloorMap map;
  learn::Heatmap heatmap;
  learn::Features features;  ///< what the network was given
  Warnings warnings;
};

/// The recordings take the place of the request's responses and receivers. Throws InputError.
Prediction predict_heatmaps(const MapRequest& request, std::span<const Recording> recordings);

/// The beam at `azimuth_deg`. Throws InputError unless just the directional models have one.
std::optional<sim::Beam> beam_for(learn::Directional directional, const std::string& model_name,
                                  std::optional<double> azimuth_deg);

/// Throws InputError if there are more than `most`.
void check_reference_count(std::size_t count, int most);

}  // namespace echofield::workflows
