#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <thread>

#include "workflows/runtime/ranks.hpp"

namespace echofield::workflows {

/// Zeroed memory that all of `ranks`, which are on one node, see. So do processes that a single
/// rank forks later. Every rank makes it, and lets go of it, together.
std::shared_ptr<void> share_memory(const Ranks& ranks, std::size_t bytes);

/// A number that the ranks of one node change without waiting for each other.
class SharedCounter {
 public:
  explicit SharedCounter(const Ranks& ranks) : memory_(share_memory(ranks, sizeof(std::int64_t))) {}

  /// Returns the value before.
  std::int64_t add(std::int64_t amount) { return value().fetch_add(amount); }
  std::int64_t get() const { return value().load(); }
  void set(std::int64_t amount) { value().store(amount); }

 private:
  std::atomic_ref<std::int64_t> value() const {
    static_assert(std::atomic_ref<std::int64_t>::is_always_lock_free);
    return std::atomic_ref(*static_cast<std::int64_t*>(memory_.get()));
  }

  std::shared_ptr<void> memory_;
};

/// Hands out the numbers 0..count-1, each once, to whichever rank asks first.
///
/// On one node that is an atomic addition. Across nodes it is a message that rank 0 answers,
/// because Open MPI as Debian sets it up has no one-sided operations over TCP. A thread does that,
/// so that nobody waits for rank 0's own work; with an MPI that allows no threads, `serve` does.
class WorkQueue {
 public:
  enum class Through { memory, messages };
  WorkQueue(const Ranks& ranks, std::int64_t count, Through through);

  /// Reports the work that this rank has finished since it last asked. A rank asks until it gets
  /// none, or else calls `cancel`.
  std::optional<std::int64_t> take(std::int64_t work_done);
  /// Leaves no more items for anyone.
  void cancel(std::int64_t work_done = 0);
  /// The same on rank 0, which goes on asking. It does nothing elsewhere.
  void close();

  /// Rank 0 calls it often. It does nothing elsewhere.
  void serve();
  /// On rank 0: the work reported so far, and how many ranks have stopped asking.
  std::int64_t work_done() const { return work_done_.get(); }
  std::int64_t ranks_finished() const { return finished_.get(); }

 private:
  struct Request {
    std::int64_t work_done;
    std::int64_t cancels;
  };
  std::int64_t ask(const Request& request);
  std::int64_t answer(const Request& request);
  void answer_messages();

  Ranks messengers_;  ///< a single rank, unless through messages
  std::int64_t count_;
  SharedCounter next_;
  SharedCounter work_done_;
  SharedCounter finished_;
  std::jthread server_;  ///< last, so that it ends first
};

}  // namespace echofield::workflows
