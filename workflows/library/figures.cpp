#include "workflows/library/figures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

namespace echofield::workflows {

Warnings missing_figures(const sim::Analysis& analysis) {
  using Names = std::vector<std::string_view>;
  std::map<std::pair<Names, std::string>, std::vector<double>> bands_hz;
  for (int band = 0; band < kReportedBands; ++band) {
    std::map<std::string, Names> names;
    for (const AnalysedParameter& parameter : kAnalysedParameters) {
      const sim::Figure& figure = analysis.bands[band].*parameter.figure;
      if (std::isnan(figure.value)) names[figure.why_missing].push_back(parameter.name);
    }
    for (const auto& [why, list] : names) bands_hz[{list, why}].push_back(band_centre_hz(band));
  }
  Warnings warnings;
  if (analysis.stray_s) {
    warnings.push_back(fmt::format(
        "the sound at {:.1f} ms was taken for a stray one, since the room does not ring after it",
        1000 * *analysis.stray_s));
  }
  for (const auto& [what, hz] : bands_hz) {
    warnings.push_back(fmt::format("no {} at {} Hz: {}", fmt::join(what.first, ", "),
                                   fmt::join(hz, ", "), what.second));
  }
  return warnings;
}

}  // namespace echofield::workflows
