#include "learn/train/allreduce.hpp"

namespace echofield::learn {

void HostAllreduce::start(DeviceArray<float>& values, std::size_t first, std::size_t count) {
  if (!sum_in_place_) return;
  staged_.resize(count);
  values.download(staged_, first);
  sum_in_place_(staged_);
  values.upload(staged_, first);
}

double HostAllreduce::sum(double value) {
  auto total = static_cast<float>(value);
  if (sum_in_place_) sum_in_place_({&total, 1});
  return total;
}

}  // namespace echofield::learn
