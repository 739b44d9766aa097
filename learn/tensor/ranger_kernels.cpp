#include "learn/tensor/chunks.hpp"
#include "learn/tensor/ranger.hpp"

namespace echofield::learn::operations {
namespace {

constexpr float kRangerEpsilon = 1e-8F;
/// Threads that share a unit, taking its chunks in turn.
constexpr int kTeam = kGpuLayout ? 32 : 1;

/// Units whose length is a multiple of a chunk also start at one.
template <class Kernel>
struct OverUnits {
  const RangerUnit* units;
  Kernel kernel;
  ECHOFIELD_KERNEL void operator()(Index thread) const {
    const RangerUnit unit = units[thread / kTeam];
    if (unit.length % kChunk == 0) {
      kernel.template run<kChunk>(unit, thread);
    } else {
      kernel.template run<1>(unit, thread);
    }
  }
};

struct PartialSums {
  const float *gradients, *values;
  float* sums;
  template <int N>
  ECHOFIELD_KERNEL void run(const RangerUnit& unit, Index thread) const {
    Floats<N> total = 0.0F, squares = 0.0F, value_squares = 0.0F;
    for (Index i = thread % kTeam * N; i < unit.length; i += Index{kTeam} * N) {
      const Floats<N> gradient = load<N>(gradients + unit.offset + i);
      const Floats<N> value = load<N>(values + unit.offset + i);
      total += gradient;
      squares += gradient * gradient;
      value_squares += value * value;
    }
    sums[3 * thread] = sum(total);
    sums[3 * thread + 1] = sum(squares);
    sums[3 * thread + 2] = sum(value_squares);
  }
};

struct ReduceUnit {
  const RangerUpdate* update;
  const float* sums;
  const RangerTensor* tensors;
  RangerUnit* units;
  ECHOFIELD_KERNEL void operator()(Index number) const {
    const RangerUpdate& u = *update;
    double total = 0, squares = 0, value_squares = 0;
    for (Index thread = number * kTeam; thread < (number + 1) * kTeam; ++thread) {
      total += sums[3 * thread];
      squares += sums[3 * thread + 1];
      value_squares += sums[3 * thread + 2];
    }
    RangerUnit& unit = units[number];
    unit.value_norm = sqrtf(static_cast<float>(value_squares));
    const float norm = sqrtf(static_cast<float>(squares));
    const float limit = u.clipping * max(unit.value_norm, u.clipping_floor);
    unit.clip = norm > limit ? limit / max(norm, 1e-6F) : 1.0F;
    unit.mean = total / unit.length;
    unit.centre = tensors[unit.tensor].centralised ? static_cast<float>(unit.mean) : 0.0F;
    unit.spread = max(squares - total * unit.mean, 0.0) * unit.clip * unit.clip;
    unit.squares = squares;
  }
};

struct ReduceTensor {
  const RangerUnit* units;
  RangerTensor* tensors;
  ECHOFIELD_KERNEL void operator()(Index number) const {
    RangerTensor& tensor = tensors[number];
    double spread = 0, offsets = 0, squares = 0, count = 0;
    for (int i = 0; i < tensor.units; ++i) {
      const RangerUnit& unit = units[tensor.first_unit + i];
      const double offset = (unit.mean - unit.centre) * unit.clip;
      spread += unit.spread;
      offsets += unit.length * offset * offset;
      squares += unit.squares;
      count += unit.length;
    }
    tensor.first_scale = tensor.second_scale = 1;
    if (count > 2) {
      // The gradient is divided by its deviation for the variance, and once more for the momentum.
      const float deviation = sqrtf(static_cast<float>(spread / (count - 1)));
      tensor.first_scale = 1 / (deviation + kRangerEpsilon);
      tensor.second_scale = 1 / (deviation * tensor.first_scale + kRangerEpsilon);
    }
    tensor.squares = squares;
    tensor.scaled_squares = (spread + offsets) * tensor.first_scale * tensor.first_scale;
  }
};

/// The sum of the variances follows the same rule as each of them, so it needs no sweep.
struct ReduceTotals {
  const RangerUpdate* update;
  Index count;
  const RangerTensor* tensors;
  RangerTotals* totals;
  float* squared_norm;
  ECHOFIELD_KERNEL void operator()(Index /*only*/) const {
    const RangerUpdate& u = *update;
    double squares = 0, scaled_squares = 0;
    for (Index i = 0; i < count; ++i) {
      squares += tensors[i].squares;
      scaled_squares += tensors[i].scaled_squares;
    }
    *squared_norm = static_cast<float>(squares);
    const double total = u.variance_kept * totals->variance_sum + u.variance_taken * scaled_squares;
    const float typical = sqrtf(static_cast<float>(total * u.variance_correction / u.value_count));
    *totals = {total, typical > 0 ? 1 - u.weight_decay * u.learning_rate / typical : 1.0F};
  }
};

/// log(1 + exp(z)) for z ≥ 0, to a few parts in a million, by series that vectorise.
template <int N>
ECHOFIELD_KERNEL Floats<N> softplus(Floats<N> z) {
  const Floats<N> x = min(z, Floats<N>(20.0F)) * (-1.0F / 32);
  Floats<N> e =
      1.0F + x * (1.0F + x * (0.5F + x * (1.0F / 6 + x * (1.0F / 24 + x * (1.0F / 120)))));
  e *= e;
  e *= e;
  e *= e;
  e *= e;
  e *= e;
  const Floats<N> t = e / (2.0F + e);  // log(1 + e) = 2 artanh t
  const Floats<N> s = t * t;
  return z + t * (2.0F + s * (2.0F / 3 + s * (2.0F / 5 + s * (2.0F / 7 + s * (2.0F / 9)))));
}

struct Move {
  const RangerUpdate* update;
  const RangerTensor* tensors;
  const RangerTotals* totals;
  const float* gradients;
  float *variance, *slow_values, *values;
  template <int N>
  ECHOFIELD_KERNEL void run(const RangerUnit& unit, Index thread) const {
    // Copies, so that no store seems to change them.
    const Move own = *this;
    const RangerUpdate u = *update;
    const float scale = unit.clip * tensors[unit.tensor].first_scale;
    const float taken = u.momentum_taken * tensors[unit.tensor].second_scale;
    const float pull =
        2 * u.norm_loss * (1 - 1 / (totals->kept * unit.value_norm + kRangerEpsilon));
    const float kept = totals->kept * (1 - u.learning_rate * pull);
    const Index end = unit.offset + unit.length;
    for (Index at = unit.offset + thread % kTeam * N; at < end; at += Index{kTeam} * N) {
      own.move(u, (load<N>(own.gradients + at) - unit.centre) * scale, taken, kept, at);
    }
  }

  template <int N>
  ECHOFIELD_KERNEL void move(const RangerUpdate& u, Floats<N> gradient, float taken, float kept,
                             Index at) const {
    const Floats<N> second =
        u.variance_kept * load<N>(variance + at) + u.variance_taken * gradient * gradient;
    const Floats<N> first = u.momentum_kept * load<N>(u.momentum + at) + taken * gradient;
    store(second, variance + at);
    store(first, u.momentum + at);
    const Floats<N> deviation = sqrt(second * u.variance_correction) + kRangerEpsilon;
    Floats<N> value =
        kept * load<N>(values + at) - u.step_size * u.softplus_beta *
                                          (first + first - load<N>(u.other_momentum + at)) /
                                          softplus(u.softplus_beta * deviation);
    if (u.lookahead > 0) {
      value = u.lookahead * value + (1 - u.lookahead) * load<N>(slow_values + at);
      store(value, slow_values + at);
    }
    store(value, values + at);
  }
};

}  // namespace

void ranger(RangerState& state, const float* gradients, float* values, float* squared_norm) {
  const auto unit_count = static_cast<Index>(state.units.size());
  const auto tensor_count = static_cast<Index>(state.tensors.size());
  state.partial_sums.resize(3 * unit_count * kTeam);
  const RangerUpdate* update = state.update.data();
  RangerUnit* units = state.units.data();
  RangerTensor* tensors = state.tensors.data();
  float* sums = state.partial_sums.data();
  launch("learn::ranger_sums", unit_count * kTeam,
         OverUnits<PartialSums>{units, {gradients, values, sums}});
  launch("learn::ranger_units", unit_count, ReduceUnit{update, sums, tensors, units});
  launch("learn::ranger_tensors", tensor_count, ReduceTensor{units, tensors});
  launch("learn::ranger_totals", 1,
         ReduceTotals{update, tensor_count, tensors, state.totals.data(), squared_norm});
  launch("learn::ranger_move", unit_count * kTeam,
         OverUnits<Move>{units,
                         {update, tensors, state.totals.data(), gradients, state.variance.data(),
                          state.slow_values.data(), values}});
}

}  // namespace echofield::learn::operations
