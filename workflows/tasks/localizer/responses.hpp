#pragma once

#include <span>
#include <type_traits>
#include <vector>

#include "workflows/library/ears.hpp"
#include "workflows/tasks/localizer/sources.hpp"
#include "workflows/tasks/training/waveforms.hpp"

namespace echofield::workflows {

/// Turns many sources' responses into what a localizer learns from.
class BinauralReader {
 public:
  static constexpr std::size_t kAtOnce = at_once(1024);

  explicit BinauralReader(Helpers& helpers) : helpers_(helpers) {}
  Helpers& helpers() const { return helpers_; }

  /// The results of `describe(source, response)`, which runs on any thread.
  template <class Describe>
  auto read(std::span<const SourceRow> sources, const Describe& describe) {
    std::vector<DatasetRow> rows;
    for (const SourceRow& source : sources) rows.push_back({source.dataset, source.row});
    std::vector<std::invoke_result_t<Describe, SourceRow, learn::Binaural>> results(rows.size());
    reader_.read(rows, helpers_, [&](std::size_t i, std::span<const float> samples) {
      results[i] = describe(sources[i], binaural_of(*sources[i].dataset, samples));
    });
    return results;
  }

 private:
  WaveformReader reader_{WaveformReader::Channels::all};
  Helpers& helpers_;
};

}  // namespace echofield::workflows
