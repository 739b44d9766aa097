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
    const int half = size / 2;
    for (int n = 0; n < half; ++n) {
      put(work, table[n].reversed, Complex{in(2 * n), in(size - 1 - 2 * n)} * table[n].before);
    }
    int span = 1;
    if (first_bit(half) % 2 == 1) {
      for (int n = 0; n < half; n += 2) {
        const Complex a = get(work, n), b = get(work, n + 1);
        put(work, n, a + b);
        put(work, n + 1, a - b);
      }
      span = 2;
    }
    for (; span < half; span *= 4) radix_four(work, span);

    for (int first = 0; first < size; first += kLanes) {
      Lanes square[kLanes];
      ECHOFIELD_UNROLL_LANES
      for (int i = 0; i < kLanes; ++i) {
        const int m = first + i;
        const bool even = (kLanes > 1 ? i : m) % 2 == 0;
        const int k = (even ? m : size - 1 - m) / 2;
        const Complex value = get(work, k) * table[k].after;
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
    const int step = size / 2 / (4 * span);
    for (int j = 0; j < span; ++j) {
      const Twiddle w1 = table[j * step].root, w2 = table[2 * j * step].root,
                    w3 = table[3 * j * step].root;
      for (int n = j; n < size / 2; n += 4 * span) {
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
