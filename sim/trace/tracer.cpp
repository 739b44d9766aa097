#include "sim/trace/tracer.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "sim/core/cancel.hpp"
#include "sim/scene/air.hpp"
#include "sim/source/directivity.hpp"
#include "sim/trace/convergence.hpp"
#include "sim/trace/encoder.hpp"
#include "sim/trace/noise_key.hpp"
#include "sim/trace/population.hpp"
#include "sim/trace/rays.hpp"
#include "sim/trace/receivers.hpp"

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

TraceReport joined(std::span<const TraceReport> reports) {
  TraceReport all;
  for (const TraceReport& report : reports) {
    all.rays += report.rays;
    all.segments += report.segments;
    all.leaked_rays += report.leaked_rays;
    all.leaked_energy_share = max(all.leaked_energy_share, report.leaked_energy_share);
    all.converged &= report.converged;
    all.decayed &= report.decayed;
  }
  return all;
}

/// Takes rows and reports in the order of the traces, and gives them in that of the units.
Traced by_unit(Traced traced, std::span<const Unit> units) {
  if (traced.reports.size() == units.size()) return traced;
  Traced sorted;
  std::span<const TraceReport> reports = traced.reports;
  for (const Unit& unit : units) {
    const int traces = traces_in(unit);
    const std::int64_t first = std::ssize(sorted.parameters), each = unit.rows() / traces;
    for (std::int64_t row = 0; row < unit.rows(); ++row) {
      const std::int64_t from = first + row % traces * each + row / traces;
      sorted.echograms.push_back(traced.echograms[from]);
      sorted.parameters.push_back(traced.parameters[from]);
    }
    sorted.reports.push_back(joined(reports.first(traces)));
    reports = reports.subspan(traces);
  }
  return sorted;
}

RayBudget budget_of(const Prepared& prepared, const Solver& solver) {
  constexpr int kEmittedPerZone = 384, kFewestZones = 4;
  // Where bands scatter unequally, each late ray ends up carrying only one or two of them.
  const int least_per_zone = prepared.room->scatters_evenly() ? 48 : 144;
  // Wide spheres catch some ten times the rays.
  const bool wide = prepared.receivers->is_widened();
  // In the open, rays are short and few of them pass a receiver.
  const int zones = wide ? divide_up(prepared.receivers->zone_count(), 3)
                    : prepared.room->is_open()
                        ? kMaxZones
                        : max(prepared.receivers->zone_count(), kFewestZones);
  // About a second's work, and as much again for every 32 receivers that share it. It ends the
  // trace of a hard duct, where each ray is reflected thousands of times.
  const std::int64_t most_segments =
      (prepared.room->view().is_sealed_shoebox ? 60'000'000 : 20'000'000) *
      (1 + std::ssize(prepared.points) / kFewReceivers);
  const float path_m = prepared.room->view().mean_free_path_m;
  float furthest_m = 0;
  for (const Vec3d& point : prepared.points)
    furthest_m = max(furthest_m, static_cast<float>(norm(point - prepared.emitter)));
  // Few receivers say little about the noise, so they get more rounds before they are believed.
  RayBudget budget{.emitted = zones * kEmittedPerZone,
                   .least = zones * least_per_zone,
                   .early_m = furthest_m + (wide ? 2 : 4) * path_m,
                   .late_m = furthest_m + path_m,
                   .least_rounds = prepared.points.size() < kFewReceivers ? 8 : 4,
                   .most_rounds = wide ? 256 : 64,
                   .most_segments = most_segments};
  if (solver.rays) {
    const std::int64_t rounds = divide_up<std::int64_t>(*solver.rays, budget.emitted);
    budget.emitted = static_cast<int>(divide_up(*solver.rays, rounds));
    budget.least = min(budget.least, budget.emitted);
    budget.least_rounds = budget.most_rounds = static_cast<int>(rounds);
    budget.most_segments = std::numeric_limits<std::int64_t>::max();
  }
  return budget;
}

void include(Batch& batch, const UnitView& view) {
  ++batch.unit_count;
  batch.slots = max(batch.slots, divide_up(view.receivers.count, kGroup) * kGroup);
  batch.most_emitted = max(batch.most_emitted, view.budget.emitted);
}

Horizon horizon_of(const Settings& settings) {
  // The bin in which a response ends must be whole, and bins last up to a sixteenth of their time.
  const auto flight_m = [&](double seconds) {
    return static_cast<float>((seconds * 17 / 16 + 0.002) * speed_of_sound_m_s(settings.air));
  };
  return {settings.response.seconds ? flight_m(*settings.response.seconds) : 0,
          flight_m(kMaxSeconds)};
}

}  // namespace

struct Tracer::State {
  Settings settings;
  std::uint64_t noise_key;
  std::size_t memory_bytes;
  ImageSources images;
  Tally tally;
  Population population;
  Convergence convergence;
  Encoder encoder;
  Prepared last;
  DeviceArray<UnitView> units{"sim::units"};
  DeviceArray<Route> routes{"sim::routes"};
  DeviceArray<Bands> amplitudes{"sim::directivity"};

  State(const Settings& given, Directions directions, std::size_t memory)
      : settings(given),
        noise_key(sim::noise_key(given)),
        memory_bytes(memory),
        images(given.solver.image_order),
        tally(directions == Directions::kept),
        population(horizon_of(given)),
        encoder(!given.response.seconds) {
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
        .budget = budget_of(prepared, settings.solver),
        .key = prepared.key,
        .noise_key =
            stream_at(stream_at(Random(noise_key).stream(prepared.room->noise_key()), forward), up)
                .key(),
        .first_receiver = prepared.first_point,
        .first_row = 0,
        .reciprocal = prepared.reciprocal};
  }

  /// All the traces' routes go in one array.
  void add_routes(std::span<const Prepared> prepared, std::span<UnitView> views) {
    std::vector<Route> all;
    for (std::size_t i = 0; i < views.size(); ++i) {
      const std::vector<Route> own =
          prepared[i].room->graph().routes_from(views[i].emitter.as<float>());
      views[i].route_count = static_cast<int>(own.size());
      all.insert(all.end(), own.begin(), own.end());
    }
    const Route* next = routes.to_device(all);
    for (UnitView& view : views) view.routes = std::exchange(next, next + view.route_count);
  }

  Batch upload(std::span<const UnitView> views) {
    Batch batch{};
    batch.units = units.to_device(views);
    batch.ms_per_m = static_cast<float>(1000 / speed_of_sound_m_s(settings.air));
    batch.has_air = settings.air.absorption;
    for (const UnitView& view : views) include(batch, view);
    for (int band = 0; band < kBands; ++band) {
      const double db_per_m = air_attenuation_db_per_m(settings.air, band_centre_hz(band));
      batch.air_log2_per_m.set(band, static_cast<float>(-db_per_m / kDecibelsPerOctave));
    }
    return batch;
  }

  Results run(const Batch& batch, bool any_mesh) {
    population.start(batch);
    const Results results{batch, images.find(batch, any_mesh), tally.start(batch),
                          population.progress().data()};
    while (int rays = population.emit(batch)) {
      while (rays > 0) {
        throw_if_cancelled();
        advance_rays(batch, results.images, results.tally, results.progress, population.rays(),
                     rays);
        rays = population.renew(batch, results.tally, rays);
        Tally::flush(batch, results.tally, results.progress);
      }
      convergence.check(results);
    }
    return results;
  }

  /// How many of the first units fit in one batch: at least one. All get the room of the largest.
  std::size_t units_that_fit(std::span<const UnitView> views) const {
    Batch batch{};
    std::size_t count = 0;
    for (const UnitView& view : views) {
      include(batch, view);
      if (count > 0 &&
          images.bytes(batch) + tally.bytes(batch) + Population::bytes(batch) > memory_bytes)
        break;
      ++count;
    }
    return count;
  }

  /// Adds the units' parameters and reports to `traced`.
  Encoder::Encoded trace_batch(std::span<UnitView> views, Traced& traced) {
    std::int64_t rows = 0;
    for (UnitView& view : views) {
      view.first_row = rows;
      rows += view.receivers.count;
    }
    const bool any_mesh =
        std::ranges::any_of(views, [](const UnitView& view) { return !view.room.is_shoebox; });
    const Results results = run(upload(views), any_mesh);
    std::ranges::copy(convergence.measure(results, rows, settings.solver.definitions),
                      std::back_inserter(traced.parameters));
    const std::vector<Progress> all_progress = population.progress().to_host();
    for (std::size_t unit = 0; unit < views.size(); ++unit) {
      const Progress& progress = all_progress[unit];
      traced.reports.push_back(
          {.rays = std::int64_t{progress.rounds} * views[unit].budget.emitted,
           .segments = progress.segments,
           .leaked_rays = progress.leaked_rays,
           .leaked_energy_share = progress.leaked_share / static_cast<float>(progress.rounds),
           .converged = progress.converged,
           .decayed = progress.decayed});
    }
    return encoder.encode(results, rows);
  }
};

Tracer::Tracer(const Settings& settings, Directions directions,
               std::optional<std::size_t> memory_bytes)
    : state_(std::make_unique<State>(settings, directions,
                                     memory_bytes.value_or(device::memory_budget() / 2))) {}
Tracer::~Tracer() = default;

std::size_t Tracer::preferred_units() {
  // A late epoch has about a thousand rays a unit, and a large GPU holds a quarter of a million.
  if (device::kKind == device::Kind::cuda) return 256;
  return kGpuLayout ? 8 : divide_up(device::concurrency(), 4);
}

std::future<Traced> Tracer::start(std::span<const Unit> units) {
  Traced traced;
  std::vector<Encoder::Encoded> batches;
  std::vector<Prepared> prepared;
  std::vector<UnitView> views;
  for (const Unit& unit : units) {
    for (int trace = 0; trace < traces_in(unit); ++trace) {
      const Prepared ends = choose_ends(unit, trace, Random(state_->settings.seed));
      state_->last = prepared.emplace_back(prepare(ends, state_->last, state_->settings.solver));
      views.push_back(state_->view_of(state_->last));
    }
  }
  state_->add_routes(prepared, views);
  for (std::span<UnitView> left = views; !left.empty();) {
    const std::size_t count = state_->units_that_fit(left);
    batches.push_back(state_->trace_batch(left.first(count), traced));
    left = left.subspan(count);
  }
  return std::async(std::launch::deferred,
                    [traced = std::move(traced), batches = std::move(batches),
                     units = std::vector(units.begin(), units.end())]() mutable {
                      Echograms& echograms = traced.echograms;
                      for (Encoder::Encoded& batch : batches) {
                        for (const std::uint64_t offset : std::span(batch.offsets).subspan(1))
                          echograms.offsets.push_back(echograms.bytes.size() + offset);
                        const std::span<const std::uint8_t> bytes = batch.bytes->wait();
                        echograms.bytes.insert(echograms.bytes.end(), bytes.begin(), bytes.end());
                        batch.bytes.reset();
                      }
                      return by_unit(std::move(traced), units);
                    });
}

}  // namespace echofield::sim
