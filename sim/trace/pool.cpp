#include "sim/trace/pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "sim/core/cancel.hpp"
#include "sim/core/error.hpp"
#include "sim/scene/air.hpp"

namespace echofield::sim {
namespace {

int from_environment(const char* name, int usual, int most) {
  const char* given = std::getenv(name);
  if (given == nullptr) return usual;
  const std::string_view text = given;
  int value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < 1 || value > most)
    throw InputError(fmt::format("{} is '{}'; give a whole number from 1 to {}", name, text, most));
  return value;
}

Horizon horizon_of(const Settings& settings) {
  // The bin in which a response ends must be whole, and bins last up to a sixteenth of their time.
  const auto flight_m = [&](double seconds) {
    return static_cast<float>((seconds * 17 / 16 + 0.002) * speed_of_sound_m_s(settings.air));
  };
  return {settings.response.seconds ? flight_m(*settings.response.seconds) : 0,
          flight_m(kMaxSeconds)};
}

Batch medium_of(const Air& air) {
  Batch batch{};
  batch.ms_per_m = static_cast<float>(1000 / speed_of_sound_m_s(air));
  batch.has_air = air.absorption;
  for (int band = 0; band < kBands; ++band) {
    const double db_per_m = air_attenuation_db_per_m(air, band_centre_hz(band));
    batch.air_log2_per_m.set(band, static_cast<float>(-db_per_m / kDecibelsPerOctave));
  }
  return batch;
}

}  // namespace

Capacity Capacity::of_device() {
  if constexpr (!kGpuLayout) return {1, device::concurrency(), 1};
  constexpr bool kReal = device::kKind == device::Kind::cuda;
  const int width = from_environment("ECHOFIELD_GPU_TEAM", 128, kWidestTeam);
  // At 128 registers each, a quarter of a GPU's threads are resident.
  return {width, kReal ? max(device::concurrency() / 4 / width, 1) : 4,
          from_environment("ECHOFIELD_GPU_TRACES", kReal ? 128 : 4, 65536)};
}

TracePool::TracePool(const Settings& settings, bool keeps_directions, std::size_t memory_bytes)
    : capacity_(Capacity::of_device()),
      memory_bytes_(memory_bytes),
      shape_{keeps_directions, settings.solver.image_order, 128, capacity_.team_width},
      medium_(medium_of(settings.air)),
      rays_(horizon_of(settings), settings.solver.definitions),
      encoder_(!settings.response.seconds) {}

void TracePool::add(Trace trace) {
  waiting_.push_back(std::move(trace));
  while (std::ssize(waiting_) >= capacity_.batch) turn_over(true);
}

void TracePool::finish() {
  while (!waiting_.empty() || !live_.empty()) turn_over(!waiting_.empty());
}

/// Leaves a launch running, if any trace is left.
void TracePool::turn_over(bool more_to_come) {
  // Between launches a trace can be cancelled.
  constexpr std::int64_t kMostSegments = 4'000'000;
  throw_if_cancelled();
  retire();
  admit();
  if (live_.empty()) return;
  const int count = static_cast<int>(live_.size());
  // If there was no room for all, some must finish before it is worth a pause.
  const int fewest = waiting_.empty() ? capacity_.teams : min(capacity_.teams, count - count / 4);
  rays_.start(upload(live_), {capacity_.team_width, more_to_come ? fewest : 0, kMostSegments});
  for (Live& live : live_) live.trace.view.is_new = false;
}

void TracePool::retire() {
  if (live_.empty()) return;
  const std::vector<Outcome> outcomes = rays_.outcomes();
  std::vector<Live> going_on, ended;
  std::int64_t rows = 0;
  for (std::size_t i = 0; i < live_.size(); ++i) {
    UnitView& view = live_[i].trace.view;
    if (outcomes[i].finished) view.first_row = std::exchange(rows, rows + view.receivers.count);
    (outcomes[i].finished ? ended : going_on).push_back(std::move(live_[i]));
  }
  live_ = std::move(going_on);
  if (ended.empty()) return;

  const std::shared_ptr<Encoded> encoded = encoder_.encode(upload(ended), rows);
  auto next = ended.begin();
  for (const Outcome& outcome : outcomes) {
    if (!outcome.finished) continue;
    const Trace trace = std::move(next->trace);
    spare_.emplace(next->bytes, std::move(next->workspace));
    ++next;
    trace.done({outcome, encoded, trace.view.first_row});
  }
}

void TracePool::admit() {
  const std::size_t before = live_.size();
  while (!waiting_.empty() && std::ssize(live_) < capacity_.teams + capacity_.batch - 1) {
    // The smallest that is large enough, or else the largest, which grows.
    const std::size_t needed = Workspace::bytes(waiting_.front().view, shape_);
    auto spare = spare_.lower_bound(needed);
    if (spare == spare_.end() && !spare_.empty()) --spare;
    const std::size_t had = spare == spare_.end() ? 0 : spare->first, bytes = max(needed, had);
    if (held_bytes_ + (bytes - had) > memory_bytes_ && spare_.size() > 1 && had < needed) {
      held_bytes_ -= spare_.extract(spare_.begin()).key();
      continue;
    }
    if (!live_.empty() && bytes > had && held_bytes_ + (bytes - had) > memory_bytes_) break;
    held_bytes_ += bytes - had;
    live_.push_back({std::move(waiting_.front()),
                     had == 0 ? Workspace() : std::move(spare_.extract(spare).mapped()), bytes});
    waiting_.pop_front();
  }

  const std::span<Live> fresh = std::span(live_).subspan(before);
  bool needs_trees =
      std::ranges::any_of(fresh, [](const Live& live) { return !live.trace.view.room.is_shoebox; });
  while (!fresh.empty()) {
    for (Live& live : fresh) live.workspace.lend_to(live.trace.view, live.trace.routes, shape_);
    const Batch batch = upload(fresh);
    if (std::exchange(needs_trees, false)) images_.grow_trees(batch, shape_.image_order);
    const int longest = images_.find_paths(batch);
    if (longest <= shape_.paths_per_slot) break;
    shape_.paths_per_slot = longest + longest / 4;
  }
}

Batch TracePool::upload(std::span<const Live> traces) {
  Batch batch = medium_;
  std::vector<UnitView> views;
  for (const Live& live : traces) {
    views.push_back(live.trace.view);
    batch.slots = max(batch.slots, divide_up(views.back().receivers.count, kGroup) * kGroup);
  }
  batch.units = views_.to_device(views);
  batch.unit_count = static_cast<int>(views.size());
  return batch;
}

}  // namespace echofield::sim
