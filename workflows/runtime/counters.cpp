#include "workflows/runtime/counters.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "workflows/runtime/mpi.hpp"

namespace echofield::workflows {
namespace {

constexpr int kRequestTag = 1;
constexpr int kAnswerTag = 2;

std::shared_ptr<void> map_for_children(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot share memory");
  return {memory, [bytes](void* address) { munmap(address, bytes); }};
}

Ranks sharers(const Ranks& ranks, WorkQueue::Through through) {
  return through == WorkQueue::Through::memory ? ranks : Ranks();
}

}  // namespace

std::shared_ptr<void> share_memory(const Ranks& ranks, std::size_t bytes) {
  const std::optional<int> handle = ranks.handle();
  if (!handle) return map_for_children(bytes);

  ranks.barrier();
  void* memory = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  auto size = static_cast<MPI_Aint>(ranks.is_root() ? bytes : 0);
  mpi::check(MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, MPI_Comm_f2c(*handle),
                                     static_cast<void*>(&memory), &window));
  int unit = 0;
  mpi::check(MPI_Win_shared_query(window, 0, &size, &unit, static_cast<void*>(&memory)));
  if (ranks.is_root()) std::memset(memory, 0, bytes);
  ranks.barrier();
  return {memory, [window](void*) mutable {
            // Freeing waits for every rank, and an exception may have left this one alone.
            if (std::uncaught_exceptions() == 0) MPI_Win_free(&window);
          }};
}

WorkQueue::WorkQueue(const Ranks& ranks, std::int64_t count, Through through)
    : messengers_(through == Through::messages ? ranks.split(0) : Ranks()),
      count_(count),
      next_(sharers(ranks, through)),
      work_done_(sharers(ranks, through)),
      finished_(sharers(ranks, through)) {
  if (messengers_.size() == 1 || !messengers_.is_root()) return;
  int level = MPI_THREAD_SINGLE;
  mpi::check(MPI_Query_thread(&level));
  if (level != MPI_THREAD_MULTIPLE) return;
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
  if (messengers_.is_root() && next_.get() < count_) next_.add(count_);
}

std::int64_t WorkQueue::answer(const Request& request) {
  work_done_.add(request.work_done);
  if (request.cancels != 0) next_.add(count_);
  const std::int64_t item = next_.add(1);
  if (item >= count_) finished_.add(1);
  return item;
}

std::int64_t WorkQueue::ask(const Request& request) {
  if (messengers_.is_root()) {
    serve();
    return answer(request);
  }
  const MPI_Comm communicator = MPI_Comm_f2c(messengers_.handle().value());
  std::int64_t item = 0;
  MPI_Request answered = MPI_REQUEST_NULL;
  MPI_Request sent = MPI_REQUEST_NULL;
  mpi::check(MPI_Irecv(&item, 1, MPI_INT64_T, 0, kAnswerTag, communicator, &answered));
  mpi::check(MPI_Isend(&request, 2, MPI_INT64_T, 0, kRequestTag, communicator, &sent));
  mpi::wait(sent);
  mpi::wait(answered);
  return item;
}

void WorkQueue::serve() {
  if (messengers_.size() > 1 && messengers_.is_root() && !server_.joinable()) answer_messages();
}

void WorkQueue::answer_messages() {
  const MPI_Comm communicator = MPI_Comm_f2c(messengers_.handle().value());
  // A probe that finds nothing makes MPI look at the network, so only the next can see a message.
  for (int misses = 0; misses < 3;) {
    int found = 0;
    MPI_Status status;
    mpi::check(MPI_Iprobe(MPI_ANY_SOURCE, kRequestTag, communicator, &found, &status));
    if (found == 0) {
      ++misses;
      continue;
    }
    Request request{};
    const int from = status.MPI_SOURCE;
    mpi::check(
        MPI_Recv(&request, 2, MPI_INT64_T, from, kRequestTag, communicator, MPI_STATUS_IGNORE));
    const std::int64_t item = answer(request);
    mpi::check(MPI_Send(&item, 1, MPI_INT64_T, from, kAnswerTag, communicator));
  }
}

}  // namespace echofield::workflows
