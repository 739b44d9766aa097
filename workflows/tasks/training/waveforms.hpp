#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <span>

#include "io/dataset/dataset.hpp"
#include "sim/core/helpers.hpp"
#include "sim/render/renderer.hpp"

namespace echofield::workflows {

struct DatasetRow {
  const io::Dataset* dataset = nullptr;
  std::int64_t row = 0;
};

/// How a dataset's echograms sound in ambisonics of that order, at its own rate and length.
sim::Response ambisonic_response(const io::Dataset& dataset, int order);

/// Reads the waveforms of many rows, or renders them in the same launches. On a GPU, several
/// threads may use it. They take turns with the device and with the files.
class WaveformReader {
 public:
  enum class Channels { first, all };
  using Use = std::function<void(std::size_t place, std::span<const float> samples)>;

  explicit WaveformReader(Channels channels);

  /// Has the helpers call `use` for each row, with its channels end to end.
  void read(std::span<const DatasetRow> rows, Helpers& helpers, const Use& use);

 private:
  struct Kept {
    explicit Kept(const sim::Response& given) : response(given), renderer(given) {}
    sim::Response response;
    sim::Renderer renderer;
  };

  sim::Renderer& renderer_for(const sim::Response& response);
  /// The rows at those places, which are all of one dataset.
  void render(std::span<const DatasetRow> rows, std::span<const std::size_t> places,
              Helpers& helpers, const Use& use);

  Channels channels_;
  std::size_t floats_at_once_;
  std::list<Kept> kept_;
};

}  // namespace echofield::workflows
