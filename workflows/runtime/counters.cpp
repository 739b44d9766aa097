#include "workflows/runtime/counters.hpp"

#include <chrono>

namespace echofield::workflows {

WorkQueue::WorkQueue(const Ranks& ranks, std::int64_t count, Through through)
    : mailbox_(through == Through::messages ? ranks.mailbox() : nullptr),
      has_counters_(!mailbox_ || ranks.is_root()),
      count_(count),
      counters_(through == Through::memory ? ranks : Ranks(), kCounters) {
  if (!mailbox_ || !has_counters_ || !mailbox_->allows_threads()) return;
  server_ = std::jthread([this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(1)))
      answer_messages();
  });
}

std::optional<std::int64_t> WorkQueue::take(std::int64_t work_done) {
  const std::int64_t item = ask({work_done, 0});
  return item < count_ ? std::optional(item) : std::nullopt;
}

void WorkQueue::cancel(std::int64_t work_done) { ask({work_done, 1}); }

void WorkQueue::close() {
  if (has_counters_ && counters_[kNext] < count_) counters_[kNext] += count_;
}

std::int64_t WorkQueue::answer(const Request& request) {
  const auto [work_done, cancels] = request;
  counters_[kWorkDone] += work_done;
  if (cancels != 0) counters_[kNext] += count_;
  const std::int64_t item = counters_[kNext]++;
  if (item >= count_) ++counters_[kFinished];
  return item;
}

std::int64_t WorkQueue::ask(const Request& request) {
  serve();
  return has_counters_ ? answer(request) : mailbox_->ask(request);
}

void WorkQueue::serve() {
  if (mailbox_ && has_counters_ && !server_.joinable()) answer_messages();
}

void WorkQueue::answer_messages() {
  mailbox_->answer_all([this](const Request& request) { return answer(request); });
}

}  // namespace echofield::workflows
