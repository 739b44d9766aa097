#pragma once

/// The type-IV cosine transform of kLanes frames at once, through a complex FFT of half the size.

#include <vector>

#include "sim/core/pack_shuffle.hpp"

namespace echofield::sim {

struct Twiddle {
  float re, im;
};

/// Values of one frame, which lie `stride` apart so that a GPU's neighbouring threads read
/// together.
struct Strided {
  Lanes* data;
  std::int64_t stride;

  ECHOFIELD_KERNEL Lanes& operator[](int index) const {
    return data[kGpuLayout ? index * stride : index];
  }
  ECHOFIELD_KERNEL Strided from(int index) const { return {&(*this)[index], stride}; }
};

/// For each n below size / 2, what the three steps of the transform need.
struct CosineEntry {
  Twiddle before, after;
  Twiddle root;  ///< exp(-2πi n / (size / 2))
  std::int32_t reversed;
};
std::vector<CosineEntry> cosine_table(int size);

/// out[m] = sqrt(2 / size) Σ in(k) cos(π (m + ½)(k + ½) / size), which is orthonormal.
struct CosineTransform {
  const CosineEntry* table;
  int size;

  /// `work` has `size` values. Lane i's result goes to `out + i * size`.
  template <class Input>
  ECHOFIELD_KERNEL void operator()(const Input& in, Strided work, float* out) const {
    const int size = this->size, half = size / 2;
    const CosineEntry* const entries = table;
    const auto first_step = [&](int n) {
      return Complex{in(2 * n), in(2 * half - 1 - 2 * n)} * entries[n].before;
    };
    const bool starts_with_pairs = first_bit(half) % 2 == 1;
    for (int n = 0; n < half / 2; ++n) {
      const Complex a = first_step(n), b = first_step(n + half / 2);
      const int place = entries[n].reversed;
      put(work, place, starts_with_pairs ? a + b : a);
      put(work, place + 1, starts_with_pairs ? a - b : b);
    }
    for (int span = starts_with_pairs ? 2 : 1; span < half; span *= 4) radix_four(work, span);

    for (int first = 0; first < size; first += kLanes) {
      Lanes square[kLanes];
      ECHOFIELD_UNROLL_LANES
      for (int i = 0; i < kLanes; ++i) {
        const int m = first + i;
        const bool even = (kLanes > 1 ? i : m) % 2 == 0;
        const int k = (even ? m : size - 1 - m) / 2;
        const Complex value = get(work, k) * entries[k].after;
        square[i] = even ? value.re : -value.im;
      }
      transpose(square);
      ECHOFIELD_UNROLL_LANES
      for (int lane = 0; lane < kLanes; ++lane) square[lane].store(out + lane * size + first);
    }
  }

 private:
  struct Complex {
    Lanes re, im;
    ECHOFIELD_KERNEL Complex operator+(const Complex& b) const { return {re + b.re, im + b.im}; }
    ECHOFIELD_KERNEL Complex operator-(const Complex& b) const { return {re - b.re, im - b.im}; }
    ECHOFIELD_KERNEL Complex operator*(Twiddle w) const {
      return {fma(re, w.re, im * -w.im), fma(re, w.im, im * w.re)};
    }
  };
  static ECHOFIELD_KERNEL Complex get(Strided work, int n) {
    return {work[2 * n], work[2 * n + 1]};
  }
  static ECHOFIELD_KERNEL void put(Strided work, int n, const Complex& value) {
    work[2 * n] = value.re;
    work[2 * n + 1] = value.im;
  }

  /// Joins transforms of `span` points, four at a time.
  ECHOFIELD_KERNEL void radix_four(Strided work, int span) const {
    const int half = size / 2, step = half / (4 * span);
    for (int j = 0; j < span; ++j) {
      const Twiddle w1 = table[j * step].root, w2 = table[2 * j * step].root,
                    w3 = table[3 * j * step].root;
      for (int n = j; n < half; n += 4 * span) {
        const Complex a = get(work, n), b = get(work, n + span) * w2;
        const Complex c = get(work, n + 2 * span) * w1, d = get(work, n + 3 * span) * w3;
        const Complex sum = a + b, difference = a - b, outer = c + d, inner = c - d;
        put(work, n, sum + outer);
        put(work, n + span, {difference.re + inner.im, difference.im - inner.re});
        put(work, n + 2 * span, sum - outer);
        put(work, n + 3 * span, {difference.re - inner.im, difference.im + inner.re});
      }
    }
  }
};

}  // namespace echofield::sim
