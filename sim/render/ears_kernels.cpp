#include <algorithm>

#include "sim/core/kokkos.hpp"
#include "sim/core/pack_shuffle.hpp"
#include "sim/render/ears.hpp"

namespace echofield::sim {
namespace {

using Stretch = EarRenderer::Stretch;

/// A worker convolves kRows packs of samples with kDepth taps at a time. Those taps lie a pack
/// apart, so each load of the pulse serves several of them.
constexpr int kRows = kGpuLayout ? 1 : 8, kDepth = kGpuLayout ? 1 : 4;
constexpr int kTile = kRows * kLanes, kTapBlock = kDepth * kLanes;
/// Zeros either side of a pulse, which spare the convolution its tests.
constexpr int kMargin = kTile + kTapBlock;

/// Left alone, GCC repeats an unaligned load in every instruction that uses it.
ECHOFIELD_KERNEL Lanes load_once(const float* from) {
  Lanes values = Lanes::load(from);
#if defined(ECHOFIELD_AVX) && !defined(ECHOFIELD_GPU_LAYOUT)
  asm("" : "+v"(values.v));
#endif
  return values;
}

/// The pulses and impulse responses of some paths, by path and ear.
struct Shaped {
  std::int64_t first_path, paths;
  Paths chosen;    ///< the others' stretches are empty
  int taps;        ///< a multiple of kTapBlock
  int shape_size;  ///< with both margins
  Stretch* stretches;
  Lanes* shapes;
  float* mixes;
};

struct EarShaper {
  RenderRows rows;
  BodyView body;
  const float* samples;
  const float* delays;
  Shaped shaped;
  PulseFilters filters;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const std::int64_t number = shaped.first_path + index / rows.channels;
    const RenderRow& row = rows.rows[rows.row_of_path(number)];
    const StoredPath& path = row.echogram.paths()[number - row.first_path];
    shaped.stretches[index] = {0, 0};
    if (!is_among(path, shaped.chosen)) return;
    const Vec3f direction = row.axes.own(path.from());
    const Blend blend = body.blend(direction, static_cast<int>(index % rows.channels));

    double delay = static_cast<double>(path.delay_ms) * rows.samples_per_ms;
    float* mix = shaped.mixes + index * shaped.taps;
    for (int i = 0; i < 3; ++i) {
      const std::int64_t response = blend.corners[i];
      delay += blend.shares[i] * delays[response];
      for (int tap = 0; tap < shaped.taps; tap += kLanes) {
        fma(Lanes::load(samples + response * shaped.taps + tap), blend.shares[i],
            i == 0 ? Lanes(0) : Lanes::load(mix + tap))
            .store(mix + tap);
      }
    }

    const Pulse pulse = Pulse::of(path, direction, delay, filters);
    const Stretch stretch{(pulse.sample + 1 - pulse.reach) & -kLanes,
                          pulse.sample + pulse.reach + 1};
    shaped.stretches[index] = stretch;
    pulse.write(filters, stretch.from - kMargin, stretch.to + kMargin,
                reinterpret_cast<float*>(shaped.shapes) + index * shaped.shape_size);
  }
};

struct EarAdder {
  RenderRows rows;
  Shaped shaped;
  int tiles;  ///< for each ear of each row

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const RenderRow& row = rows.rows[index / tiles / rows.channels];
    const int ear = static_cast<int>(index / tiles % rows.channels);
    const int start = static_cast<int>(index % tiles) * kTile;
    const std::int64_t first = max<std::int64_t>(row.first_path - shaped.first_path, 0);
    const std::int64_t end =
        min(row.first_path + row.echogram.header().paths - shaped.first_path, shaped.paths);
    // A row without paths has no samples before its `paths_end`.
    if (start >= row.paths_end || first >= end) return;
    const bool adds = shaped.chosen == Paths::unreflected || row.first_path < shaped.first_path;

    float* out = row.samples + std::int64_t{ear} * row.length + start;
    const auto left = [&](int i) { return row.paths_end - start - i * kLanes; };
    Lanes sums[kRows];
    for (int i = 0; i < kRows; ++i)
      sums[i] = adds ? load_some(out + i * kLanes, left(i)) : Lanes(0);
    for (std::int64_t path = first; path < end; ++path)
      convolve(rows.channels * path + ear, start, sums);
    for (int i = 0; i < kRows; ++i) store_some(sums[i], out + i * kLanes, left(i));
  }

  ECHOFIELD_KERNEL void convolve(std::int64_t index, int start, Lanes (&all_sums)[kRows]) const {
    const Stretch stretch = shaped.stretches[index];
    if (stretch.from == stretch.to) return;
    const float* mix = shaped.mixes + index * shaped.taps;
    const float* shape = reinterpret_cast<const float*>(shaped.shapes) + index * shaped.shape_size;
    const int end = min(shaped.taps, start + kTile - stretch.from);
    Lanes sums[kRows];
    for (int i = 0; i < kRows; ++i) sums[i] = all_sums[i];
    for (int block = max(start + 1 - stretch.to, 0) & -kTapBlock; block < end; block += kTapBlock) {
      for (int tap = block; tap < block + kLanes; ++tap) {
        const float* at_start = shape + (kMargin + start - stretch.from - tap);
        Lanes gains[kDepth];
        ECHOFIELD_UNROLL_LANES
        for (int deep = 0; deep < kDepth; ++deep) gains[deep] = mix[tap + deep * kLanes];
        ECHOFIELD_UNROLL_LANES
        for (int pack = 1 - kDepth; pack < kRows; ++pack) {
          const Lanes values = load_once(at_start + pack * kLanes);
          ECHOFIELD_UNROLL_LANES
          for (int deep = 0; deep < kDepth; ++deep) {
            const int i = pack + deep;
            if (i >= 0 && i < kRows) sums[i] = fma(values, gains[deep], sums[i]);
          }
        }
      }
    }
    for (int i = 0; i < kRows; ++i) all_sums[i] = sums[i];
  }
};

}  // namespace

EarRenderer::EarRenderer(int sample_rate, const Body& body)
    : taps_(divide_up(body.hrtf.taps, kTapBlock) * kTapBlock),
      latest_delay_(static_cast<int>(max(std::ranges::max(body.hrtf.delays), 0.0F))),
      filters_(tabulate_pulse_filters(sample_rate, table_)),
      delays_("sim::head_delays", body.hrtf.delays) {
  const Hrtf& hrtf = body.hrtf;
  if (body.mesh) {
    triangles_.assign(body.mesh->triangles);
    starts_.assign(body.mesh->starts);
  } else {
    axes_.assign(hrtf.axes);
  }
  std::vector<float> padded(hrtf.delays.size() * taps_);
  for (std::size_t i = 0; i < hrtf.delays.size(); ++i) {
    std::copy_n(&hrtf.samples[i * hrtf.taps], hrtf.taps, &padded[i * taps_]);
  }
  samples_.assign(padded);
}

void EarRenderer::render(const RenderRows& rows, Paths chosen, int end) {
  const int reach = filters_.filter[0].reach;
  const int shape_size = (divide_up(2 * (reach + kMargin), kLanes) + 2) * kLanes;
  // What stays in a thread's cache, or fills a GPU.
  const std::int64_t floats = kGpuLayout ? 1 << 26 : device::concurrency() << 16;
  const std::int64_t step = max<std::int64_t>(floats / (rows.channels * (shape_size + taps_)), 1);
  const int tiles = divide_up(end, kTile);
  for (std::int64_t first = 0; first < rows.paths; first += step) {
    const std::int64_t paths = min(step, rows.paths - first);
    stretches_.resize(rows.channels * paths);
    shapes_.resize(rows.channels * paths * shape_size / kLanes);
    mixes_.resize(rows.channels * paths * taps_);
    const Shaped shaped{first,          paths,        chosen, taps_, shape_size, stretches_.data(),
                        shapes_.data(), mixes_.data()};
    const BodyView body{{triangles_.data(), starts_.data()}, axes_.data(), rows.channels};
    launch("sim::shape_ears", rows.channels * paths,
           EarShaper{rows, body, samples_.data(), delays_.data(), shaped, filters_});
    launch("sim::add_ears", std::int64_t{rows.count} * rows.channels * tiles,
           EarAdder{rows, shaped, tiles});
  }
}

}  // namespace echofield::sim
