#pragma once

#include <functional>

#include "workflows/job/job.hpp"
#include "workflows/simulate/plan.hpp"

namespace echofield::workflows {

inline constexpr std::int64_t kMaxHeldRows = 1'000'000;

struct HeldRow {
  std::int64_t scene;
  Vec3d source, receiver;
  sim::Orientation orientation;
  sim::Parameters parameters;
};

/// What a dataset of echograms would store, to the bit.
struct Held {
  std::vector<HeldRow> rows;
  sim::Echograms echograms;         ///< none if the job keeps only parameters
  std::vector<sim::Mesh> meshes{};  ///< by scene, if there are echograms
  io::TraceTotals totals{};
  Warnings warnings{};  ///< the job's, and those that follow from `totals`
};

/// On this thread alone. Throws InputError for more than kMaxHeldRows.
Held simulate_in_memory(const Job& job);
/// The same for one scene, with the settings of a job.
Held simulate_in_memory(const sim::Settings& settings, const sim::Scene& scene);

}  // namespace echofield::workflows
