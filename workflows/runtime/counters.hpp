#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <thread>

#include "workflows/runtime/ranks.hpp"

namespace echofield::workflows {

/// Numbers, at first 0, that the ranks of one node change without waiting for each other. The ranks
/// make them, and let go of them, together.
class SharedCounters {
 public:
  SharedCounters(const Ranks& node, std::size_t count)
      : memory_(node.share_memory(count * sizeof(std::int64_t))) {}

  std::atomic_ref<std::int64_t> operator[](std::size_t number) const {
    static_assert(std::atomic_ref<std::int64_t>::is_always_lock_free);
    return std::atomic_ref(static_cast<std::int64_t*>(memory_.get())[number]);
  }

 private:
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
  std::int64_t work_done() const { return counters_[kWorkDone]; }
  std::int64_t ranks_finished() const { return counters_[kFinished]; }

 private:
  enum Counter { kNext, kWorkDone, kFinished, kCounters };
  /// The work done, and whether it cancels.
  using Request = Mailbox::Request;
  std::int64_t ask(const Request& request);
  std::int64_t answer(const Request& request);
  void answer_messages();

  std::unique_ptr<Mailbox> mailbox_;  ///< only through messages
  bool has_counters_;
  std::int64_t count_;
  SharedCounters counters_;
  std::jthread server_;  ///< last, so that it ends first
};

}  // namespace echofield::workflows
