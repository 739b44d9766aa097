#include "workflows/tasks/scaling/overheads.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

#include "workflows/datasets/simulate.hpp"
#include "workflows/runtime/timings.hpp"

namespace echofield::workflows {

double process_age_s() {
  std::ifstream status("/proc/self/stat");
  std::string skipped;
  std::getline(status, skipped, ')');
  for (int field = 3; field < 22; ++field) status >> skipped;
  double ticks = 0;
  if (!(status >> ticks)) return 0;
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec) -
         ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

Overheads measure_overheads(std::int64_t scenes, const std::filesystem::path& scratch) {
  const Job job = Job::load("mras", std::array{fmt::format("scene.count={}", scenes)});
  std::int64_t units = 0;
  const double sizing_s = seconds_of([&] { units = plan_of(job).unit_count(); });

  // The rows of one real trace stand for all.
  std::optional<sim::Traced> real;
  const auto repeat = [&](std::span<const sim::Unit> asked) {
    if (!real) real = sim::Tracer(job.settings(), directions_for(job)).trace(asked.first(1));
    sim::Traced traced;
    for (const sim::Unit& unit : asked) {
      for (std::int64_t row = 0; row < unit.rows(); ++row)
        traced.echograms.push_back(real->echograms[row % real->echograms.size()]);
      traced.reports.push_back(real->reports[0]);
    }
    traced.parameters.resize(traced.echograms.size());
    return traced;
  };
  const Timings before = Timed::since();
  const Simulated done = simulate(job, scratch, Ranks(), {.stand_in = repeat});
  const double files_s = Timed::since(before)[static_cast<int>(Activity::io)];
  std::filesystem::remove_all(scratch);
  const auto rows = static_cast<double>(done.made.rows);
  return {.size_s = sizing_s / static_cast<double>(units),
          .write_s = (files_s - done.index.all_s) / rows,
          .index_s = (done.index.all_s - done.index.alone_s) / rows,
          .index_alone_s = done.index.alone_s / static_cast<double>(done.made.shards)};
}

}  // namespace echofield::workflows
