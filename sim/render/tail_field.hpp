#pragma once

/// The tail's noise as one sound field, which is a function of where the source and receiver are.
///
/// Each pair of neighbouring coefficients in a frame holds the cosine and sine of the phase of one
/// plane wave. That wave leaves the source in one direction and reaches the receiver from another.
/// The pair's energy is then the same everywhere, and two places have the coherence of their waves.

#include <vector>

#include "sim/echogram/layout.hpp"
#include "sim/scene/orientation.hpp"

namespace echofield::sim {

/// The directions of one pair's wave, in axes that are turned at random for each frame. It arrives
/// from `forward`, unless the traced field favours one of the other two.
struct WaveDirections {
  Axes<float> arrivals;
  Vec3f departure;
};
/// Those of neighbouring pairs are spread evenly.
std::vector<WaveDirections> wave_directions(int pairs);

/// A symmetric matrix W, such that sound from a direction u has u·Wu times the mean energy.
struct Anisotropy {
  Vec3f rows[3];
};

/// From the second moments of the directions in a span and its neighbours.
ECHOFIELD_KERNEL Anisotropy anisotropy_around(EchogramView echogram, int span) {
  float weight = 1e-3F, zz = weight / 3, xx_less_yy = 0, xy = 0, xz = 0, yz = 0;
  for (int near = max(span - 1, 0); near <= min(span + 1, echogram.header().spans - 1); ++near) {
    // The highest pair of bands gets few rays.
    for (int pair = 0; pair + 1 < kBandPairs; ++pair) {
      const std::uint8_t* amplitudes = echogram.spans()[near].amplitudes[pair];
      using Ring = Pack<float, kSectors>;
      const auto sector = sin_cos_turns(Ring::iota() * (1.0F / kSectors) - 0.5F);
      Ring all = 0, level = 0, slanted = 0;
      for (int ring = 0; ring < kRings; ++ring) {
        const Ring amplitude = Pack<std::uint8_t, kSectors>::load(amplitudes + ring * kSectors)
                                   .as<std::int32_t>()
                                   .as<float>();
        const float z = 0.4F * static_cast<float>(ring) - 0.8F, across = 1 - z * z - 0.04F / 3;
        all += amplitude * amplitude;
        level += amplitude * amplitude * across;
        slanted += amplitude * amplitude * (z * sqrtf(across));
      }
      if (sum(all) == 0) continue;
      // `sector` is half a turn from the sectors' middles, and their width blurs twice the angle.
      const float scale = 1 / sum(all), blurred = 0.9F * scale;
      weight += 1;
      zz += 1 - sum(level) * scale;
      xx_less_yy += sum(level * (sector.cos * sector.cos - sector.sin * sector.sin)) * blurred;
      xy += sum(level * sector.cos * sector.sin) * blurred;
      xz -= sum(slanted * sector.cos) * scale;
      yz -= sum(slanted * sector.sin) * scale;
    }
  }
  // The spherical harmonics of order two that have these moments.
  const float gain = 7.5F / weight, xx = (weight - zz + xx_less_yy) / 2, yy = xx - xx_less_yy;
  return {{{gain * xx - 1.5F, gain * xy, gain * xz},
           {gain * xy, gain * yy - 1.5F, gain * yz},
           {gain * xz, gain * yz, gain * zz - 1.5F}}};
}

/// The waves of kLanes frames, at one source and receiver.
class FieldWaves {
 public:
  /// `word(i)` gives each frame's random words, from 0 to 6. `turns_per_m` is of the first pair.
  template <class Word>
  ECHOFIELD_KERNEL FieldWaves(const StoredEnds& ends, float turns_per_m, const Word& word) {
    turn_at_random(word, 3);
    source_ = turned(ends.source * turns_per_m);
    turn_at_random(word, 0);
    receiver_ = turned(ends.receiver * turns_per_m);
    delay_ = uniform(word(6));
  }

  /// How far the ends are from the middle, along a random direction, in turns of the first pair.
  ECHOFIELD_KERNEL Lanes drift() const { return receiver_.x + source_.y; }
  /// Changes the counter from which a coefficient draws its direction for a directional channel.
  /// The coefficients take turns to draw again, each after a quarter of its wavelength or
  /// kLongestStepM, so those channels too change gradually from place to place.
  static ECHOFIELD_KERNEL Words redrawn(Lanes drift, int k, float turns_per_m) {
    constexpr float kRounder = 0x1.8p23F, kLongestStepM = 0.15F;
    const float steps = max(static_cast<float>(4 * k), 1 / (turns_per_m * kLongestStepM));
    const float stagger = static_cast<float>(static_cast<std::int16_t>(k * 40503)) / 65537;
    return (fma(drift, steps, Lanes(stagger)) + kRounder).bits_as<std::uint32_t>() * 0x9e377800U;
  }

  /// Makes `arrival` follow the traced field. `of(lane)` is the Anisotropy of that frame.
  template <class Of>
  ECHOFIELD_KERNEL void favour(const Of& of) {
    Pack3<kLanes> in_room[3]{};
    for (int lane = 0; lane < kLanes; ++lane) {
      for (int row = 0; row < 3; ++row) in_room[row].set(lane, of(lane).rows[row]);
    }
    for (int row = 0; row < 3; ++row) {
      favoured_[row] = turned(Pack3<kLanes>{in_room[0].dot(axes_[row]), in_room[1].dot(axes_[row]),
                                            in_room[2].dot(axes_[row])});
    }
  }

  /// The receiver's part of the phase, where sound comes evenly from all round.
  ECHOFIELD_KERNEL Lanes arrival(const WaveDirections& wave) const {
    return receiver_.dot(wave.arrivals.forward, delay_);
  }
  /// The energies along three square axes always add up to 3. So a wave that leaves a weak
  /// direction for one of the strong ones gives just the right density, and most waves stay as they
  /// are.
  ECHOFIELD_KERNEL Lanes arrival(const WaveDirections& wave, Words word) const {
    const auto [forward, left, up] = wave.arrivals;
    const Lanes own = energy_from(forward), of_left = energy_from(left);
    const Lanes kept = max(own, Lanes(0)), chance = uniform(word);
    const Lanes left_excess = max(of_left - 1.0F, Lanes(0));
    const Lanes up_excess = max(2.0F - own - of_left, Lanes(0));
    const auto goes_left =
        (chance - kept) * (left_excess + up_excess) < (1.0F - kept) * left_excess;
    return select(chance < kept, arrival(wave),
                  select(goes_left, receiver_.dot(left, delay_), receiver_.dot(up, delay_)));
  }

  /// The two coefficients of a pair, whose squares add up to 2.
  ECHOFIELD_KERNEL SinCos<Lanes> pair(int number, const WaveDirections& wave, Lanes arrival) const {
    constexpr float kRounder = 0x1.8p23F, kRoot2 = 1.41421356F;
    const Lanes turns = source_.dot(wave.departure, arrival) * static_cast<float>(2 * number + 1);
    const Lanes half = (turns - ((turns + kRounder) - kRounder)) * static_cast<float>(kPi);
    const Lanes square = half * half;
    const Lanes sin =
        half * fma(fma(fma(square, -1.8364e-4F, 8.3063e-3F), square, -0.166648F), square, 1.0F);
    const Lanes cos =
        fma(fma(fma(square, -1.2712e-3F, 4.14877e-2F), square, -0.499912F), square, 1.0F);
    return {sin * cos * (2 * kRoot2), fma(sin * sin, -2 * kRoot2, kRoot2)};
  }

 private:
  static ECHOFIELD_KERNEL Lanes uniform(Words word) {
    return (word >> 8).bits_as<std::int32_t>().as<float>() * 0x1p-24F;
  }

  template <class Word>
  ECHOFIELD_KERNEL void turn_at_random(const Word& word, int first) {
    const Lanes z = fma(uniform(word(first)), 2.0F, -1.0F), across = sqrt(1.0F - z * z);
    const auto yaw = sin_cos_turns(uniform(word(first + 1)) - 0.5F);
    const auto roll = sin_cos_turns(uniform(word(first + 2)) - 0.5F);
    const Pack3<kLanes> level{-yaw.sin, yaw.cos, 0}, rising{-z * yaw.cos, -z * yaw.sin, across};
    axes_[0] = {across * yaw.cos, across * yaw.sin, z};
    axes_[1] = (level * roll.cos).plus(rising, roll.sin);
    axes_[2] = (rising * roll.cos).plus(level, -roll.sin);
  }

  template <class Vector>
  ECHOFIELD_KERNEL Pack3<kLanes> turned(const Vector& in_room) const {
    return {axes_[0].dot(in_room), axes_[1].dot(in_room), axes_[2].dot(in_room)};
  }

  ECHOFIELD_KERNEL Lanes energy_from(Vec3f direction) const {
    return Pack3<kLanes>{favoured_[0].dot(direction), favoured_[1].dot(direction),
                         favoured_[2].dot(direction)}
        .dot(direction);
  }

  Pack3<kLanes> axes_[3], source_, receiver_, favoured_[3];
  Lanes delay_;  ///< at random, so that no place is special
};

}  // namespace echofield::sim
