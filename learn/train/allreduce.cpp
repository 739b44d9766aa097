#include "learn/train/allreduce.hpp"

#include <utility>

#ifdef ECHOFIELD_CUDA
#include "learn/cuda/runtime.hpp"
#include "learn/train/nccl.hpp"
#endif

namespace echofield::learn {

void HostAllreduce::start(DeviceArray<float>& values, std::size_t first, std::size_t count) {
  if (!sum_in_place_) return;
  if (!started_.empty() && started_.back().values == &values &&
      started_.back().first == first + count) {
    started_.back() = {&values, first, count + started_.back().count};
  } else {
    started_.push_back({&values, first, count});
  }
}

void HostAllreduce::finish() {
  const std::vector<Stretch> stretches = std::exchange(started_, {});
  if (stretches.empty()) return;
  std::size_t total = 0;
  for (const Stretch& stretch : stretches) total += stretch.count;
  staged_.resize(total);
  const auto for_each = [&](const auto& copy) {
    std::span<float> rest = staged_;
    for (const Stretch& stretch : stretches) {
      copy(stretch, rest.first(stretch.count));
      rest = rest.subspan(stretch.count);
    }
  };
  for_each([](const Stretch& s, std::span<float> part) { s.values->download(part, s.first); });
  sum_in_place_(staged_);
  for_each([](const Stretch& s, std::span<float> part) { s.values->upload(part, s.first); });
}

std::unique_ptr<Allreduce> make_allreduce(const Team& team) {
  if (team.size == 1) return std::make_unique<HostAllreduce>();
#if defined(ECHOFIELD_CUDA) && defined(ECHOFIELD_NCCL)
  if (team.has_a_gpu_each) return cuda::nccl_allreduce(team);
#endif
  return std::make_unique<HostAllreduce>(team.sum_in_place);
}

}  // namespace echofield::learn
