#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <future>
#include <span>
#include <type_traits>

#include "sim/core/helpers.hpp"
#include "workflows/runtime/stop.hpp"

namespace echofield::workflows {

/// Has `make` turn `size` of the items at a time into as many results, and calls `take(place,
/// result)` for each in order, until it returns false. With helpers, two threads call `make`, so
/// that one can use the device while the other uses the host.
template <class Item, class Make, class Take>
void in_batches(std::span<const Item> items, std::size_t size, const Helpers& helpers,
                const Make& make, const Take& take) {
  const std::size_t under_way = helpers.empty() ? 1 : 2;
  std::deque<std::future<std::invoke_result_t<Make, std::span<const Item>>>> coming;
  for (std::size_t begun = 0, taken = 0; taken < items.size(); coming.pop_front()) {
    for (; begun < items.size() && coming.size() < under_way; begun += size) {
      const auto batch = items.subspan(begun, std::min(size, items.size() - begun));
      coming.push_back(std::async(helpers.empty() ? std::launch::deferred : std::launch::async,
                                  [&make, batch] { return make(batch); }));
    }
    for (auto& result : coming.front().get()) {
      throw_if_stop_requested();
      if (!take(taken++, std::move(result))) return;
    }
  }
}

}  // namespace echofield::workflows
