#pragma once

/// How the kernels of this folder read, write and share out values. For *_kernels.cpp only.

#include <cstdint>
#include <type_traits>

#include "learn/tensor/precision.hpp"
#include "sim/core/kokkos.hpp"
#include "sim/core/pack.hpp"

namespace echofield::learn::operations {

using Index = std::int64_t;

/// Neighbouring values that are worked on together: a SIMD register of a CPU, or the 16 bytes of
/// bf16 that a GPU thread moves at once.
inline constexpr int kChunk = 8;

template <int N>
using Floats = Pack<float, N>;

/// A GPU faults on a pack that is not aligned, and so does the emulated one.
template <int N, class T>
ECHOFIELD_KERNEL void require_aligned([[maybe_unused]] const T* address) {
#ifdef ECHOFIELD_EMULATE_GPU
  if (reinterpret_cast<std::uintptr_t>(address) % alignof(Pack<T, N>) != 0) __builtin_trap();
#endif
}

template <int N, class T>
ECHOFIELD_KERNEL Pack<T, N> read(const T* from) {
#ifdef __CUDA_ARCH__
  return *reinterpret_cast<const Pack<T, N>*>(from);
#else
  require_aligned<N>(from);
  return Pack<T, N>::load(from);
#endif
}
template <int N, class T>
ECHOFIELD_KERNEL void write(Pack<T, N> values, T* to) {
#ifdef __CUDA_ARCH__
  *reinterpret_cast<Pack<T, N>*>(to) = values;
#else
  require_aligned<N>(to);
  values.store(to);
#endif
}

template <int N>
ECHOFIELD_KERNEL Floats<N> load(const float* from) {
  return read<N>(from);
}
template <int N>
ECHOFIELD_KERNEL Floats<N> load(const Bf16* from) {
  return (read<N>(from).template as<std::uint32_t>() << 16).template bits_as<float>();
}

template <int N>
ECHOFIELD_KERNEL void store(Floats<N> values, float* to) {
  write(values, to);
}

/// The nearest bf16, in the lower half of each word.
template <int N>
ECHOFIELD_KERNEL Pack<std::uint32_t, N> narrowed(Floats<N> values) {
  using Bits = Pack<std::uint32_t, N>;
  const Bits bits = values.template bits_as<std::uint32_t>();
  const Bits nearest = (bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16;
  // Rounding would carry a GPU's NaN, 0x7fffffff, over into −0.
  return select((bits & 0x7fffffffU) > 0x7f800000U, Bits(0x7fc0U), nearest);
}
template <int N>
ECHOFIELD_KERNEL void store(Floats<N> values, Bf16* to) {
  write(narrowed(values).template as<Bf16>(), to);
}

/// What storing them as T and loading them again would give.
template <class T, int N>
ECHOFIELD_KERNEL Floats<N> as_stored(Floats<N> values) {
  if constexpr (std::is_same_v<T, Bf16>) {
    return (narrowed(values) << 16).template bits_as<float>();
  } else {
    return values;
  }
}

template <class Kernel>
struct OverValues {
  Kernel kernel;
  Index chunks;
  ECHOFIELD_KERNEL void operator()(Index i) const {
    if (i < chunks) {
      kernel.template run<kChunk>(i * kChunk);
    } else {
      kernel.template run<1>(chunks * kChunk + i - chunks);
    }
  }
};

/// Covers `count` values with calls of `kernel.run<N>(first)`.
template <class Kernel>
void launch_values(const char* label, Index count, const Kernel& kernel) {
  launch(label, count / kChunk + count % kChunk, OverValues<Kernel>{kernel, count / kChunk});
}

/// A CPU thread takes all of an item's channels. A GPU thread takes one chunk, so that neighbouring
/// threads touch neighbouring memory.
template <int N, class Kernel>
struct OverChannels {
  Kernel kernel;
  int chunks;
  ECHOFIELD_KERNEL void operator()(Index i) const {
    if constexpr (kGpuLayout) {
      kernel.template run<N>(i / chunks, static_cast<int>(i % chunks) * N);
    } else {
      for (int chunk = 0; chunk < chunks; ++chunk) kernel.template run<N>(i, chunk * N);
    }
  }
};

/// Covers every item and channel with calls of `kernel.run<N>(item, first_channel)`.
template <class Kernel>
void launch_channels(const char* label, Index items, int channels, const Kernel& kernel) {
  const auto threads = [&](int chunks) { return kGpuLayout ? items * chunks : items; };
  if (channels % kChunk == 0) {
    const int chunks = channels / kChunk;
    launch(label, threads(chunks), OverChannels<kChunk, Kernel>{kernel, chunks});
  } else {
    launch(label, threads(channels), OverChannels<1, Kernel>{kernel, channels});
  }
}

}  // namespace echofield::learn::operations
