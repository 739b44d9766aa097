#include "workflows/datasets/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "io/dataset/layout.hpp"
#include "io/text/numbers.hpp"
#include "workflows/library/simulate/trace_warnings.hpp"

namespace echofield::workflows {
namespace {

constexpr std::int64_t kRowsAtOnce = 8192;

std::string response_text(const io::Dataset& dataset) {
  const sim::Response& response = dataset.settings().response;
  const std::string format =
      response.is_array()             ? "an array of " + io::counted(response.channels(), "capsule")
      : response.binaural             ? "binaural (left, right)"
      : response.ambisonic_order == 0 ? "mono"
                                      : fmt::format("ambisonic, order {} ({} channels, ACN/SN3D)",
                                                    response.ambisonic_order, response.channels());
  return fmt::format("{}, {} Hz, {}{:.4g} s", format, response.sample_rate,
                     response.seconds ? "" : "up to ",
                     static_cast<double>(dataset.longest()) / response.sample_rate);
}

std::string scenes_text(const io::Dataset& dataset) {
  std::set<std::int64_t> geometries;
  std::int64_t sources = 0;
  std::int64_t receivers = 0;
  for (std::int64_t scene = 0; scene < dataset.scene_count(); ++scene) {
    const io::SceneEntry& entry = dataset.entry(scene);
    geometries.insert(entry.geometry_id);
    sources += entry.sources;
    receivers += entry.receivers;
  }
  return fmt::format("{} ({} {}, {}, {})", io::with_commas(dataset.scene_count()),
                     io::with_commas(std::ssize(geometries)),
                     geometries.size() == 1 ? "geometry" : "geometries",
                     io::counted(sources, "source"), io::counted(receivers, "receiver"));
}

struct Spread {
  std::int64_t count = 0;
  double sum = 0;
  double squares = 0;

  void add(double value) {
    if (!std::isfinite(value)) return;
    count += 1;
    sum += value;
    squares += value * value;
  }
  std::string text(int decimals) const {
    if (count == 0) return "-";
    const double mean = sum / static_cast<double>(count);
    const double variance = std::max(0.0, squares / static_cast<double>(count) - mean * mean);
    return fmt::format("{:.{}f} ({:.{}f})", mean, decimals, std::sqrt(variance), decimals);
  }
};

std::string parameter_table(const io::Dataset& dataset) {
  constexpr std::array kLabels{"T30 s", "EDT s", "C50 dB", "DRR dB"};
  constexpr std::array kDecimals{2, 2, 1, 1};
  std::array<std::array<Spread, kReportedBands>, kLabels.size()> spreads{};
  for (std::int64_t first = 0; first < dataset.row_count(); first += kRowsAtOnce) {
    const std::int64_t count = std::min(kRowsAtOnce, dataset.row_count() - first);
    for (const sim::Parameters& row : dataset.parameters({first, count})) {
      for (std::size_t kind = 0; kind < spreads.size(); ++kind) {
        for (int band = 0; band < kReportedBands; ++band) {
          spreads[kind][band].add((row.*io::kParameterColumns[kind].bands)[band]);
        }
      }
    }
  }

  std::string text = fmt::format("{:<11}", "mean (sd)");
  for (int band = 0; band < kReportedBands; ++band)
    text += fmt::format("{:>10} Hz", band_centre_hz(band));
  text += "  undefined\n";
  for (std::size_t kind = 0; kind < spreads.size(); ++kind) {
    text += fmt::format("{:<11}", kLabels[kind]);
    std::int64_t undefined = 0;
    for (const Spread& spread : spreads[kind]) {
      text += fmt::format(" {:>12}", spread.text(kDecimals[kind]));
      undefined += dataset.row_count() - spread.count;
    }
    text += fmt::format(" {:>10}\n", io::with_commas(undefined));
  }
  return text;
}

}  // namespace

std::string describe(const io::Dataset& dataset) {
  const io::TraceTotals& totals = dataset.totals();
  std::string text;
  const auto add = [&](const char* label, const std::string& value) {
    text += fmt::format("{:<11}{}\n", label, value);
  };
  add("dataset", dataset.folder().string());
  add("responses", std::to_string(dataset.row_count()));
  add("scenes", scenes_text(dataset));
  add("format", response_text(dataset));
  add("store",
      fmt::format("{}, {} in {}", io::store_name(dataset.store()), io::size_text(dataset.bytes()),
                  io::counted(dataset.shard_count(), "shard")));
  add("rays",
      fmt::format("{} in {}, {} leaked", io::with_commas(totals.rays),
                  io::counted(totals.traces, "trace"), io::with_commas(totals.leaked_rays)));
  add("made by", fmt::format("echofield {} on {}, seed {}", dataset.provenance().version,
                             dataset.provenance().device, dataset.settings().seed));
  for (const std::string& warning : warnings_of(dataset)) add("warning", warning);
  return text + "\n" + parameter_table(dataset);
}

}  // namespace echofield::workflows
