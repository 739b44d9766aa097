#include "workflows/library/job/listed_positions.hpp"

#include <algorithm>

#include "workflows/library/job/faults.hpp"

namespace echofield::workflows {
namespace {

/// Names what the table has and the job overrules.
void warn_of_replaced(const io::JobFile& job, bool sources, const std::vector<io::Point>& rows,
                      Warnings& warnings) {
  if (rows.empty()) return;
  const auto warn = [&](const std::string& what, const std::string& key) {
    warnings.push_back(fmt::format("{}: its {} not used, since the job gives {}",
                                   job.positions_file->string(), what, key));
  };
  const std::string role = sources ? "sources" : "receivers";
  if (!(sources ? job.positions.sources : job.positions.receivers).empty())
    return warn(role + " are", "positions." + role);
  if (!sources && job.grid) return warn(role + " are", "positions.grid");
  constexpr std::array kAngles{std::pair{"yaw", &sim::Orientation::yaw_deg},
                               std::pair{"pitch", &sim::Orientation::pitch_deg},
                               std::pair{"roll", &sim::Orientation::roll_deg}};
  for (std::size_t i = 0; i < kAngles.size(); ++i) {
    const auto is_turned = [&](const io::Point& row) {
      return row.orientation.*kAngles[i].second != 0;
    };
    if (!(sources ? job.source_angles_deg : job.angles_deg)[i].empty() &&
        std::ranges::any_of(rows, is_turned)) {
      warn(fmt::format("{}' {} is", role, kAngles[i].first),
           (sources ? io::kSourceAngleKeys : io::kAngleKeys)[i]);
    }
  }
}

}  // namespace

io::Positions listed_positions(const io::JobFile& job, Warnings& warnings) {
  io::Positions positions;
  if (job.positions_file) {
    positions = io::read_positions(existing(*job.positions_file, job, "positions.file"),
                                   job.settings.directivity != nullptr, warnings);
    warn_of_replaced(job, true, positions.sources, warnings);
    warn_of_replaced(job, false, positions.receivers, warnings);
  }
  if (!job.positions.sources.empty()) positions.sources = job.positions.sources;
  if (!job.positions.receivers.empty()) positions.receivers = job.positions.receivers;
  const std::string place = job.positions_file ? job.positions_file->string() : job.name;
  if (positions.sources.empty()) {
    fail(place, "there is no source; give positions.sources, or rows in positions.file");
  }
  if (positions.receivers.empty() && !job.grid) {
    fail(place,
         "there is no receiver; give positions.receivers, positions.grid, or rows in "
         "positions.file");
  }
  return positions;
}

}  // namespace echofield::workflows
