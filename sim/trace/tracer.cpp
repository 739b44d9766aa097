#include "sim/trace/tracer.hpp"

#include <algorithm>
#include <utility>

#include "sim/source/directivity.hpp"
#include "sim/trace/budget.hpp"
#include "sim/trace/noise_key.hpp"
#include "sim/trace/pool.hpp"

namespace echofield::sim {
namespace {

/// One trace of a unit, with the set-up that it may share with its neighbours.
struct Prepared {
  std::shared_ptr<const Scene> scene;
  bool reciprocal = false;
  Vec3d emitter;
  std::span<const Vec3d> points;  ///< of its receivers
  std::int64_t first_point = 0;
  std::uint64_t key = 0;
  Orientation orientation{};  ///< of a real source
  std::shared_ptr<const Room> room{};
  std::shared_ptr<const ReceiverSet> receivers{};
};

int traces_in(const Unit& unit) { return unit.source_count > 1 ? unit.receiver_count : 1; }

Prepared choose_ends(const Unit& unit, int trace, Random random) {
  const Scene& scene = *unit.scene;
  random = random.stream(unit.scene_index).stream(unit.source);
  if (unit.source_count == 1) {
    return {unit.scene,
            false,
            scene.sources[unit.source],
            std::span(scene.receivers).subspan(unit.first_receiver, unit.receiver_count),
            unit.first_receiver,
            random.key(),
            scene.source_orientation(unit.source)};
  }
  const std::int64_t receiver = unit.first_receiver + trace;
  return {unit.scene,
          true,
          scene.receivers[receiver],
          std::span(scene.sources).subspan(unit.source, unit.source_count),
          unit.source,
          random.stream(receiver).key()};
}

Prepared prepare(Prepared trace, const Prepared& last, const Solver& solver) {
  trace.room = trace.scene == last.scene
                   ? last.room
                   : std::make_shared<const Room>(*trace.scene, solver.diffraction);
  const bool same_points =
      trace.points.data() == last.points.data() && trace.points.size() == last.points.size();
  const std::vector<Vec3d>& emitters =
      trace.reciprocal ? trace.scene->receivers : trace.scene->sources;
  trace.receivers = same_points
                        ? last.receivers
                        : std::make_shared<const ReceiverSet>(*trace.room, trace.points, emitters);
  return trace;
}

/// A unit whose traces are under way.
struct Pending {
  struct Part {
    TracePool::Finished finished;
    int emitted;  ///< in each round
  };
  std::int64_t rows_in_each;
  std::vector<Part> parts;
  std::size_t left;
  Tracer::Done done;

  /// The traces of a reciprocal unit take turns, row by row.
  Traced joined() const {
    Traced traced{{}, {}, {{}}};
    TraceReport& all = traced.reports.front();
    std::size_t bytes = 0;
    for (const auto& [finished, emitted] : parts) {
      const Outcome& outcome = finished.outcome;
      all.rays += std::int64_t{outcome.rounds} * emitted;
      all.segments += outcome.segments;
      all.slots += outcome.slots;
      all.leaked_rays += outcome.leaked_rays;
      all.leaked_energy_share = max<double>(
          all.leaked_energy_share, outcome.leaked_share / static_cast<float>(outcome.rounds));
      all.converged &= outcome.converged;
      all.decayed &= outcome.decayed;
      bytes += finished.encoded->bytes(finished.first_row, rows_in_each).size();
    }
    traced.echograms.bytes.reserve(bytes);
    for (std::int64_t row = 0; row < rows_in_each; ++row) {
      for (const auto& [finished, emitted] : parts) {
        traced.echograms.push_back(finished.encoded->bytes(finished.first_row + row, 1));
        traced.parameters.push_back(finished.encoded->parameters[finished.first_row + row]);
      }
    }
    return traced;
  }
};

}  // namespace

struct Tracer::State {
  Settings settings;
  std::uint64_t noise_key;
  DeviceArray<Bands> amplitudes{"sim::directivity"};
  Prepared last;
  TracePool pool;

  State(const Settings& given, Directions directions, std::size_t memory_bytes)
      : settings(given),
        noise_key(sim::noise_key(given)),
        pool(given, directions == Directions::kept, memory_bytes) {
    if (given.directivity) amplitudes.assign(given.directivity->amplitudes);
  }

  UnitView view_of(const Prepared& prepared) const {
    const Geometry& geometry = prepared.room->geometry();
    const auto [forward, left, up] = prepared.orientation.axes();
    return {
        .room = prepared.room->view(),
        .receivers = prepared.receivers->view(),
        .source = geometry.local(prepared.emitter),
        .emitter = geometry.local(geometry.off_surfaces(prepared.emitter)),
        .directivity = {amplitudes.data(), {forward.as<float>(), left.as<float>(), up.as<float>()}},
        .routes = nullptr,
        .route_count = 0,
        .budget = budget_of(*prepared.room, *prepared.receivers, prepared.emitter, prepared.points,
                            settings.solver),
        .key = prepared.key,
        .noise_key =
            stream_at(stream_at(Random(noise_key).stream(prepared.room->noise_key()), forward), up)
                .key(),
        .first_receiver = prepared.first_point,
        .first_row = 0,
        .reciprocal = prepared.reciprocal,
        .is_new = true};
  }
};

Tracer::Tracer(const Settings& settings, Directions directions,
               std::optional<std::size_t> memory_bytes)
    : state_(std::make_unique<State>(settings, directions,
                                     memory_bytes.value_or(device::memory_budget() / 2))) {}
Tracer::~Tracer() = default;

std::size_t Tracer::preferred_units() {
  const Capacity capacity = Capacity::of_device();
  return 4 * (capacity.teams - 1) + 1;
}

void Tracer::submit(const Unit& unit, Done done) {
  const auto traces = static_cast<std::size_t>(traces_in(unit));
  const auto pending = std::make_shared<Pending>(Pending{
      unit.rows() / traces_in(unit), std::vector<Pending::Part>(traces), traces, std::move(done)});
  for (int trace = 0; trace < traces_in(unit); ++trace) {
    const Prepared ends = choose_ends(unit, trace, Random(state_->settings.seed));
    const Prepared& prepared = state_->last = prepare(ends, state_->last, state_->settings.solver);
    const UnitView view = state_->view_of(prepared);
    pending->parts[trace].emitted = view.budget.emitted;
    const auto finish_part = [pending, trace, kept = prepared](TracePool::Finished finished) {
      pending->parts[trace].finished = std::move(finished);
      if (--pending->left > 0) return;
      const Done tell = std::move(pending->done);
      tell([pending] { return pending->joined(); });
    };
    state_->pool.add(
        {view, prepared.room->graph().routes_from(view.emitter.as<float>()), finish_part});
  }
}

void Tracer::finish() { state_->pool.finish(); }

Traced Tracer::trace(std::span<const Unit> units) {
  const auto parts = std::make_shared<std::vector<Traced>>(units.size());
  for (std::size_t i = 0; i < units.size(); ++i)
    submit(units[i], [parts, i](const Fetch& fetch) { (*parts)[i] = fetch(); });
  finish();
  if (units.size() == 1) return std::move(parts->front());
  Traced all;
  for (Traced& held : *parts) {
    const Traced part = std::move(held);
    for (std::size_t row = 0; row < part.echograms.size(); ++row)
      all.echograms.push_back(part.echograms[row]);
    std::ranges::copy(part.parameters, std::back_inserter(all.parameters));
    all.reports.push_back(part.reports.front());
  }
  return all;
}

}  // namespace echofield::sim
