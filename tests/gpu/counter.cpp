// A Kokkos Tools library that counts a GPU's launches, round trips and allocations, or an emulated
// one's. KOKKOS_PROFILE_LIBRARY loads it. At exit it adds a table to the file $ECHOFIELD_COUNTS, or
// else prints it on standard error. docs/gpu.md describes the table.
//
// Kokkos waits for the GPU before it calls either end of a launch, which makes the time between
// them the kernel's own. Those waits are not counted.

#include <algorithm>
#include <array>
#include <chrono>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::array<std::string_view, 4> kKinds = {"launch", "round_trip", "transfer_wait",
                                                    "allocation"};

struct Count {
  std::uint64_t times = 0;
  double seconds = 0;
  std::uint64_t bytes = 0;

  void add(const Count& more) {
    times += more.times;
    seconds += more.seconds;
    bytes += more.bytes;
  }
};

struct Counts {
  std::mutex mutex;
  std::map<std::string, std::map<std::string, Count>, std::less<>> by_kind;
  std::map<std::uint64_t, std::pair<std::string, Clock::time_point>> running;
  std::uint64_t launches = 0;
};

/// Never destroyed, since Kokkos ends at exit.
Counts& counts() {
  static auto* const instance = new Counts;
  return *instance;
}

void add(std::string_view kind, std::string_view label, const Count& count) {
  const std::scoped_lock lock(counts().mutex);
  counts().by_kind[std::string(kind)][std::string(label)].add(count);
}

void begin(const char* label, std::uint64_t* id) {
  const std::scoped_lock lock(counts().mutex);
  *id = counts().launches++;
  counts().running[*id] = {label, Clock::now()};
}

void end(std::uint64_t id) {
  const auto now = Clock::now();
  std::unique_lock lock(counts().mutex);
  const auto [label, start] = counts().running.extract(id).mapped();
  lock.unlock();
  add("launch", label, {1, std::chrono::duration<double>(now - start).count()});
}

void print(std::FILE* file, std::string_view kind, const std::string& label, const Count& count) {
  std::fprintf(file, "%-13s %9" PRIu64 " %10.4f %13" PRIu64 "  %s\n", kind.data(), count.times,
               count.seconds, count.bytes, label.c_str());
}

void print_kind(std::FILE* file, std::string_view kind) {
  const auto& labels = counts().by_kind[std::string(kind)];
  std::vector<std::pair<std::string, Count>> rows(labels.begin(), labels.end());
  std::ranges::stable_sort(rows, std::greater<>(), [](const auto& row) {
    return std::tuple(row.second.seconds, row.second.times);
  });
  Count total;
  for (const auto& row : rows) total.add(row.second);
  print(file, kind, "total", total);
  for (const auto& [label, count] : rows) print(file, kind, label, count);
}

}  // namespace

extern "C" {

struct SpaceHandle {
  char name[64];
};

void kokkosp_begin_parallel_for(const char* label, std::uint32_t, std::uint64_t* id) {
  begin(label, id);
}
void kokkosp_begin_parallel_reduce(const char* label, std::uint32_t, std::uint64_t* id) {
  begin(label, id);
}
void kokkosp_begin_parallel_scan(const char* label, std::uint32_t, std::uint64_t* id) {
  begin(label, id);
}
void kokkosp_end_parallel_for(std::uint64_t id) { end(id); }
void kokkosp_end_parallel_reduce(std::uint64_t id) { end(id); }
void kokkosp_end_parallel_scan(std::uint64_t id) { end(id); }

/// sim/core/device_events.hpp names each event by its kind, a space and its label.
void kokkosp_profile_event(const char* event) {
  const std::string_view name = event;
  if (const std::size_t space = name.find(' '); space != std::string_view::npos)
    add(name.substr(0, space), name.substr(space + 1), {1});
}

void kokkosp_allocate_data(SpaceHandle, const char* label, const void*, std::uint64_t bytes) {
  add("allocation", label, {1, 0, bytes});
}

void kokkosp_finalize_library() {
  const char* const path = std::getenv("ECHOFIELD_COUNTS");
  std::FILE* const file = path == nullptr ? stderr : std::fopen(path, "a");
  if (file == nullptr) return std::perror(path);
  // In one write, so that the tables of several ranks do not mix.
  std::vector<char> buffer(std::size_t{1} << 20);
  if (file != stderr) std::setvbuf(file, buffer.data(), _IOFBF, buffer.size());
  const std::scoped_lock lock(counts().mutex);
  std::fprintf(file, "%-13s %9s %10s %13s  %s\n", "kind", "count", "seconds", "bytes", "label");
  for (const std::string_view kind : kKinds) print_kind(file, kind);
  if (file != stderr && std::fclose(file) != 0) std::perror(path);
}
}
