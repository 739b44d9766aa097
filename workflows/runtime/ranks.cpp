#include "workflows/runtime/ranks.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>

#include "sim/core/error.hpp"
#include "workflows/runtime/mpi.hpp"
#include "workflows/runtime/stop.hpp"

namespace echofield::workflows {
namespace {

/// MPI counts in `int`.
constexpr std::size_t kPieceValues = std::size_t{1} << 27;
constexpr std::chrono::seconds kPatience{5};

bool mpi_is_running() {
  int started = 0;
  int ended = 0;
  mpi::check(MPI_Initialized(&started));
  mpi::check(MPI_Finalized(&ended));
  return started != 0 && ended == 0;
}

template <class T>
void sum_in_place(std::span<T> values, MPI_Datatype type, MPI_Comm communicator) {
  const Timed timed(Activity::allreduce);
  for (std::size_t first = 0; first < values.size(); first += kPieceValues) {
    const auto count = static_cast<int>(std::min(kPieceValues, values.size() - first));
    mpi::check(MPI_Allreduce(MPI_IN_PLACE, &values[first], count, type, MPI_SUM, communicator));
  }
}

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

struct Ranks::Communicator {
  MPI_Comm id = MPI_COMM_NULL;

  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() {
    int ended = 0;
    MPI_Finalized(&ended);
    if (ended == 0 && id != MPI_COMM_NULL) MPI_Comm_free(&id);
  }
};

Ranks::Ranks(std::shared_ptr<Communicator> communicator) : communicator_(std::move(communicator)) {
  mpi::check(MPI_Comm_set_errhandler(communicator_->id, MPI_ERRORS_RETURN));
  mpi::check(MPI_Comm_rank(communicator_->id, &rank_));
  mpi::check(MPI_Comm_size(communicator_->id, &size_));
}

Ranks Ranks::world() {
  if (!mpi_is_running()) {
    int provided = 0;
    mpi::check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided));
  }
  auto made = std::make_shared<Communicator>();
  MPI_Request request = MPI_REQUEST_NULL;
  mpi::check(MPI_Comm_idup(MPI_COMM_WORLD, &made->id, &request));
  mpi::wait(request);
  return Ranks(std::move(made));
}

void Ranks::finalize() {
  if (mpi_is_running()) mpi::check(MPI_Finalize());
}

void Ranks::abort(int status) {
  if (mpi_is_running()) MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

Ranks Ranks::split(int colour) const {
  if (size_ == 1) return {};
  barrier();
  auto made = std::make_shared<Communicator>();
  mpi::check(MPI_Comm_split(communicator_->id, colour, rank_, &made->id));
  return Ranks(std::move(made));
}

Ranks Ranks::node() const {
  if (size_ == 1) return {};
  barrier();
  auto made = std::make_shared<Communicator>();
  mpi::check(MPI_Comm_split_type(communicator_->id, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL,
                                 &made->id));
  return Ranks(std::move(made));
}

std::optional<int> Ranks::handle() const {
  if (size_ == 1) return std::nullopt;
  return MPI_Comm_c2f(communicator_->id);
}

void Ranks::barrier() const {
  if (size_ == 1) return;
  MPI_Request request = MPI_REQUEST_NULL;
  mpi::check(MPI_Ibarrier(communicator_->id, &request));
  mpi::wait(request);
}

// Each exchange sleeps in a barrier until all have come, and then runs at full speed.

void Ranks::broadcast_bytes(void* bytes, std::size_t size, int from) const {
  if (size_ == 1) return;
  barrier();
  for (std::size_t first = 0; first < size; first += kPieceValues) {
    const auto count = static_cast<int>(std::min(kPieceValues, size - first));
    mpi::check(
        MPI_Bcast(static_cast<char*>(bytes) + first, count, MPI_BYTE, from, communicator_->id));
  }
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
  if (total > std::numeric_limits<int>::max()) throw std::length_error("allgather is over 2 GiB");
  const std::vector<int> counts(each.begin(), each.end());
  std::vector<int> starts(size_);
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  if (total == 0) return;
  mpi::check(MPI_Allgatherv(mine, counts[rank_], MPI_BYTE, make_room(total / value_bytes),
                            counts.data(), starts.data(), MPI_BYTE, communicator_->id));
}

void Ranks::allreduce(std::span<float> values) const {
  barrier();
  if (size_ > 1) sum_in_place(values, MPI_FLOAT, communicator_->id);
}

void Ranks::allreduce(std::span<double> values) const {
  barrier();
  if (size_ > 1) sum_in_place(values, MPI_DOUBLE, communicator_->id);
}

void Ranks::allreduce(std::span<std::int64_t> values) const {
  barrier();
  if (size_ > 1) sum_in_place(values, MPI_INT64_T, communicator_->id);
}

std::optional<Failure> Ranks::first_failure(const std::optional<Failure>& mine) const {
  if (size_ == 1) return mine;
  barrier();
  // A stop on one rank must not hide a fault on another.
  int lowest = !mine ? 2 * size_ : rank_ + (mine->ending == Ending::unfinished ? size_ : 0);
  mpi::check(MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, communicator_->id));
  if (lowest == 2 * size_) return std::nullopt;
  lowest %= size_;
  Failure first = mine.value_or(Failure{});
  broadcast(first.message, lowest);
  broadcast_bytes(&first.ending, sizeof first.ending, lowest);
  return first;
}

std::optional<Failure> Ranks::first_failure_or_abort(const std::optional<Failure>& mine) const {
  if (size_ == 1) return mine;
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  MPI_Request request = MPI_REQUEST_NULL;
  mpi::check(MPI_Ibarrier(communicator_->id, &request));
  wait_until([&] {
    if (mpi::test(request)) return true;
    if (mine && std::chrono::steady_clock::now() > deadline) {
      mine->print();
      abort(mine->exit_status());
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
