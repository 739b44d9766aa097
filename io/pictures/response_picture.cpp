#include "io/pictures/response_picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "io/pictures/axes.hpp"
#include "sim/core/portable.hpp"

namespace echofield::io {
namespace {

constexpr std::size_t kColumns = 1500;
constexpr double kLowestDb = -60;

/// The extremes of each column of samples, so that no peak is lost.
void draw_waveform(Page& page, Axes axes, std::span<const float> samples, double sample_rate) {
  float peak = 0;
  for (const float sample : samples) peak = std::max(peak, std::abs(sample));
  if (peak > 0) axes.y = {-1.08 * peak, 1.08 * peak};
  const std::size_t stride = divide_up(samples.size(), kColumns);
  std::vector<Spot> spots;
  for (std::size_t first = 0; first < samples.size(); first += stride) {
    const auto column = samples.subspan(first, std::min(stride, samples.size() - first));
    const auto [low, high] = std::ranges::minmax(column);
    const double time_s = static_cast<double>(first) / sample_rate;
    spots.push_back(axes.at(time_s, low));
    spots.push_back(axes.at(time_s, high));
  }
  page.line(spots, 0.4, scale_colour(0.25));
  axes.draw(page, "time since emission (s)", "amplitude (1 at 1 m)");
}

void draw_decays(Page& page, const Axes& axes, const sim::Analysis& analysis) {
  for (int band = 0; band < kReportedBands; ++band) {
    const sim::BandAnalysis& measured = analysis.bands[band];
    const Colour colour = scale_colour(0.92 * band / (kReportedBands - 1));
    std::vector<Spot> spots;
    for (std::size_t i = 0; i < measured.decay.size(); ++i) {
      const double time_s = analysis.onset_s + static_cast<double>(i) * analysis.step_s;
      const double level_db = 10 * std::log10(measured.decay[i]);
      if (!(level_db >= kLowestDb) || time_s > axes.x.high) break;
      spots.push_back(axes.at(time_s, level_db));
    }
    page.line(spots, 1, colour);

    const Spot key{axes.box.right() + 8, axes.box.top + 20 + 12 * band};
    const double t30_s = measured.t30_s.value;
    page.line(key, {key.x + 12, key.y}, 1.5, colour);
    page.text({key.x + 52, key.y}, fmt::format("{:g} Hz", band_centre_hz(band)), {.anchor = 1});
    page.text({key.x + 86, key.y}, std::isnan(t30_s) ? "none" : fmt::format("{:.2f} s", t30_s),
              {.anchor = 1});
  }
  page.text({axes.box.right() + 94, axes.box.top + 7}, "T30", {.anchor = 1});
  axes.draw(page, "time since emission (s)", "energy still to come (dB)");
}

}  // namespace

void draw_response(const std::filesystem::path& path, const std::string& title,
                   std::span<const float> samples, double sample_rate,
                   const sim::Analysis& analysis) {
  const double length_s =
      static_cast<double>(std::max<std::size_t>(samples.size(), 1)) / sample_rate;
  const Interval time{-0.01 * length_s, length_s};
  Page page(path, 480, 345);
  page.text({10, 12}, title, {.size = 9.5, .anchor = 0, .bold = true});
  draw_waveform(page, {{54, 28, 320, 110}, time, {-1, 1}}, samples, sample_rate);
  draw_decays(page, {{54, 174, 320, 140}, time, {kLowestDb, 2}}, analysis);
  page.save();
}

}  // namespace echofield::io
