#pragma once

#include <functional>
#include <span>
#include <vector>

#include "sim/core/device.hpp"

namespace echofield::learn {

/// Sums over the ranks that train together. Every rank makes the same calls in the same order, and
/// gets the same bits back.
class Allreduce {
 public:
  virtual ~Allreduce() = default;

  /// Begins to replace a stretch of `values` by its sum. The caller may work on the rest meanwhile.
  virtual void start(DeviceArray<float>& values, std::size_t first, std::size_t count) = 0;
  /// After this, kernels see every sum that was started.
  virtual void finish() = 0;
  virtual double sum(double value) = 0;
};

/// Goes through host memory, with a blocking sum such as MPI's. Without one, it is a lone rank's.
class HostAllreduce final : public Allreduce {
 public:
  using SumInPlace = std::function<void(std::span<float>)>;
  explicit HostAllreduce(SumInPlace sum_in_place = {}) : sum_in_place_(std::move(sum_in_place)) {}

  void start(DeviceArray<float>& values, std::size_t first, std::size_t count) override;
  void finish() override {}
  double sum(double value) override;

 private:
  SumInPlace sum_in_place_;
  std::vector<float> staged_;
};

}  // namespace echofield::learn
