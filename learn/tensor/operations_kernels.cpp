#include <cmath>
#include <numeric>

#include "learn/tensor/operations.hpp"
#include "sim/core/kokkos.hpp"

namespace echofield::learn::operations {
namespace {

using Index = std::int64_t;

constexpr bool kOnHost =
    Kokkos::SpaceAccessibility<Kokkos::DefaultExecutionSpace, Kokkos::HostSpace>::accessible;

/// A CPU thread takes all of an item's channels, so that the inner loop vectorises. A GPU thread
/// takes one, so that neighbouring threads touch neighbouring memory.
template <class Kernel>
struct OverChannels {
  Kernel kernel;
  int channels;
  ECHOFIELD_KERNEL void operator()(Index i) const {
    if constexpr (kOnHost) {
      kernel(i, 0, channels);
    } else {
      const int channel = static_cast<int>(i % channels);
      kernel(i / channels, channel, channel + 1);
    }
  }
};

/// Runs `kernel(item, first_channel, end_channel)` over every item and channel.
template <class Kernel>
void launch_channels(const char* label, Index items, int channels, const Kernel& kernel) {
  launch(label, kOnHost ? items : items * channels, OverChannels<Kernel>{kernel, channels});
}

struct Add {
  const float *a, *b;
  float* sum;
  ECHOFIELD_KERNEL void operator()(Index i) const { sum[i] = a[i] + b[i]; }
};

struct Activate {
  const float* x;
  float* y;
  ECHOFIELD_KERNEL void operator()(Index i) const {
    const float v = x[i];
    y[i] = 0.5F * v * (1 + v / sqrtf(1 + v * v));
  }
};

struct ActivateGradient {
  const float *x, *dy;
  float* dx;
  ECHOFIELD_KERNEL void operator()(Index i) const {
    const float v = x[i];
    const float r = 1 / sqrtf(1 + v * v);
    dx[i] = dy[i] * 0.5F * (1 + v * r * (1 + r * r));
  }
};

struct AddBias {
  int channels;
  const float* bias;
  float* y;
  ECHOFIELD_KERNEL void operator()(Index pixel, int first, int end) const {
    for (int c = first; c < end; ++c) y[pixel * channels + c] += bias[c];
  }
};

/// Sums runs of `terms` consecutive vectors.
struct SumRuns {
  Index terms;
  int channels;
  const float* values;
  float* sums;
  ECHOFIELD_KERNEL void operator()(Index run, int first, int end) const {
    float* __restrict__ sum = sums + run * channels;
    for (int c = first; c < end; ++c) sum[c] = 0;
    for (Index term = run * terms; term < (run + 1) * terms; ++term) {
      for (int c = first; c < end; ++c) sum[c] += values[term * channels + c];
    }
  }
};

void sum_runs(Index runs, Index terms, int channels, const float* values, float* sums) {
  launch_channels("learn::sum_runs", runs, channels, SumRuns{terms, channels, values, sums});
}

struct Modulate {
  Shape shape;
  const float *x, *controls;
  float* y;
  ECHOFIELD_KERNEL void operator()(Index row, int first, int end) const {
    const int channels = shape.channels;
    const float* gain = controls + row / shape.rows * 2 * channels;
    for (Index pixel = row * shape.columns; pixel < (row + 1) * shape.columns; ++pixel) {
      float* __restrict__ out = y + pixel * channels;
      for (int c = first; c < end; ++c) {
        out[c] = x[pixel * channels + c] * (1 + gain[c]) + gain[channels + c];
      }
    }
  }
};

/// Also leaves each image row's share of the controls' gradient.
struct ModulateGradient {
  Shape shape;
  const float *x, *controls, *dy;
  float *dx, *row_sums;
  ECHOFIELD_KERNEL void operator()(Index row, int first, int end) const {
    const int channels = shape.channels;
    const float* gain = controls + row / shape.rows * 2 * channels;
    float* __restrict__ gain_sum = row_sums + row * 2 * channels;
    float* __restrict__ shift_sum = row_sums + (row * 2 + 1) * channels;
    for (int c = first; c < end; ++c) gain_sum[c] = shift_sum[c] = 0;
    for (Index pixel = row * shape.columns; pixel < (row + 1) * shape.columns; ++pixel) {
      const Index at = pixel * channels;
      for (int c = first; c < end; ++c) dx[at + c] = dy[at + c] * (1 + gain[c]);
      for (int c = first; c < end; ++c) gain_sum[c] += dy[at + c] * x[at + c];
      for (int c = first; c < end; ++c) shift_sum[c] += dy[at + c];
    }
  }
};

struct AddUpsampled {
  Shape shape;
  const float *fine, *coarse;
  float* y;
  ECHOFIELD_KERNEL void operator()(Index row, int first, int end) const {
    const Index coarse_row = row / shape.rows * divide_up(shape.rows, 2) + row % shape.rows / 2;
    for (int column = 0; column < shape.columns; ++column) {
      const Index at = (row * shape.columns + column) * shape.channels;
      const Index from = (coarse_row * divide_up(shape.columns, 2) + column / 2) * shape.channels;
      for (int c = first; c < end; ++c) y[at + c] = fine[at + c] + coarse[from + c];
    }
  }
};

struct UpsampleGradient {
  Shape shape;
  const float* dy;
  float* coarse_gradient;
  ECHOFIELD_KERNEL void operator()(Index pixel, int first, int end) const {
    const int rows = divide_up(shape.rows, 2);
    const int columns = divide_up(shape.columns, 2);
    const Index sample = pixel / columns / rows;
    const int top = 2 * static_cast<int>(pixel / columns % rows);
    const int left = 2 * static_cast<int>(pixel % columns);
    float* __restrict__ sum = coarse_gradient + pixel * shape.channels;
    for (int c = first; c < end; ++c) sum[c] = 0;
    for (int row = top; row < min(top + 2, shape.rows); ++row) {
      for (int column = left; column < min(left + 2, shape.columns); ++column) {
        const Index at = ((sample * shape.rows + row) * shape.columns + column) * shape.channels;
        for (int c = first; c < end; ++c) sum[c] += dy[at + c];
      }
    }
  }
};

/// A long sum is cut into blocks, and each block into interleaved lanes that add up separately.
constexpr int kLanes = 64;
constexpr Index kBlock = 128 * kLanes;

template <class Term>
struct SumLanes {
  Term term;
  Index count;
  float* sums;
  ECHOFIELD_KERNEL void operator()(Index block, int first, int end) const {
    float* __restrict__ sum = sums + block * kLanes;
    for (int lane = first; lane < end; ++lane) sum[lane] = 0;
    for (Index at = block * kBlock; at < min((block + 1) * kBlock, count); at += kLanes) {
      const int last = static_cast<int>(min<Index>(end, count - at));
      for (int lane = first; lane < last; ++lane) sum[lane] += term(at + lane);
    }
  }
};

template <class Term>
double sum_terms(const char* label, Index count, const Term& term, Tensor& scratch) {
  const Index blocks = divide_up(count, kBlock);
  scratch.reshape({1, 1, static_cast<int>(blocks), kLanes});
  launch_channels(label, blocks, kLanes, SumLanes<Term>{term, count, scratch.data()});
  const std::vector<float> sums = scratch.to_host();
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

struct WeightedL1 {
  const float *values, *targets, *weights;
  float* gradient;
  ECHOFIELD_KERNEL float operator()(Index i) const {
    const float error = values[i] - targets[i];
    const float weight = weights[i];
    gradient[i] = (error > 0 ? weight : 0.0F) - (error < 0 ? weight : 0.0F);
    return weight * fabsf(error);
  }
};

struct Square {
  const float* values;
  ECHOFIELD_KERNEL float operator()(Index i) const { return values[i] * values[i]; }
};

struct Adam {
  AdamUpdate u;
  const float* gradients;
  float *first_moments, *second_moments, *values;
  ECHOFIELD_KERNEL void operator()(Index i) const {
    const float gradient = gradients[i] * u.gradient_scale;
    const float first = u.beta1 * first_moments[i] + (1 - u.beta1) * gradient;
    const float second = u.beta2 * second_moments[i] + (1 - u.beta2) * gradient * gradient;
    first_moments[i] = first;
    second_moments[i] = second;
    values[i] = u.kept * values[i] - u.learning_rate * first * u.first_correction /
                                         (sqrtf(second * u.second_correction) + u.epsilon);
  }
};

Index image_rows(Shape shape) { return Index{shape.samples} * shape.rows; }

}  // namespace

void add(Index count, const float* a, const float* b, float* sum) {
  launch("learn::add", count, Add{a, b, sum});
}

void activate(Index count, const float* x, float* y) {
  launch("learn::activate", count, Activate{x, y});
}

void activate_gradient(Index count, const float* x, const float* dy, float* dx) {
  launch("learn::activate_gradient", count, ActivateGradient{x, dy, dx});
}

void add_bias(Shape shape, const float* bias, float* y) {
  launch_channels("learn::add_bias", shape.pixels(), shape.channels,
                  AddBias{shape.channels, bias, y});
}

void bias_gradient(Shape shape, const float* dy, Tensor& scratch, float* bias_gradient) {
  scratch.reshape({shape.samples, shape.rows + 1, 1, shape.channels});
  float* by_row = scratch.data();
  float* by_sample = by_row + image_rows(shape) * shape.channels;
  sum_runs(image_rows(shape), shape.columns, shape.channels, dy, by_row);
  sum_runs(shape.samples, shape.rows, shape.channels, by_row, by_sample);
  sum_runs(1, shape.samples, shape.channels, by_sample, bias_gradient);
}

void modulate(Shape shape, const float* x, const float* controls, float* y) {
  launch_channels("learn::modulate", image_rows(shape), shape.channels,
                  Modulate{shape, x, controls, y});
}

void modulate_gradient(Shape shape, const float* x, const float* controls, const float* dy,
                       Tensor& scratch, float* dx, float* control_gradient) {
  scratch.reshape({shape.samples, shape.rows, 1, 2 * shape.channels});
  launch_channels("learn::modulate_gradient", image_rows(shape), shape.channels,
                  ModulateGradient{shape, x, controls, dy, dx, scratch.data()});
  sum_runs(shape.samples, shape.rows, 2 * shape.channels, scratch.data(), control_gradient);
}

void add_upsampled(Shape fine_shape, const float* fine, const float* coarse, float* y) {
  launch_channels("learn::add_upsampled", image_rows(fine_shape), fine_shape.channels,
                  AddUpsampled{fine_shape, fine, coarse, y});
}

void upsample_gradient(Shape fine_shape, const float* dy, float* coarse_gradient) {
  const Index pixels =
      Index{fine_shape.samples} * divide_up(fine_shape.rows, 2) * divide_up(fine_shape.columns, 2);
  launch_channels("learn::upsample_gradient", pixels, fine_shape.channels,
                  UpsampleGradient{fine_shape, dy, coarse_gradient});
}

double weighted_l1(Index count, const float* values, const float* targets, const float* weights,
                   Tensor& scratch, float* gradient) {
  return sum_terms("learn::weighted_l1", count, WeightedL1{values, targets, weights, gradient},
                   scratch);
}

double sum_of_squares(Index count, const float* values, Tensor& scratch) {
  return sum_terms("learn::sum_of_squares", count, Square{values}, scratch);
}

void adam(Index count, const AdamUpdate& update, const float* gradients, float* first_moments,
          float* second_moments, float* values) {
  launch("learn::adam", count, Adam{update, gradients, first_moments, second_moments, values});
}

}  // namespace echofield::learn::operations
