#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <utility>

#include "io/sound/sound.hpp"
#include "io/table/csv.hpp"
#include "sim/core/error.hpp"
#include "workflows/cli/command.hpp"
#include "workflows/library/figures.hpp"

namespace echofield::workflows {
namespace {

void print_csv(const std::string& file, std::size_t channel, const sim::Analysis& analysis) {
  for (const AnalysedParameter& parameter : kAnalysedParameters) {
    fmt::print("{},{},{}", io::csv_path(file), channel, parameter.name);
    for (const sim::BandAnalysis& band : analysis.bands) {
      const double value = (band.*parameter.figure).value;
      fmt::print(",{}", std::isnan(value) ? "" : fmt::format("{:.4f}", value));
    }
    fmt::print("\n");
  }
}

void print_table(const std::string& title, const sim::Analysis& analysis) {
  fmt::print("{}: onset at {:.2f} ms\n{:>6}", title, 1000 * analysis.onset_s, "Hz");
  for (int band = 0; band < kReportedBands; ++band) fmt::print("{:>9}", band_centre_hz(band));
  for (const AnalysedParameter& parameter : kAnalysedParameters) {
    fmt::print("\n{} {:>2}", parameter.name, parameter.unit);
    for (const sim::BandAnalysis& band : analysis.bands) {
      const double value = (band.*parameter.figure).value;
      fmt::print("{:>9}",
                 std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, parameter.decimals));
    }
  }
  fmt::print("\n\n");
}

void analyze(const Call& call) {
  const bool csv = call.arguments.has("csv");
  bool header_due = csv;
  // One bad file among hundreds must not cost the others' figures.
  std::vector<std::string> faults;
  for (const std::string& file : call.arguments.texts("FILE")) {
    io::Sound sound;
    try {
      sound = io::read_sound(file);
    } catch (const InputError& error) {
      faults.emplace_back(error.what());
      continue;
    }
    if (std::exchange(header_due, false)) {
      fmt::print("file,channel,parameter,125,250,500,1000,2000,4000\n");
    }
    for (std::size_t channel = 0; channel < sound.channels.size(); ++channel) {
      const sim::Analysis analysis = sim::analyze(sound.channels[channel], sound.sample_rate);
      const std::string title = fmt::format("{}, channel {}", file, channel);
      if (csv) {
        print_csv(file, channel, analysis);
      } else {
        print_table(title, analysis);
      }
      std::fflush(stdout);
      for (const std::string& why : missing_figures(analysis))
        fmt::print(stderr, "{}: {}\n", title, why);
    }
  }
  if (!faults.empty()) throw InputError(fmt::format("{}", fmt::join(faults, "\n")));
}

const Registration analyze_command({
    .name = "analyze",
    .summary = "Give the room-acoustic parameters of impulse responses, by octave",
    .details =
        "T20, T30, EDT, C50, C80, D50 and DRR after ISO 3382-1, with Lundeby's treatment of\n"
        "noise. Where there is no figure, standard error says why.",
    .operands = {{"FILE", "a sound file: WAV, FLAC, AIFF, ...", Times::at_least_once}},
    .options = {{"csv", "", "print file,channel,parameter,125,250,500,1000,2000,4000"}},
    .run = analyze,
});

}  // namespace
}  // namespace echofield::workflows
