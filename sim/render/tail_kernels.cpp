#include "sim/core/kokkos.hpp"
#include "sim/core/random.hpp"
#include "sim/render/tail.hpp"
#include "sim/signal/harmonics.hpp"

namespace echofield::sim {
namespace {

using CellDraws = TailRenderer::CellDraws;
constexpr int kDraws = TailRenderer::kDraws;

/// Counter-based random words; T is a word or a pack of them.
template <class T>
ECHOFIELD_KERNEL T random_word(const EchogramHeader& header, T counter) {
  return mixed(mixed(counter ^ header.seed[0]) + header.seed[1]);
}
/// Counters for signs count from 0, and the others from these.
constexpr std::uint32_t kDirectionCounters = 1U << 30, kDrawCounters = 2U << 30,
                        kWaveCounters = 3U << 30;

/// The last so many channels have sines too: every ear but the first, or every capsule.
ECHOFIELD_KERNEL int sine_planes_of(const RenderRows& rows, bool binaural) {
  return binaural ? rows.channels - 1 : rows.array.count;
}
/// The sets of frames in a row: one for each channel, and then the sines.
ECHOFIELD_KERNEL int planes_of(const RenderRows& rows, bool binaural) {
  return rows.channels + sine_planes_of(rows, binaural);
}

/// Each bin's energy in one sample.
struct PowerFinder {
  RenderRows rows;
  Bands* powers;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const EchogramView echogram = rows.rows[index / kMaxBins].echogram;
    const int bin = static_cast<int>(index % kMaxBins);
    if (bin >= echogram.header().bins) return;
    powers[index] = echogram.tail()[bin].energy() * (1 / (bin_width_ms(bin) * rows.samples_per_ms));
  }
};

struct AnisotropyFinder {
  RenderRows rows;
  Anisotropy* anisotropies;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const EchogramView echogram = rows.rows[index / kMaxSpans].echogram;
    const int span = static_cast<int>(index % kMaxSpans);
    if (span == 0 || span * kBinsPerSpan < echogram.header().bins)
      anisotropies[index] = anisotropy_around(echogram, span);
  }
};

struct CellDrawer {
  RenderRows rows;
  CellDraws* draws;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const EchogramView echogram = rows.rows[index / kMaxSpans].echogram;
    const int span = static_cast<int>(index % kMaxSpans);
    if (span > 0 && span * kBinsPerSpan >= echogram.header().bins) return;
    for (int pair = 0; pair < kBandPairs; ++pair) {
      const std::uint8_t* amplitudes =
          span < echogram.header().spans ? echogram.spans()[span].amplitudes[pair] : nullptr;
      int total = 0;
      for (int cell = 0; amplitudes != nullptr && cell < kCells; ++cell)
        total += amplitudes[cell] * amplitudes[cell];
      const bool diffuse = total == 0;
      const float draws_per_energy = kDraws / static_cast<float>(diffuse ? kCells : total);
      const std::uint32_t word =
          random_word(echogram.header(), kDrawCounters + span * kBandPairs + pair);
      const float offset = static_cast<float>(word >> 16) * 0x1p-16F;

      // A comb over the summed energies. Each cell marks where its draws start; later cells win.
      std::uint8_t starts[kDraws + 2] = {};
      int before = 0;
      for (int cell = 0; cell < kCells; ++cell) {
        starts[static_cast<int>(static_cast<float>(before) * draws_per_energy + offset)] =
            static_cast<std::uint8_t>(cell);
        before += diffuse ? 1 : amplitudes[cell] * amplitudes[cell];
      }
      std::uint8_t cell = 0;
      for (int draw = 0; draw < kDraws; ++draw)
        draws[index].cells[pair][draw] = cell = max(cell, starts[draw]);
    }
  }
};

/// Makes frames of noise, kLanes at a time, with unit power summed over the bands. Frame f is
/// centred on sample f × frame_size.
struct FrameMaker {
  /// Arrays of a frame's size that each worker needs: the transform's, the coefficients, x, y, z
  /// and the patches.
  static constexpr int kArrays = 6;

  RenderRows rows;
  CosineTransform transform;
  const std::uint8_t* band_of;
  const Bands* powers;
  const CellDraws* draws;
  const float* ear_gains;  ///< null unless binaural
  const WaveDirections* waves;
  const Anisotropy* anisotropies;
  Lanes* all_work;
  std::int64_t workers;
  float* frames;

  ECHOFIELD_KERNEL void operator()(std::int64_t worker) const {
    const int size = rows.frame_size;
    const Strided work{all_work + (kGpuLayout ? worker : worker * kArrays * size), workers};
    const Strided values = work.from(size), x = work.from(2 * size), y = work.from(3 * size),
                  z = work.from(4 * size), patches = work.from(5 * size);
    for (std::int64_t frame = worker * kLanes; frame < rows.frames; frame += workers * kLanes) {
      const int index = rows.row_of_frame(frame);
      const RenderRow& row = rows.rows[index];
      const int first = static_cast<int>(frame - row.first_frame);
      const EchogramHeader header = row.echogram.header();
      const Words counters =
          (Words::iota() + static_cast<std::uint32_t>(first)) * static_cast<std::uint32_t>(size);

      Bands spectra[kLanes];
      const CellDraws* lane_draws[kLanes];
      std::int64_t spans[kLanes];
      for (int lane = 0; lane < kLanes; ++lane) {
        int loudest_bin = 0;
        spectra[lane] =
            spectrum_of(header, powers + std::int64_t{index} * kMaxBins, first + lane, loudest_bin);
        spans[lane] = std::int64_t{index} * kMaxSpans + loudest_bin / kBinsPerSpan;
        lane_draws[lane] = draws == nullptr ? nullptr : draws + spans[lane];
      }
      Lanes amplitudes[kBands], total = 0;
      for (int band = 0; band < kBands; band += 4)
        gather_quads([&](int lane) { return reinterpret_cast<float*>(spectra + lane) + band; },
                     amplitudes + band);
      for (const Lanes& power : amplitudes) total += power;
      const Lanes per_total = 1.0F / max(total, Lanes(1e-37F));
      for (Lanes& amplitude : amplitudes) amplitude = sqrt(amplitude * per_total);
      const Lanes drift = fill_coefficients(row.echogram, counters, amplitudes, spans, values);
      const auto value = [values](int k) { return values[k]; };

      const int planes = planes_of(rows, ear_gains != nullptr);
      float* out = frames + (row.first_frame * planes + first) * size;
      const std::int64_t plane_size = std::int64_t{row.frames} * size;
      const bool harmonics = ear_gains == nullptr && rows.array.count == 0;
      if (harmonics) transform(value, work, out);
      if (draws == nullptr) continue;
      for (int k = 0; k < size; ++k) {
        const Words word = random_word(header, (counters + (kDirectionCounters + k)) ^
                                                   FieldWaves::redrawn(drift, k, turns_per_m()));
        const Pack3<kLanes> in_room = draw_direction(lane_draws, band_of[k] / 2, word);
        const Pack3<kLanes> own{in_room.dot(row.axes.forward), in_room.dot(row.axes.left),
                                in_room.dot(row.axes.up)};
        if (ear_gains != nullptr) patches[k] = patch_of(own).bits_as<float>();
        x[k] = own.x;
        y[k] = own.y;
        z[k] = own.z;
      }
      for (int plane = 0; plane < planes && ear_gains != nullptr; ++plane) {
        // The sine transform is the cosine transform of the reversed coefficients, with every other
        // sample's sign changed. FrameJoiner changes them.
        if (plane % 3 == 0) gather_gains(patches, plane, planes, x);
        const Strided gains = x.from(plane % 3 * size);
        const int flip = plane >= rows.channels ? size - 1 : 0;
        transform([&](int k) { return value(k ^ flip) * gains[k ^ flip]; }, work,
                  out + plane * plane_size);
      }
      for (int plane = 0; plane < 2 * rows.array.count; ++plane) {
        const bool sines = plane >= rows.array.count;
        const int flip = sines ? size - 1 : 0;
        const Capsule capsule = rows.array.capsules[plane % rows.array.count];
        transform(
            [&](int k) {
              const int j = k ^ flip;
              return value(j) * capsule_gain(capsule, {x[j], y[j], z[j]}, j, sines);
            },
            work, out + plane * plane_size);
      }
      for (int channel = 1; channel < planes && harmonics; ++channel) {
        transform([&](int k) { return value(k) * harmonic(channel, x[k], y[k], z[k]); }, work,
                  out + channel * plane_size);
      }
    }
  }

  /// For a plane wave, which reaches a capsule early by as far as that stands towards it.
  ECHOFIELD_KERNEL Lanes capsule_gain(const Capsule& capsule, const Pack3<kLanes>& direction, int k,
                                      bool sines) const {
    constexpr float kMoreTurns = 1024;
    const Lanes turns = direction.dot(capsule.position_m) *
                        (rows.array.samples_per_m * (static_cast<float>(k) + 0.5F) /
                         static_cast<float>(2 * rows.frame_size));
    const SinCos<Lanes> phase = sin_cos_turns(
        turns - ((turns + (kMoreTurns + 0.5F)).as<std::int32_t>().as<float>() - kMoreTurns));
    return fma(direction.dot(capsule.axis), 1 - capsule.omni_share, capsule.omni_share) *
           (sines ? -phase.sin : phase.cos);
  }

  /// Of three planes from `first`, of which the table has some more than there are.
  ECHOFIELD_KERNEL void gather_gains(Strided patches, int first, int planes, Strided gains) const {
    const int size = rows.frame_size;
    for (int k = 0; k < size; ++k) {
      std::int32_t chosen[kLanes];
      patches[k].bits_as<std::int32_t>().store(chosen);
      const float* table = ear_gains + std::int64_t{k} * kPatches * planes + first;
      Lanes found[4];
      gather_quads([&](int lane) { return table + chosen[lane] * planes; }, found);
      for (int i = 0; i < 3; ++i) gains[i * size + k] = found[i];
    }
  }

  ECHOFIELD_KERNEL float turns_per_m() const {
    return rows.array.samples_per_m / static_cast<float>(2 * rows.frame_size);
  }

  /// Returns the waves' `drift`.
  ECHOFIELD_KERNEL Lanes fill_coefficients(EchogramView echogram, Words counters,
                                           const Lanes (&amplitudes)[kBands],
                                           const std::int64_t (&spans)[kLanes],
                                           Strided values) const {
    const EchogramHeader header = echogram.header();
    const StoredEnds ends = echogram.ends();
    const int size = rows.frame_size;
    const auto word = [&](int number) {
      return random_word(header, counters + (kWaveCounters + number));
    };
    FieldWaves field(ends, turns_per_m(), word);
    if (ends.is_directed != 0)
      field.favour([&](int lane) -> const Anisotropy& { return anisotropies[spans[lane]]; });
    Words signs = 0;
    const auto put = [&](int k, Lanes value) {
      values[k] = times_sign(value * amplitudes[band_of[k]], signs.bits_as<float>());
      signs = signs << 1;
    };
    for (int k = 0; k < size; k += 2) {
      if (k % 32 == 0) signs = random_word(header, counters + static_cast<std::uint32_t>(k));
      const WaveDirections& wave = waves[k / 2];
      const SinCos<Lanes> pair = field.pair(
          k / 2, wave,
          ends.is_directed != 0 ? field.arrival(wave, word(8 + k / 2)) : field.arrival(wave));
      // An echogram of version 1 has no place in a field, and keeps its own noise.
      put(k, header.version > 1 ? pair.cos : Lanes(1));
      put(k + 1, header.version > 1 ? pair.sin : Lanes(1));
    }
    return field.drift();
  }

  /// The powers of a frame's bands, on any scale, from the bins under its window.
  ECHOFIELD_KERNEL Bands spectrum_of(const EchogramHeader& header, const Bands* bin_powers,
                                     int frame, int& loudest_bin) const {
    if (header.bins == 0) return 0;
    const float hop_ms = static_cast<float>(rows.frame_size) / rows.samples_per_ms;
    const float centre_ms =
        min(static_cast<float>(frame) * hop_ms - header.origin_ms, bin_centre_ms(header.bins - 1));
    const int last = min(bin_at(centre_ms + hop_ms) + 1, header.bins - 1);
    Bands total = 0;
    float loudest = 0;
    for (int bin = max(bin_at(centre_ms - hop_ms) - 1, 0); bin <= last; ++bin) {
      const float width_ms = bin_width_ms(bin);
      const float nearness = 1 - fabsf(bin_centre_ms(bin) - centre_ms) / max(width_ms, hop_ms);
      const Bands power = bin_powers[bin] * (max(nearness, 1e-6F) * min(width_ms, hop_ms));
      total += power;
      if ((draws == nullptr && !rows.any_is_directed) || sum(power) <= loudest) continue;
      loudest = sum(power);
      loudest_bin = bin;
    }
    return total;
  }

  static ECHOFIELD_KERNEL Pack3<kLanes> draw_direction(const CellDraws* const (&lane_draws)[kLanes],
                                                       int pair, Words word) {
    std::uint32_t picks[kLanes];
    std::int32_t cells[kLanes];
    (word >> 26).store(picks);
    static_assert(kDraws == 1 << (32 - 26));
    for (int lane = 0; lane < kLanes; ++lane)
      cells[lane] = lane_draws[lane]->cells[pair][picks[lane]];
    const auto uniform = [](Words bits) {
      return (bits & 0x1fffU).bits_as<std::int32_t>().as<float>() * 0x1p-13F;
    };
    return direction_in(Lanes::Mask::load(cells), uniform(word), uniform(word >> 13));
  }
};

/// Overlaps neighbouring frames and applies the envelope.
struct FrameJoiner {
  /// Divides the samples of every row's frames.
  static constexpr int kTile = kGpuLayout ? 1 : 128 * kLanes;

  RenderRows rows;
  const float* window;  ///< a frame's own weights, then those of its neighbours' mirror images
  const Bands* powers;
  const float* frames;
  bool binaural;

  ECHOFIELD_KERNEL void operator()(std::int64_t tile) const {
    const int size = rows.frame_size;
    const int index = rows.row_of_frame((tile * kTile) >> first_bit(size));
    const RenderRow& row = rows.rows[index];
    const int start = static_cast<int>(tile * kTile - row.first_frame * size);
    if (start >= row.length) return;
    const int end = min(start + kTile, row.length), sines = sine_planes_of(rows, binaural);
    float gains[kTile + kLanes - 1];
    find_gains(row.echogram.header(), powers + std::int64_t{index} * kMaxBins, start, end, gains);

    const std::int64_t plane_size = std::int64_t{row.frames} * size;
    const float* const weights = window;
    const int paths_end = row.paths_end;
    for (int channel = 0; channel < rows.channels; ++channel) {
      const float* noise =
          frames + row.first_frame * planes_of(rows, binaural) * size + channel * plane_size;
      float* out = row.samples + std::int64_t{channel} * row.length;
      const bool has_sines = channel >= rows.channels - sines;
      for (int n = start; n < end; n += kLanes) {
        Lanes value = lapped(noise, weights, size, n);
        if (has_sines) {
          const Lanes signs = 1.0F - ((Lanes::Mask::iota() + n) & 1).as<float>() * 2.0F;
          value = fma(lapped(noise + sines * plane_size, weights, size, n), signs, value);
        }
        value *= Lanes::load(gains + (n - start));
        store_some(n < paths_end ? value + load_some(out + n, end - n) : value, out + n, end - n);
      }
    }
  }

  static ECHOFIELD_KERNEL Lanes lapped(const float* noise, const float* window, int size, int n) {
    const int place = n + size / 2;
    const int boundary = (n & -size) + size;
    const int phase = place & (size - 1);
    const Lanes own = Lanes::load(noise + place) * Lanes::load(window + phase);
    const Lanes mirrored = reversed(Lanes::load(noise + 2 * boundary - place - kLanes));
    return fma(mirrored, Lanes::load(window + size + phase), own);
  }

  /// Power runs straight from the middle of one bin to the next, which keeps their energies. Each
  /// stretch writes whole packs, and the next overwrites the excess.
  ECHOFIELD_KERNEL void find_gains(const EchogramHeader header, const Bands* bin_powers, int start,
                                   int end, float* gains) const {
    const float ms_per_sample = 1 / rows.samples_per_ms;
    const auto sample_at = [&](float ms) {
      const float place = ceilf((ms + header.origin_ms) * rows.samples_per_ms);
      return static_cast<int>(clamp(place, static_cast<float>(start), static_cast<float>(end)));
    };
    const auto silence = [&](int from, int to) {
      for (int n = from; n < to; n += kLanes) Lanes(0).store(gains + (n - start));
    };
    const int last_bin = header.bins - 1, silent = sample_at(bin_start_ms(header.bins));
    int from = sample_at(0);
    silence(start, from);
    const float start_ms = static_cast<float>(start) * ms_per_sample - header.origin_ms;
    for (int bin = min(bin_at(start_ms) - 1, last_bin); from < silent; ++bin) {
      const float from_ms = bin < 0 ? 0 : bin_centre_ms(bin), to_ms = bin_centre_ms(bin + 1);
      const int to = min(sample_at(to_ms), silent);
      const float power = sum(bin_powers[max(bin, 0)]);
      const float slope = (sum(bin_powers[min(bin + 1, last_bin)]) - power) / (to_ms - from_ms);
      Lanes samples = Lanes::iota() + static_cast<float>(from);
      for (int n = from; n < to; n += kLanes, samples += float{kLanes}) {
        const Lanes since_ms = samples * ms_per_sample - (header.origin_ms + from_ms);
        sqrt(max(fma(since_ms, slope, power), Lanes(0))).store(gains + (n - start));
      }
      from = max(from, to);
    }
    silence(silent, end);
  }
};

/// A frame is even about its start and odd about its end, and overlaps each neighbour by half. The
/// slope is that of the Vorbis window, whose square and its mirror image's sum to one.
std::vector<float> lapping_window(int size) {
  const auto rise = [size](double offset) {
    return static_cast<float>(
        std::sin(kPi / 2 * std::pow(std::sin(kPi / 2 * (offset / size + 0.5)), 2)));
  };
  std::vector<float> window(2 * static_cast<std::size_t>(size));
  for (int j = 0; j < size / 2; ++j) {
    window[j] = window[size - 1 - j] = rise(j + 0.5);
    window[size + j] = -rise(-j - 0.5);
    window[2 * size - 1 - j] = rise(-j - 0.5);
  }
  return window;
}

}  // namespace

int TailRenderer::frame_size(int sample_rate) {
  int size = 128;
  while (100 * size < sample_rate) size *= 2;
  return size;
}

int TailRenderer::frames(int length, int frame_size) {
  return divide_up(divide_up(length, frame_size) + 1, kLanes) * kLanes;
}

TailRenderer::TailRenderer(int sample_rate) {
  const int size = frame_size(sample_rate);
  cosine_table_.assign(cosine_table(size));
  window_.assign(lapping_window(size));
  std::vector<std::uint8_t> band_of(size);
  for (int k = 0; k < size; ++k) {
    const double octaves = std::log2((k + 0.5) * sample_rate / (2 * size) / band_centre_hz(0));
    band_of[k] = static_cast<std::uint8_t>(clamp<long>(std::lround(octaves), 0, kBands - 1));
  }
  band_of_.assign(band_of);
  waves_.assign(wave_directions(size / 2));
}

void TailRenderer::render(const RenderRows& rows) {
  const std::int64_t workers = min<std::int64_t>(device::concurrency(), rows.frames / kLanes);
  powers_.resize(std::int64_t{rows.count} * kMaxBins);
  work_.resize(workers * FrameMaker::kArrays * rows.frame_size);
  const bool binaural = ear_gains_.size() > 0;
  frames_.resize(rows.frames * planes_of(rows, binaural) * rows.frame_size);
  launch("sim::find_powers", std::int64_t{rows.count} * kMaxBins,
         PowerFinder{rows, powers_.data()});
  if (rows.channels > 1 || rows.array.count > 0 || binaural) {
    draws_.resize(std::int64_t{rows.count} * kMaxSpans);
    launch("sim::draw_cells", std::int64_t{rows.count} * kMaxSpans,
           CellDrawer{rows, draws_.data()});
  }
  if (rows.any_is_directed) {
    anisotropies_.resize(std::int64_t{rows.count} * kMaxSpans);
    launch("sim::find_anisotropies", std::int64_t{rows.count} * kMaxSpans,
           AnisotropyFinder{rows, anisotropies_.data()});
  }
  const CosineTransform transform{cosine_table_.data(), rows.frame_size};
  launch(
      "sim::make_frames", workers,
      FrameMaker{rows, transform, band_of_.data(), powers_.data(), draws_.data(), ear_gains_.data(),
                 waves_.data(), anisotropies_.data(), work_.data(), workers, frames_.data()});
  launch("sim::join_frames", rows.frames * rows.frame_size / FrameJoiner::kTile,
         FrameJoiner{rows, window_.data(), powers_.data(), frames_.data(), binaural});
}

}  // namespace echofield::sim
