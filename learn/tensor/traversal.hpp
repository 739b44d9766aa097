#pragma once

/// How kernels find pixels and sum over them. For *_kernels.cpp only.

#include "learn/tensor/chunks.hpp"
#include "learn/tensor/tensor.hpp"

namespace echofield::learn::operations {

/// Sums go in stages, each of which adds runs of consecutive terms. The first stage does most of
/// the work, so on a GPU its runs are short and many.
inline constexpr Index kFirstRun = kGpuLayout ? 8 : 64;
inline constexpr Index kLaterRun = 64;

/// Cuts each group of `terms` consecutive vectors into runs, which are numbered through.
struct Runs {
  Index terms, length;

  struct Run {
    Index group, first, end;
  };
  ECHOFIELD_KERNEL Index per_group() const { return divide_up(terms, length); }
  ECHOFIELD_KERNEL Run operator[](Index run) const {
    const Index group = run / per_group();
    const Index first = group * terms + (run - group * per_group()) * length;
    return {group, first, min(first + length, (group + 1) * terms)};
  }
};

template <class T>
struct SumRuns {
  Runs runs;
  int channels;
  const T* values;
  float* sums;
  template <int N>
  ECHOFIELD_KERNEL void run(Index number, int c) const {
    const Runs::Run mine = runs[number];
    Floats<N> total = 0.0F;
    for (Index term = mine.first; term < mine.end; ++term) {
      total += load<N>(values + term * channels + c);
    }
    store(total, sums + number * channels + c);
  }
};

/// Sums `terms` partial sums in each group. `first_stage(where)` launches the kernel that makes
/// them.
template <class FirstStage>
void sum_in_stages(Index groups, Index terms, int channels, Tensor& scratch, float* sums,
                   const FirstStage& first_stage) {
  Index kept = 0;
  for (Index left = terms; left > 1; left = divide_up(left, kLaterRun)) kept += left;
  scratch.reshape({static_cast<int>(groups), static_cast<int>(kept), 1, channels});
  float* from = terms > 1 ? scratch.data() : sums;
  first_stage(from);
  while (terms > 1) {
    const Runs runs{terms, kLaterRun};
    float* to = runs.per_group() > 1 ? from + groups * terms * channels : sums;
    launch_channels("learn::sum_runs", groups * runs.per_group(), channels,
                    SumRuns<float>{runs, channels, from, to});
    from = to;
    terms = runs.per_group();
  }
}

struct Pixel {
  Index sample;
  int row, column;
};
ECHOFIELD_KERNEL Pixel pixel_at(Shape shape, Index number) {
  const int area = shape.rows * shape.columns;
  const int within = static_cast<int>(number % area);
  return {number / area, within / shape.columns, within % shape.columns};
}
ECHOFIELD_KERNEL Index offset_of(Shape shape, Pixel p) {
  return ((p.sample * shape.rows + p.row) * shape.columns + p.column) * shape.channels;
}

/// Calls `work` with a value of the type that `tensor` holds.
template <class Work>
void with_type(const Tensor& tensor, const Work& work) {
  if (tensor.precision() == Precision::fp32) return work(float{});
  work(Bf16{});
}

inline Index area_of(Shape shape) { return Index{shape.rows} * shape.columns; }

}  // namespace echofield::learn::operations
