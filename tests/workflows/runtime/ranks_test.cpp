#include "workflows/runtime/ranks.hpp"

#include <future>
#include <numeric>

#include "sim/core/error.hpp"
#include "tests/support/catch.hpp"
#include "workflows/runtime/counters.hpp"
#include "workflows/runtime/mpi.hpp"
#include "workflows/runtime/shared_memory.hpp"
#include "workflows/runtime/wait.hpp"

using namespace echofield;
using workflows::Ranks;
using workflows::WorkQueue;

namespace {

void check_exchanges(const Ranks& ranks) {
  const int size = ranks.size();
  std::string text = ranks.is_root() ? "from the root" : "";
  ranks.broadcast(text);
  CHECK(text == "from the root");

  std::vector<int> expected;
  for (int rank = 0; rank < size; ++rank) expected.insert(expected.end(), rank, rank);
  CHECK(ranks.allgather(std::vector<int>(ranks.rank(), ranks.rank())) == expected);

  std::vector<float> sums{1, static_cast<float>(ranks.rank())};
  ranks.allreduce(sums);
  CHECK(sums[0] == static_cast<float>(size));
  CHECK(2 * sums[1] == static_cast<float>(size * (size - 1)));

  const auto fail_last = [&] {
    if (ranks.rank() == size - 1) throw InputError("only the last");
  };
  CHECK_THROWS_MATCHES(ranks.together(fail_last), InputError,
                       Catch::Matchers::Message("only the last"));
  CHECK_THROWS_MATCHES(ranks.in_step(fail_last), InputError,
                       Catch::Matchers::Message("only the last"));
  CHECK(ranks.together([] { return 7; }) == 7);
}

void check_queue(const Ranks& ranks, WorkQueue::Through through) {
  constexpr int kCount = 200;
  WorkQueue queue(ranks, kCount, through);
  std::vector<std::int64_t> taken(kCount);
  for (auto item = queue.take(0); item; item = queue.take(3)) {
    taken[*item] += 1;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  if (ranks.is_root()) {
    workflows::wait_until([&] {
      queue.serve();
      return queue.ranks_finished() == ranks.size();
    });
    CHECK(queue.work_done() == 3 * kCount);
  }
  ranks.allreduce(taken);
  CHECK(taken == std::vector<std::int64_t>(kCount, 1));
}

/// More than passes through shared memory at once. It asserts nothing itself, since threads call
/// it.
bool exchanges_much(const Ranks& ranks) {
  constexpr int kCount = 700'001;
  const auto from = [](int first, int count) {
    std::vector<std::int64_t> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
  };
  std::vector<std::int64_t> sent = ranks.is_root() ? from(5, kCount) : from(0, 1);
  ranks.broadcast(sent);
  const auto gathered = ranks.allgather(from(ranks.rank() * kCount, kCount));
  std::vector<std::int64_t> sums = from(ranks.rank(), kCount), expected = from(0, kCount);
  ranks.allreduce(sums);
  for (std::int64_t& value : expected) value = ranks.size() * (2 * value + ranks.size() - 1) / 2;
  return sent == from(5, kCount) && gathered == from(0, ranks.size() * kCount) && sums == expected;
}

}  // namespace

TEST_CASE("one rank needs no MPI") {
  check_exchanges(Ranks());
  check_queue(Ranks(), WorkQueue::Through::memory);
}

// tests/cli/test_ranks.py runs this under mpirun.
TEST_CASE("ranks exchange values, errors and queue", "[.mpi]") {
  {
    const Ranks world(workflows::mpi::world());
    REQUIRE(world.size() > 1);
    check_exchanges(world);
    check_exchanges(world.split(world.rank() % 2));
    CHECK(exchanges_much(world));
    check_queue(world.node(), WorkQueue::Through::memory);
    check_queue(world, WorkQueue::Through::messages);
  }
  workflows::mpi::finalize();
}

TEST_CASE("ranks exchange values and share a queue through memory alone") {
  namespace shared_memory = workflows::shared_memory;
  constexpr int kSize = 5, kItems = 1000;
  const auto place = shared_memory::meeting_place(kSize);
  const auto work = [&](int rank) {
    const Ranks world(shared_memory::join(shared_memory::Segment::attach(place.id), rank, kSize));
    WorkQueue queue(world.node(), kItems, WorkQueue::Through::memory);
    for (auto item = queue.take(0); item;) item = queue.take(*item);
    const Ranks half = world.split(rank % 2);
    const bool exchanged = exchanges_much(world), halves_exchanged = exchanges_much(half);
    return exchanged && halves_exchanged && half.rank() == rank / 2 &&
           queue.work_done() == kItems * (kItems - 1) / 2;
  };
  std::vector<std::future<bool>> ranks(kSize);
  for (int rank = 0; rank < kSize; ++rank) ranks[rank] = std::async(std::launch::async, work, rank);
  for (auto& rank : ranks) CHECK(rank.get());
}

TEST_CASE("cancelled queue are given to nobody") {
  WorkQueue queue(Ranks(), 10, WorkQueue::Through::memory);
  CHECK(queue.take(0) == 0);
  queue.cancel();
  CHECK_FALSE(queue.take(0));
}
