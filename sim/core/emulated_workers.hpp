#pragma once

#include <cstdint>
#include <functional>

/// The threads of a build with ECHOFIELD_EMULATE_GPU. They take a launch's items at once, and in
/// an order that changes with each launch, so a kernel that depends on either fails its tests.
namespace echofield::device::emulated {

/// Some of a launch's items: `length` of them, each `stride` after the last, modulo `count`.
struct Share {
  std::int64_t first, stride, length, count;

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::int64_t done = 0, item = first; done < length; ++done) {
      visit(item);
      item += item < count - stride ? stride : stride - count;
    }
  }
};

/// Divides the items 0 .. count - 1 into shares, and returns when `work` has done them all.
void share_out(std::int64_t count, const std::function<void(const Share&)>& work);

}  // namespace echofield::device::emulated
