#pragma once

#include "sim/trace/counting.hpp"
#include "sim/trace/results.hpp"

namespace echofield::sim {

/// Decides, from the spread of parameters between rounds, when a trace has had enough.
class Convergence {
 public:
  ECHOFIELD_KERNEL Convergence(const Team& team, const Batch& batch, const UnitView& view)
      : team_(team), batch_(batch), view_(view), outcome_(view.progress->outcome) {}

  /// To be called after each round.
  ECHOFIELD_KERNEL void check() const {
    const RayBudget& budget = view_.budget;
    Checks& checks = view_.progress->checks;
    const bool spent =
        outcome_.rounds >= budget.most_rounds || outcome_.segments >= budget.most_segments;
    if (outcome_.rounds < checks.next_round && !spent) return;
    const ReceiverVolumes& late = view_.receivers.late;
    team_.each(is_flushed() || probe_count() == 0 ? 0 : late.count,
               [&](int number) { flush(batch_, view_, late.first_slot + number, false); });
    team_.each(probe_count(), [&](int number) { measure(number); });
    team_.single([&] {
      checks.last_round = outcome_.rounds;
      ++checks.count;
      outcome_.finished = spent;
      if (outcome_.rounds < budget.least_rounds) return;
      const float excess = max(max(variance(0), variance(1)), variance(2)) - 1;
      outcome_.converged = excess <= 0;
      outcome_.finished |= outcome_.converged;
      // Halfway to where it should converge.
      checks.next_round =
          outcome_.rounds + static_cast<int>(excess / 2 * static_cast<float>(outcome_.rounds));
    });
  }

 private:
  /// Standard errors to reach, as a root mean square over receivers and bands.
  static constexpr float kT30Target = 0.024F, kEdtTarget = 0.033F, kC50TargetDb = 0.42F;
  /// Past this, what comes late is too faint for its exact level to matter.
  static constexpr float kClearestDb = 30;
  /// A parameter can be ill-conditioned, like EDT where direct sound is nine tenths of the whole.
  /// One such must not hold up the rest.
  static constexpr float kLargestVariance = 4;

  ECHOFIELD_KERNEL bool is_flushed() const { return view_.progress->counting.to_m == 0; }

  ECHOFIELD_KERNEL int probe_count() const {
    const bool adaptive = view_.budget.least_rounds < view_.budget.most_rounds;
    return adaptive ? min(view_.receivers.count, kProbes) : 0;
  }

  ECHOFIELD_KERNEL void measure(int number) const {
    // Slots are in spatial order, so even steps spread the probes out.
    const int slot = number * view_.receivers.count / probe_count();
    if (!is_flushed()) flush(batch_, view_, slot, false);
    Parameters& measured = view_.parameters[slot];
    ThreadScratch& scratch = view_.scratch[number % team_.width()];
    Arrivals arrivals = arrivals_at(batch_, view_, slot);
    blend(view_.receivers, slot, view_.tally.sums, kMaxBins, arrivals.bins, scratch.tail);
    arrivals.tail_sums = scratch.tail;
    Measurer(arrivals, scratch.measurer).measure(measured);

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
    // Welford's update: rounds m to n move the mean by (n - m) / n of their own deviation.
    const auto n = static_cast<float>(outcome_.rounds);
    const auto m = static_cast<float>(view_.progress->checks.last_round);
    ProbeReceiver& probe = view_.probes[number];
    for (int i = 0; i < 3; ++i) {
      const Bands step = estimate[i] - probe.estimate[i];
      const Bands square = select(step * step >= 0.0F, step * step * (n * m / (n - m)), Bands(0));
      probe.squares[i] = m == 0 ? Bands(0) : probe.squares[i] + square;
      probe.estimate[i] = estimate[i];
    }
  }

  /// The mean over the probes and bands, in units of the target.
  ECHOFIELD_KERNEL float variance(int parameter) const {
    const float scale =
        1 / static_cast<float>(outcome_.rounds * (view_.progress->checks.count - 1));
    Bands total = 0, count = 0;
    for (int number = 0; number < probe_count(); ++number) {
      const ProbeReceiver& probe = view_.probes[number];
      const auto defined = probe.estimate[parameter] > -1e30F;
      total +=
          select(defined, min(probe.squares[parameter] * scale, Bands(kLargestVariance)), Bands(0));
      count += select(defined, Bands(1), Bands(0));
    }
    return sum(total) / max(sum(count), 1.0F);
  }

  const Team& team_;
  const Batch& batch_;
  const UnitView& view_;
  Outcome& outcome_;
};

}  // namespace echofield::sim
