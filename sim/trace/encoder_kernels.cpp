#include "sim/core/kokkos.hpp"
#include "sim/trace/encoder.hpp"

namespace echofield::sim {
namespace {

/// The bins that hold all but `share` of the reflected energy in every band.
ECHOFIELD_KERNEL int bins_to_keep(const Arrivals& arrivals, float share) {
  Bands reflected = 0;
  for (int bin = 0; bin < arrivals.bins; ++bin) reflected += arrivals.tail(bin);
  for (int i = 0; i < arrivals.path_count; ++i) {
    if (arrivals.paths[i].reflections > 0) reflected += arrivals.paths[i].energy;
  }
  int bins = arrivals.bins;
  for (Bands cut = 0; bins > 0; --bins) {
    cut += arrivals.tail(bins - 1);
    if (highest(cut - reflected * share) > 0) break;
  }
  return bins;
}

struct HeaderWriter {
  Batch batch;
  EchogramHeader* headers;
  Parameters* parameters;
  float cut_share;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const auto [unit, slot] = UnitItem(index, batch.slots);
    const UnitView& view = batch.units[unit];
    if (slot >= view.receivers.count) return;
    const Arrivals arrivals = arrivals_at(batch, view, slot);
    const int row = view.receivers.by_slot[slot].row;
    const int bins = bins_to_keep(arrivals, cut_share);
    const int spans = view.tally.cell_sums == nullptr ? 0 : divide_up(bins, kBinsPerSpan);
    const std::uint64_t seed = view.noise_key;
    parameters[view.first_row + row] = view.parameters[slot];
    headers[view.first_row + row] = {
        kEchogramVersion,
        static_cast<std::uint16_t>(arrivals.path_count),
        static_cast<std::uint16_t>(bins),
        static_cast<std::uint16_t>(spans),
        {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)},
        arrivals.origin_ms};
  }
};

struct OffsetFinder {
  using value_type = std::uint64_t;
  const EchogramHeader* headers;
  std::uint64_t* offsets;

  ECHOFIELD_KERNEL void operator()(std::int64_t row, std::uint64_t& total, bool is_final) const {
    total += headers[row].bytes();
    if (is_final) offsets[row + 1] = total;
  }
};

struct BodyWriter {
  Batch batch;
  const EchogramHeader* headers;
  const std::uint64_t* offsets;
  std::uint8_t* all_bytes;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const auto [unit, slot] = UnitItem(index, batch.slots);
    const UnitView& view = batch.units[unit];
    if (slot >= view.receivers.count) return;
    const Arrivals arrivals = arrivals_at(batch, view, slot);
    const std::int64_t row = view.first_row + view.receivers.by_slot[slot].row;
    const EchogramHeader header = headers[row];
    std::uint8_t* bytes = all_bytes + offsets[row];
    *reinterpret_cast<EchogramHeader*>(bytes) = header;

    auto* paths = reinterpret_cast<StoredPath*>(bytes + sizeof(header));
    const auto component = [](float x) { return static_cast<std::int16_t>(x * StoredPath::kUnit); };
    for (int i = 0; i < header.paths; ++i) {
      const Path& path = arrivals.paths[i];
      paths[i] = {
          path.delay_ms,
          {component(path.direction.x), component(path.direction.y), component(path.direction.z)},
          static_cast<std::uint16_t>(path.reflections),
          Levels::of(path.energy)};
    }
    auto* tail = reinterpret_cast<Levels*>(bytes + header.levels_offset());
    for (int bin = 0; bin < header.bins; ++bin) tail[bin] = Levels::of(arrivals.tail(bin));
    auto* spans = reinterpret_cast<StoredSpan*>(bytes + header.spans_offset());
    for (int span = 0; span < header.spans; ++span) {
      write_span(view.tally.cell_sums + (slot * kMaxSpans + span) * kCells, spans[span]);
    }
    const Vec3f start = view.field_point, end = view.receivers.by_slot[slot].position.as<float>();
    *reinterpret_cast<StoredEnds*>(bytes + header.ends_offset()) = {
        view.reciprocal ? end : start, view.reciprocal ? start : end, view.directs_tail ? 1U : 0U};
  }

  static ECHOFIELD_KERNEL void write_span(const BandPairs* energies, StoredSpan& span) {
    BandPairs strongest = 1e-37F;
    for (int cell = 0; cell < kCells; ++cell) strongest = max(strongest, energies[cell]);
    for (int cell = 0; cell < kCells; ++cell) {
      const auto code = (sqrt(energies[cell] / strongest) * 255.0F + 0.5F).as<std::int32_t>();
      for (int pair = 0; pair < kBandPairs; ++pair)
        span.amplitudes[pair][cell] = static_cast<std::uint8_t>(code[pair]);
    }
  }
};

}  // namespace

std::shared_ptr<Encoded> Encoder::encode(const Batch& batch, std::int64_t rows) {
  const std::int64_t slots = batch.all_slots();
  headers_.resize(rows);
  parameters_.resize(rows);
  offsets_.resize(rows + 1);  // the first stays zero
  launch("sim::write_headers", slots,
         HeaderWriter{batch, headers_.data(), parameters_.data(), trim_ ? 1e-6F : 0});
  launch_scan<std::uint64_t>("sim::find_offsets", rows,
                             OffsetFinder{headers_.data(), offsets_.data()});
  auto encoded = std::make_shared<Encoded>();
  encoded->parameters = parameters_.to_host();
  encoded->offsets = offsets_.to_host();
  encoded->outgoing_ = bytes_.take(encoded->offsets.back());
  launch("sim::write_echograms", slots,
         BodyWriter{batch, headers_.data(), offsets_.data(), encoded->outgoing_->array.data()});
  encoded->outgoing_->send();
  return encoded;
}

}  // namespace echofield::sim
