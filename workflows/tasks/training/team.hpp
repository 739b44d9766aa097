#pragma once

#include <vector>

#include "learn/train/allreduce.hpp"
#include "workflows/runtime/ranks.hpp"

/// What training learns of the ranks. All of them make these calls together.
namespace echofield::workflows {

learn::Team team_of(const Ranks& ranks);

/// How many threads are to prepare this rank's batches: its share of the cores that a GPU leaves
/// idle, and none on a CPU.
int batch_helpers(const Ranks& ranks);

/// The items that this rank gets when they are dealt out in turn.
template <class Item>
std::vector<Item> dealt_to(const Ranks& ranks, const std::vector<Item>& items) {
  std::vector<Item> own;
  for (std::size_t i = ranks.rank(); i < items.size(); i += ranks.size()) own.push_back(items[i]);
  return own;
}

}  // namespace echofield::workflows
