#include "sim/core/kokkos.hpp"
#include "sim/echogram/measurer.hpp"
#include "sim/trace/convergence.hpp"

namespace echofield::sim {
namespace {

using ProbeReceiver = Convergence::ProbeReceiver;

/// Receivers that stand for the rest. Slots are in spatial order, so even steps spread them out.
constexpr int kProbes = 48;
/// Standard errors to reach, as a root mean square over receivers and bands.
constexpr float kT30Target = 0.024F, kEdtTarget = 0.033F, kC50TargetDb = 0.42F;
/// Past this, what comes late is too faint for its exact level to matter.
constexpr float kClearestDb = 30;

struct ProbeMeasurer {
  Results results;
  ProbeReceiver* probes;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const auto [unit, number] = UnitItem(index, kProbes);
    const UnitView& view = results.batch.units[unit];
    const int count = min(view.receivers.count, kProbes);
    const bool adaptive = view.budget.least_rounds < view.budget.most_rounds;
    if (number >= count || results.progress[unit].finished || !adaptive) return;
    Parameters measured;
    Measurer(results.at(unit, number * view.receivers.count / count)).measure(measured);

    const auto bands = [](const float(&values)[kReportedBands]) {
      Bands all = undefined();
      for (int band = 0; band < kReportedBands; ++band) all.set(band, values[band]);
      return all;
    };
    const auto logarithm = [](Bands x) {
      return select(x > 0.0F, log2(x) * (1 / kLog2OfE), undefined());
    };
    const Bands estimate[3] = {
        logarithm(bands(measured.t30_s)) * (1 / kT30Target),
        logarithm(bands(measured.edt_s)) * (1 / kEdtTarget),
        min(Bands(kClearestDb), bands(measured.c50_db)) * (1 / kC50TargetDb)};
    // Welford's update: round n moves the mean by 1/n of its own deviation.
    const auto n = static_cast<float>(results.progress[unit].rounds);
    ProbeReceiver& probe = probes[index];
    for (int i = 0; i < 3; ++i) {
      const Bands step = estimate[i] - probe.estimate[i];
      const Bands square = select(step * step >= 0.0F, step * step * (n * (n - 1)), Bands(0));
      probe.squares[i] = n == 1 ? Bands(0) : probe.squares[i] + square;
      probe.estimate[i] = estimate[i];
    }
  }
};

struct ConvergenceChecker {
  /// A parameter can be ill-conditioned, like EDT where direct sound is nine tenths of the whole.
  /// One such must not hold up the rest.
  static constexpr float kLargestVariance = 4;

  Results results;
  const ProbeReceiver* probes;

  ECHOFIELD_KERNEL void operator()(std::int64_t unit) const {
    Progress& progress = results.progress[unit];
    const UnitView& view = results.batch.units[unit];
    if (progress.finished) return;
    progress.finished = progress.segments >= view.budget.most_segments;
    if (progress.rounds < view.budget.least_rounds) return;
    const auto n = static_cast<float>(progress.rounds);
    progress.converged = true;
    for (int i = 0; i < 3 && view.budget.least_rounds < view.budget.most_rounds; ++i) {
      Bands excess = 0;
      for (int number = 0; number < min(view.receivers.count, kProbes); ++number) {
        const ProbeReceiver& probe = probes[unit * kProbes + number];
        const Bands variance = min(probe.squares[i] * (1 / (n * (n - 1))), Bands(kLargestVariance));
        excess += select(probe.estimate[i] > -1e30F, variance - 1.0F, Bands(0));
      }
      progress.converged = progress.converged && sum(excess) <= 0;
    }
    progress.finished |= progress.converged || progress.rounds >= view.budget.most_rounds;
  }
};

struct RowMeasurer {
  Results results;
  Parameters* parameters;
  Definitions definitions;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const auto [unit, slot] = UnitItem(index, results.batch.slots);
    const UnitView& view = results.batch.units[unit];
    if (slot >= view.receivers.count) return;
    Measurer(results.at(unit, slot))
        .measure(parameters[view.first_row + view.receivers.by_slot[slot].row], definitions);
  }
};

}  // namespace

void Convergence::check(const Results& results) {
  const std::int64_t units = results.batch.unit_count;
  probes_.resize(units * kProbes);
  launch("sim::measure_probes", units * kProbes, ProbeMeasurer{results, probes_.data()});
  launch("sim::check_convergence", units, ConvergenceChecker{results, probes_.data()});
}

std::vector<Parameters> Convergence::measure(const Results& results, std::int64_t rows,
                                             Definitions definitions) {
  parameters_.resize(rows);
  launch("sim::measure", results.batch.all_slots(),
         RowMeasurer{results, parameters_.data(), definitions});
  return parameters_.to_host();
}

}  // namespace echofield::sim
