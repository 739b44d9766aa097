#include "workflows/tasks/heatmap/microphone.hpp"

#include <fmt/format.h>

#include "sim/analysis/analysis.hpp"
#include "sim/core/error.hpp"
#include "workflows/library/rows.hpp"
#include "workflows/tasks/training/reading.hpp"
#include "workflows/tasks/training/waveforms.hpp"

namespace echofield::workflows {

void require_directions(const io::Dataset& dataset) {
  if (dataset.store() == io::Store::echograms) return;
  if (dataset.store() == io::Store::waveforms &&
      dataset.settings().response.ambisonic_order >= sim::Beam::kOrder) {
    return;
  }
  throw InputError(fmt::format(
      "{}: beams need echograms, or ambisonic waveforms of order 2 or more; simulate it again with "
      "--set response.store=echograms",
      dataset.folder().string()));
}

Microphone::Microphone(const io::Dataset& dataset, std::optional<sim::Beam> beam)
    : dataset_(dataset), beam_(beam) {
  if (beam) require_directions(dataset);
}

std::vector<sim::Parameters> Microphone::parameters(io::RowRange rows) const {
  if (!beam_) return reading([&] { return dataset_.parameters(rows); });
  if (dataset_.store() == io::Store::echograms)
    return beam_->measure(reading([&] { return dataset_.echograms(rows); }));
  std::vector<sim::Parameters> found;
  for (std::int64_t row = rows.first; row < rows.end(); ++row) {
    found.push_back(
        sim::analyze(signal(row), dataset_.settings().response.sample_rate).parameters());
  }
  return found;
}

std::vector<learn::Figures> Microphone::figures(io::RowRange rows) const {
  std::vector<learn::Figures> found;
  for (const sim::Parameters& row : parameters(rows)) found.push_back(learn::figures_of(row));
  return found;
}

std::vector<float> Microphone::signal(std::int64_t row) const {
  const auto heard = [&](std::span<const float> samples, std::size_t length,
                         const sim::Orientation& orientation = {}) {
    return beam_ ? beam_->signal(samples, length, orientation)
                 : std::vector(samples.data(), samples.data() + length);
  };
  if (dataset_.store() != io::Store::echograms) {
    const io::Waveform waveform = reading([&] { return dataset_.waveform(row); });
    return heard(waveform.samples, waveform.length, reading([&] {
                   return dataset_.orientations({row, 1})[0];
                 }));
  }
  const io::Waveform waveform =
      render_row(reading([&] {
                   return dataset_.echograms({row, 1});
                 }),
                 ambisonic_response(dataset_, beam_ ? sim::Beam::kOrder : 0));
  return heard(waveform.samples, waveform.length);
}

}  // namespace echofield::workflows
