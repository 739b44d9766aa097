#include "workflows/runtime/ranks.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "sim/core/error.hpp"
#include "workflows/runtime/mpi.hpp"
#include "workflows/runtime/stop.hpp"
#include "workflows/runtime/wait.hpp"

namespace echofield::workflows {
namespace {

constexpr std::chrono::seconds kPatience{5};

}  // namespace

Failure Failure::of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const InputError& input) {
    return {input.what(), Ending::bad_input};
  } catch (const Interrupted& stop) {
    return {stop.what(), Ending::unfinished};
  } catch (const std::bad_alloc&) {
    return {"out of memory"};
  } catch (const std::exception& other) {
    return {other.what()};
  }
}

void Failure::raise() const {
  if (ending == Ending::bad_input) throw InputError(message);
  if (ending == Ending::unfinished) throw Interrupted(message);
  throw std::runtime_error(message);
}

void Failure::print() const {
  std::fflush(stdout);
  std::fprintf(stderr, "echofield: %s\n", message.c_str());
}

std::optional<Failure> attempt(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const std::exception&) {
    return Failure::of(std::current_exception());
  }
}

Ranks::Ranks(std::shared_ptr<Transport> transport) : transport_(std::move(transport)) {
  if (!transport_) return;
  rank_ = transport_->rank();
  size_ = transport_->size();
}

void Ranks::barrier() const {
  if (size_ > 1) wait_until(transport_->arrive());
}

// Each exchange sleeps in a barrier until all have come, and then runs at full speed.

Ranks Ranks::split(int colour) const {
  const std::vector<int> colours = allgather(std::vector{colour});
  std::vector<int> members;
  for (int rank = 0; rank < size_; ++rank) {
    if (colours[rank] == colour) members.push_back(rank);
  }
  return subset(members);
}

Ranks Ranks::subset(std::span<const int> members) const {
  return Ranks(members.size() > 1 ? transport_->subset(members) : nullptr);
}

Ranks Ranks::node() const {
  barrier();
  return Ranks(size_ > 1 ? transport_->node() : nullptr);
}

std::optional<int> Ranks::mpi_handle() const {
  return size_ > 1 ? transport_->mpi_handle() : std::nullopt;
}

std::unique_ptr<Mailbox> Ranks::mailbox() const {
  return size_ > 1 ? transport_->mailbox() : nullptr;
}

std::shared_ptr<void> Ranks::share_memory(std::size_t bytes) const {
  barrier();
  return size_ > 1 ? transport_->share_memory(bytes)
                   : std::shared_ptr<std::byte[]>(new std::byte[bytes]());
}

void Ranks::broadcast_bytes(void* bytes, std::size_t size, int from) const {
  barrier();
  if (size_ > 1) transport_->broadcast({static_cast<std::byte*>(bytes), size}, from);
}

void Ranks::broadcast(std::string& text, int from) const {
  std::size_t length = text.size();
  broadcast_bytes(&length, sizeof length, from);
  text.resize(length);
  broadcast_bytes(text.data(), length, from);
}

void Ranks::allgather_values(const void* mine, std::size_t count, std::size_t value_bytes,
                             const std::function<void*(std::size_t)>& make_room) const {
  const auto bytes = static_cast<std::int64_t>(count * value_bytes);
  if (size_ == 1) {
    if (count > 0) std::memcpy(make_room(count), mine, bytes);
    return;
  }
  std::vector<std::int64_t> each(size_);
  each[rank_] = bytes;
  allreduce(each);
  const std::int64_t total = std::reduce(each.begin(), each.end());
  if (total == 0) return;
  transport_->allgather(static_cast<const std::byte*>(mine), each,
                        static_cast<std::byte*>(make_room(total / value_bytes)));
}

void Ranks::sum(Transport::Numbers numbers) const {
  if (size_ == 1) return;
  barrier();
  const Timed timed(Activity::allreduce);
  transport_->allreduce(numbers);
}

std::optional<Failure> Ranks::first_failure(const std::optional<Failure>& mine) const {
  if (size_ == 1) return mine;
  std::int64_t failures = mine ? 1 : 0;
  allreduce(std::span(&failures, 1));
  if (failures == 0) return std::nullopt;
  // A stop on one rank must not hide a fault on another.
  const int place = !mine ? 2 * size_ : rank_ + (mine->ending == Ending::unfinished ? size_ : 0);
  const int lowest = std::ranges::min(allgather(std::vector{place})) % size_;
  Failure first = mine.value_or(Failure{});
  broadcast(first.message, lowest);
  broadcast_bytes(&first.ending, sizeof first.ending, lowest);
  return first;
}

std::optional<Failure> Ranks::first_failure_or_abort(const std::optional<Failure>& mine) const {
  if (size_ == 1) return mine;
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  const std::function<bool()> all_have_come = transport_->arrive();
  wait_until([&] {
    if (all_have_come()) return true;
    if (mine && std::chrono::steady_clock::now() > deadline) {
      mine->print();
      mpi::abort(mine->exit_status());
    }
    return false;
  });
  return first_failure(mine);
}

void Ranks::run_together(const std::function<void()>& work) const {
  if (size_ == 1) return work();
  if (const auto first = first_failure(attempt(work))) first->raise();
}

void Ranks::in_step(const std::function<void()>& work) const {
  if (size_ == 1) return work();
  barrier();
  if (const auto first = first_failure_or_abort(attempt(work))) first->raise();
}

void Ranks::on_root(const std::function<void()>& work) const {
  run_together([&] {
    if (is_root()) work();
  });
}

}  // namespace echofield::workflows
