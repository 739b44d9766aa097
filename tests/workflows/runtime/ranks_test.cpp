#include "workflows/runtime/ranks.hpp"

#include <csignal>

#include "sim/core/error.hpp"
#include "tests/support/catch.hpp"
#include "workflows/runtime/counters.hpp"
#include "workflows/runtime/forks.hpp"
#include "workflows/runtime/wait.hpp"

using namespace echofield;
using workflows::Forks;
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

std::optional<workflows::Failure> fork_and_wait(int count, const std::function<void()>& work) {
  Forks forks(count, work);
  workflows::wait_until([&] { return forks.poll(); });
  return forks.failure();
}

}  // namespace

TEST_CASE("one rank needs no MPI") {
  check_exchanges(Ranks());
  check_queue(Ranks(), WorkQueue::Through::memory);
}

// tests/cli/test_ranks.py runs this under mpirun.
TEST_CASE("ranks exchange values, errors and queue", "[.mpi]") {
  {
    const Ranks world = Ranks::world();
    REQUIRE(world.size() > 1);
    check_exchanges(world);
    check_exchanges(world.split(world.rank() % 2));
    check_queue(world, WorkQueue::Through::memory);
    check_queue(world, WorkQueue::Through::messages);
  }
  Ranks::finalize();
}

TEST_CASE("forked processes share queue") {
  WorkQueue queue(Ranks(), 1000, WorkQueue::Through::memory);
  CHECK_FALSE(fork_and_wait(3, [&] {
    for (auto item = queue.take(0); item;) item = queue.take(*item);
  }));
  CHECK(queue.work_done() == 999 * 1000 / 2);
}

TEST_CASE("cancelled queue are given to nobody") {
  WorkQueue queue(Ranks(), 10, WorkQueue::Through::memory);
  CHECK(queue.take(0) == 0);
  queue.cancel();
  CHECK_FALSE(queue.take(0));
}

TEST_CASE("a forked process's error or death reaches its parent") {
  const auto thrown = fork_and_wait(2, [] { throw InputError("no good"); });
  CHECK((thrown && thrown->message == "no good" && thrown->ending == workflows::Ending::bad_input));
  const auto killed = fork_and_wait(1, [] { std::raise(SIGKILL); });
  CHECK((killed && killed->message == "rank 1 ended early: Killed"));
}
