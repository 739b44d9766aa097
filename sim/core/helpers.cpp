#include "sim/core/helpers.hpp"

#include <algorithm>
#include <exception>
#include <memory>

namespace echofield {
namespace {

/// Outlives `share`, for a helper that comes to it when no item is left.
class SharedItems {
 public:
  SharedItems(std::size_t count, const std::function<void(std::size_t)>& work)
      : work_(work), end_(count) {}

  void take_all() {
    std::unique_lock lock(mutex_);
    ++busy_;
    while (next_ < end_) {
      const std::size_t item = next_++;
      lock.unlock();
      const std::exception_ptr error = error_of(item);
      lock.lock();
      if (error && item < end_) {
        error_ = error;
        end_ = item;
      }
    }
    if (--busy_ == 0) idle_.notify_all();
  }

  void finish() {
    take_all();
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [&] { return busy_ == 0; });
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::exception_ptr error_of(std::size_t item) const {
    try {
      work_(item);
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }
  }

  const std::function<void(std::size_t)>& work_;
  std::mutex mutex_;
  std::condition_variable idle_;
  std::size_t next_ = 0, end_;  ///< the end is the first item that has thrown
  int busy_ = 0;
  std::exception_ptr error_;
};

}  // namespace

Helpers::Helpers(int count) {
  for (int i = 0; i < count; ++i)
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
}

Helpers& Helpers::none() {
  static Helpers nobody(0);
  return nobody;
}

std::future<void> Helpers::start(std::function<void()> work) {
  if (empty()) return std::async(std::launch::deferred, std::move(work));
  const std::scoped_lock lock(mutex_);
  posted_.notify_one();
  return queue_.emplace_back(std::move(work)).get_future();
}

void Helpers::share(std::size_t count, const std::function<void(std::size_t)>& work) {
  const auto items = std::make_shared<SharedItems>(count, work);
  for (std::size_t i = 1; i < std::min(count, threads_.size() + 1); ++i)
    start([items] { items->take_all(); });
  items->finish();
}

void Helpers::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [&] { return !queue_.empty(); })) {
    std::packaged_task<void()> task = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    task();
    lock.lock();
  }
}

}  // namespace echofield
