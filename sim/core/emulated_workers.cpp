#include "sim/core/emulated_workers.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <numeric>
#include <random>
#include <thread>

#include "sim/core/portable.hpp"

namespace echofield::device::emulated {
namespace {

constexpr int kHelpers = 3;  // beside the thread that launches
constexpr std::int64_t kMostShares = 64;

/// A stride that has no factor in common with the count visits every item once.
class Job {
 public:
  Job(std::int64_t count, const std::function<void(const Share&)>& work, std::mt19937_64& random)
      : work_(work), count_(count), length_(divide_up(count, kMostShares)) {
    std::uniform_int_distribution<std::int64_t> item(0, count - 1);
    first_ = item(random);
    do {
      stride_ = item(random);
    } while (std::gcd(stride_, count) != 1);
  }

  void take_shares() {
    for (std::int64_t at = 0; (at = next_.fetch_add(length_)) < count_;) {
      const auto first = static_cast<std::int64_t>((first_ + __int128_t{at} * stride_) % count_);
      work_({first, stride_, std::min(length_, count_ - at), count_});
    }
  }

 private:
  const std::function<void(const Share&)>& work_;
  std::int64_t count_, length_, first_, stride_;
  std::atomic<std::int64_t> next_ = 0;
};

class Workers {
 public:
  void run(std::int64_t count, const std::function<void(const Share&)>& work) {
    const std::scoped_lock one_launch(stream_);
    Job job(count, work, random_);
    std::unique_lock lock(mutex_);
    for (; helpers_ < kHelpers; ++helpers_) std::thread([this] { help(); }).detach();
    job_ = &job;
    lock.unlock();
    posted_.notify_all();
    job.take_shares();
    lock.lock();
    job_ = nullptr;
    idle_.wait(lock, [&] { return busy_ == 0; });
  }

 private:
  [[noreturn]] void help() {
    std::unique_lock lock(mutex_);
    for (;;) {
      posted_.wait(lock, [&] { return job_ != nullptr; });
      Job* const job = job_;
      ++busy_;
      lock.unlock();
      job->take_shares();
      lock.lock();
      job_ = nullptr;  // it has no shares left
      if (--busy_ == 0) idle_.notify_one();
    }
  }

  std::mutex stream_, mutex_;
  std::condition_variable posted_, idle_;
  std::mt19937_64 random_;
  Job* job_ = nullptr;
  int helpers_ = 0, busy_ = 0;
};

}  // namespace

void share_out(std::int64_t count, const std::function<void(const Share&)>& work) {
  // Never destroyed, since its threads wait in it until the process ends. A fork has none of them.
  static auto* const workers = new Workers;
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { std::construct_at(workers); });
  if (count > 0) workers->run(count, work);
}

}  // namespace echofield::device::emulated
