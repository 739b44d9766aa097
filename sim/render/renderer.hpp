#pragma once

#include <memory>
#include <span>

#include "sim/core/outgoing.hpp"
#include "sim/echogram/echograms.hpp"
#include "sim/scene/orientation.hpp"
#include "sim/scene/settings.hpp"

namespace echofield::sim {

/// Turns echograms into waveforms. The same echogram always gives the same samples.
class Renderer {
 public:
  explicit Renderer(const Response& response);
  ~Renderer();

  /// In place of the response's own.
  void set_length(std::optional<double> seconds, bool crop);

  /// How many floats a call of `render` should produce to run at full speed.
  static std::size_t preferred_floats();

  /// Renders `count` rows from `first`, end to end, each as channels × `response_length`.
  /// Their receivers face +x, unless each has an orientation. The result lasts until the next call.
  std::span<const float> render(const Echograms& echograms, std::size_t first, std::size_t count,
                                std::span<const Orientation> orientations = {});
  /// The same, without waiting for the samples. They last while they are held.
  std::shared_ptr<Outgoing<float>> start(const Echograms& echograms, std::size_t first,
                                         std::size_t count,
                                         std::span<const Orientation> orientations = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace echofield::sim
