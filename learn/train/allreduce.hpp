#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/core/device.hpp"

namespace echofield::learn {

/// Sums over the ranks that train together. Every rank makes the same calls in the same order, and
/// gets the same bits back.
class Allreduce {
 public:
  virtual ~Allreduce() = default;
  virtual std::string_view name() const = 0;

  /// Whether there is no other rank, and so every call does nothing.
  virtual bool is_alone() const { return false; }

  /// Begins to replace a stretch of `values`, as the kernels launched so far leave it, by its sum.
  /// The caller may work on the rest meanwhile.
  virtual void start(DeviceArray<float>& values, std::size_t first, std::size_t count) = 0;
  /// Kernels launched after this see every sum that was started.
  virtual void finish() = 0;
  /// Comes before the host reads from the device. Throws if a sum can never finish.
  virtual void wait() {}
  /// Told of an error that may be this rank's alone, before any memory is freed.
  virtual void abandon(const std::exception_ptr& /*error*/) {}
};

/// Goes through host memory, with a blocking sum such as MPI's. That overlaps with nothing, so
/// stretches that touch are joined and all go at the finish. Without a sum, it is a lone rank's.
class HostAllreduce final : public Allreduce {
 public:
  using SumInPlace = std::function<void(std::span<float>)>;
  explicit HostAllreduce(SumInPlace sum_in_place = {}) : sum_in_place_(std::move(sum_in_place)) {}

  std::string_view name() const override { return "the host"; }
  bool is_alone() const override { return !sum_in_place_; }
  void start(DeviceArray<float>& values, std::size_t first, std::size_t count) override;
  void finish() override;

 private:
  struct Stretch {
    DeviceArray<float>* values;
    std::size_t first, count;
  };

  SumInPlace sum_in_place_;
  std::vector<Stretch> started_;
  std::vector<float> staged_;
};

/// What training needs of the ranks that share it.
struct Team {
  int rank = 0;
  int size = 1;
  bool has_a_gpu_each = false;
  HostAllreduce::SumInPlace sum_in_place;
  std::function<void(std::span<char>)> broadcast;  ///< from rank 0
  /// Reports the error and ends every rank at once.
  std::function<void(const std::exception_ptr&)> abort;
};

/// NCCL if the build has it and no two ranks share a GPU; else the host's sum. All ranks call it.
std::unique_ptr<Allreduce> make_allreduce(const Team& team);

}  // namespace echofield::learn
