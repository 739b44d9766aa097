#include "workflows/cli/commands/localizer_tables.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "io/text/numbers.hpp"

namespace echofield::workflows {
namespace {

constexpr std::array kKeys{"azimuth_deg", "elevation_deg", "distance_m"};
constexpr std::array kHeadings{"azimuth (°)", "elevation (°)", "distance (m)"};

std::string cell_of(const learn::LocalizerScore& score) {
  if (score.outliers.count == 0) return "-";
  const std::string inliers =
      score.inliers.count == 0
          ? "none"
          : fmt::format("{:.2f} ± {:.2f}", score.inliers.mean(), score.inliers.deviation());
  return fmt::format("{} ({:.1f}%)", inliers, 100 * score.outliers.mean());
}

}  // namespace

void LocalizerReport::print_tables() const {
  fmt::print(
      "Sources: {} ({} left out). Errors are mean ± deviation of the inliers, and the share of\n"
      "outliers: those of {:g}°, {:g}° or {:g} m and more.\n\n",
      io::with_commas(sources), io::with_commas(left_out), learn::kOutlierErrors[0],
      learn::kOutlierErrors[1], learn::kOutlierErrors[2]);
  std::size_t width = 0;
  for (const ScoredMethod& row : rows) width = std::max(width, row.name.size());
  fmt::print("{:<{}}{:>23}{:>23}{:>23}\n", "", width, kHeadings[0], kHeadings[1], kHeadings[2]);
  for (const ScoredMethod& row : rows) {
    fmt::print("{:<{}}{:>23}{:>23}{:>23}\n", row.name, width, cell_of(row.scores[0]),
               cell_of(row.scores[1]), cell_of(row.scores[2]));
  }
  if (!notes.empty()) fmt::print("\n");
  for (const std::string& note : notes) fmt::print("{}\n", note);
}

void LocalizerReport::print_json() const {
  using Json = nlohmann::ordered_json;
  Json json{{"task", "localizer"},
            {"sources", sources},
            {"left_out", left_out},
            {"trained_sources", trained_sources},
            {"data_solver_version", solver_version},
            {"notes", notes}};
  json["also"] = Json::array();
  for (const ScoredMethod& row : rows) {
    Json& entry = row.key.empty() ? json["also"].emplace_back() : json[row.key];
    entry["name"] = row.name;
    for (int c = 0; c < row.coordinates; ++c) {
      const learn::LocalizerScore& score = row.scores[c];
      entry[kKeys[c]] = {{"mean", score.inliers.mean()},
                         {"deviation", score.inliers.deviation()},
                         {"outliers", score.outliers.mean()},
                         {"mean_of_all", score.all.mean()},
                         {"expected", score.expected.mean()}};
    }
  }
  fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace echofield::workflows
