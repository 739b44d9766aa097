#include "workflows/tasks/training/waveforms.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "io/hdf5/hdf5.hpp"
#include "workflows/tasks/training/reading.hpp"

namespace echofield::workflows {
namespace {

struct StoredEchograms {
  sim::Echograms echograms;
  std::vector<sim::Orientation> orientations;  ///< empty if they are not wanted
};

/// Rows that follow each other are read together.
StoredEchograms read_echograms(std::span<const DatasetRow> rows,
                               std::span<const std::size_t> places, bool oriented) {
  const io::Dataset& dataset = *rows[places[0]].dataset;
  StoredEchograms stored;
  for (std::size_t next = 0; next < places.size();) {
    io::RowRange range{rows[places[next]].row, 0};
    for (; next < places.size() && rows[places[next]].row == range.end(); ++next) ++range.count;
    const auto lock = io::hdf5::lock();
    const sim::Echograms run = dataset.echograms(range);
    for (std::size_t i = 0; i < run.size(); ++i) stored.echograms.push_back(run[i]);
    if (oriented)
      std::ranges::copy(dataset.orientations(range), std::back_inserter(stored.orientations));
  }
  return stored;
}

}  // namespace

sim::Response ambisonic_response(const io::Dataset& dataset, int order) {
  const sim::Response& stored = dataset.settings().response;
  return {.ambisonic_order = order,
          .sample_rate = stored.sample_rate,
          .seconds = stored.seconds,
          .crop = stored.crop};
}

// The emulated GPU's own preference is a CPU's, which would hide how seldom a GPU waits.
WaveformReader::WaveformReader(Channels channels)
    : channels_(channels),
      floats_at_once_(device::kKind == device::Kind::emulated ? device::memory_budget() / 256
                                                              : sim::Renderer::preferred_floats()) {
}

void WaveformReader::read(std::span<const DatasetRow> rows, Helpers& helpers, const Use& use) {
  std::map<const io::Dataset*, std::vector<std::size_t>> by_dataset;
  for (std::size_t place = 0; place < rows.size(); ++place)
    by_dataset[rows[place].dataset].push_back(place);
  for (const auto& group : by_dataset) {
    const std::vector<std::size_t>& places = group.second;
    if (group.first->store() == io::Store::echograms) {
      render(rows, places, helpers, use);
      continue;
    }
    helpers.share(places.size(), [&](std::size_t i) {
      const io::Waveform waveform =
          reading([&] { return group.first->waveform(rows[places[i]].row); });
      const std::span<const float> samples = waveform.samples;
      use(places[i], channels_ == Channels::all ? samples : samples.first(waveform.length));
    });
  }
}

sim::Renderer& WaveformReader::renderer_for(const sim::Response& response) {
  const auto found = std::ranges::find(kept_, response, &Kept::response);
  return (found != kept_.end() ? *found : kept_.emplace_back(response)).renderer;
}

void WaveformReader::render(std::span<const DatasetRow> rows, std::span<const std::size_t> places,
                            Helpers& helpers, const Use& use) {
  const io::Dataset& dataset = *rows[places[0]].dataset;
  const bool all = channels_ == Channels::all;
  const sim::Response response = all ? dataset.settings().response : ambisonic_response(dataset, 0);
  const StoredEchograms stored = read_echograms(rows, places, all);
  for (std::size_t first = 0, count = 0; first < places.size(); first += count) {
    std::vector<std::size_t> starts{0};
    for (count = 0; first + count < places.size() && starts.back() < floats_at_once_; ++count) {
      starts.push_back(starts.back() +
                       response.channels() *
                           sim::response_length(stored.echograms[first + count], response));
    }
    const std::span<const sim::Orientation> orientations = stored.orientations;
    auto lock = device::lock();
    const auto arriving = renderer_for(response).start(
        stored.echograms, first, count, all ? orientations.subspan(first, count) : orientations);
    lock = {};
    const std::span<const float> samples = arriving->wait();
    helpers.share(count, [&](std::size_t i) {
      use(places[first + i], samples.subspan(starts[i], starts[i + 1] - starts[i]));
    });
  }
}

}  // namespace echofield::workflows
