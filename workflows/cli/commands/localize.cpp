#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/table/csv.hpp"
#include "sim/core/error.hpp"
#include "workflows/cli/command.hpp"
#include "workflows/library/ears.hpp"
#include "workflows/library/locate.hpp"
#include "workflows/library/models/models.hpp"

namespace echofield::workflows {
namespace {

using learn::SoundKind;

std::optional<SoundKind> stated_kind(const Arguments& arguments) {
  const std::string kind = arguments.choice("kind", {"auto", "response", "recording"});
  if (kind == "auto") return {};
  return kind == "response" ? SoundKind::response : SoundKind::recording;
}

std::string cells_of(const learn::Coordinates& values) {
  std::string text;
  for (const double value : values) text += std::isnan(value) ? "," : fmt::format(",{:.2f}", value);
  return text;
}

std::string sentence_of(const learn::Estimate& estimate, SoundKind kind) {
  const auto& [at, spread] = estimate;
  if (std::isnan(at[0])) return "no position";
  return fmt::format(
      "azimuth {:.1f}° ± {:.1f}, elevation {:.1f}° ± {:.1f}, distance {:.2f} m ± {:.2f} (from {})",
      at[0], spread[0], at[1], spread[1], at[2], spread[2],
      kind == SoundKind::response ? "an impulse response" : "a recording");
}

void localize(const Call& call) {
  const Arguments& arguments = call.arguments;
  const bool csv = arguments.has("csv"), spreads = arguments.has("spread");
  if (spreads && !csv) throw InputError("--spread needs --csv; the text always has it");
  const std::optional<SoundKind> stated = stated_kind(arguments);
  const Method method = methods_of(load_localizer(arguments.text("model"))).back();
  if (csv) {
    fmt::print("file,azimuth_deg,elevation_deg,distance_m{}\n",
               spreads ? ",azimuth_spread_deg,elevation_spread_deg,distance_spread_m" : "");
  }

  // One bad file among hundreds must not cost the others' positions.
  std::vector<std::string> faults;
  for (const std::string& file : arguments.texts("FILE")) {
    Located found;
    try {
      found = Hearing(binaural_of(io::read_sound(file), file), stated).locate(method);
    } catch (const InputError& error) {
      faults.emplace_back(error.what());
    }
    const auto& [estimate, kind, warnings] = found;
    for (const std::string& warning : warnings) fmt::print(stderr, "{}: {}\n", file, warning);
    if (csv) {
      fmt::print("{}{}{}\n", io::csv_path(file), cells_of(estimate.position),
                 spreads ? cells_of(estimate.spread) : "");
    } else {
      fmt::print("{}: {}\n", file, sentence_of(estimate, kind));
    }
  }
  if (!faults.empty()) throw InputError(fmt::format("{}", fmt::join(faults, "\n")));
}

const Registration localize_command({
    .name = "localize",
    .summary = "Tell where a sound came from, by what two ears heard",
    .details = "Azimuth is positive to the left, and within ±90°: a source behind the head is "
               "given at its\n"
               "mirror image in front. Each figure comes with the error that the model expects.",
    .operands = {{"FILE", "two channels, the left ear's first, at any rate", Times::at_least_once}},
    .options = {{"model", "MODEL", "a file that train wrote, in place of the shipped model",
                 Times::at_most_once, kShippedModel},
                {"csv", "", "print file,azimuth_deg,elevation_deg,distance_m"},
                {"spread", "", "add the three expected errors to the CSV"},
                {"kind", "auto|response|recording",
                 "whether the files are impulse responses, or sound such as speech",
                 Times::at_most_once, "auto"},
                device_option()},
    .repays_gpu = [](const Arguments&) { return false; },
    .run = localize,
});

}  // namespace
}  // namespace echofield::workflows
