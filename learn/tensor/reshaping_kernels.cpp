#include "learn/tensor/reshaping.hpp"
#include "learn/tensor/traversal.hpp"

namespace echofield::learn::operations {
namespace {

template <class T>
struct CopyChannels {
  const T* from;
  T* to;
  int from_channels, to_channels;
  template <int N>
  ECHOFIELD_KERNEL void run(Index pixel, int c) const {
    write(read<N>(from + pixel * from_channels + c), to + pixel * to_channels + c);
  }
};

template <class T>
struct WriteRamps {
  Shape shape;
  T* y;
  static ECHOFIELD_KERNEL Floats<1> ramp(int at, int size) {
    return 2.0F * static_cast<float>(at) / static_cast<float>(max(size - 1, 1)) - 1;
  }
  ECHOFIELD_KERNEL void operator()(Index number) const {
    const Pixel p = pixel_at(shape, number);
    T* end = y + (number + 1) * shape.channels;
    store(ramp(p.row, shape.rows), end - 2);
    store(ramp(p.column, shape.columns), end - 1);
  }
};

/// Gives `kernel.at<N>(pixel, channel)` each pixel. A CPU takes a row at a time, to save divisions.
template <class Kernel>
struct OverPixels {
  Shape shape;
  Kernel kernel;
  template <int N>
  ECHOFIELD_KERNEL void run(Index item, int c) const {
    if constexpr (kGpuLayout) {
      kernel.template at<N>(pixel_at(shape, item), c);
    } else {
      Pixel p{item / shape.rows, static_cast<int>(item % shape.rows), 0};
      for (; p.column < shape.columns; ++p.column) kernel.template at<N>(p, c);
    }
  }
};

template <class Kernel>
void launch_pixels(const char* label, Shape shape, const Kernel& kernel) {
  launch_channels(label, kGpuLayout ? shape.pixels() : Index{shape.samples} * shape.rows,
                  shape.channels, OverPixels<Kernel>{shape, kernel});
}

template <class T>
struct Reflect {
  Shape inner, padded;
  const T* x;
  T* y;
  static ECHOFIELD_KERNEL int origin(int at, int size) {
    return at == 0 ? 1 : (at > size ? size - 2 : at - 1);
  }
  template <int N>
  ECHOFIELD_KERNEL void at(Pixel p, int c) const {
    const Pixel from{p.sample, origin(p.row, inner.rows), origin(p.column, inner.columns)};
    write(read<N>(x + offset_of(inner, from) + c), y + offset_of(padded, p) + c);
  }
};

template <class T>
struct ReflectGradient {
  Shape inner, padded;
  const T* dy;
  T* dx;
  template <int N>
  ECHOFIELD_KERNEL Floats<N> in_row(Pixel p, int row, int c) const {
    const T* first = dy + offset_of(padded, {p.sample, row, 0}) + c;
    Floats<N> total = load<N>(first + (p.column + 1) * inner.channels);
    if (p.column == 1) total += load<N>(first);
    if (p.column == inner.columns - 2)
      total += load<N>(first + (inner.columns + 1) * inner.channels);
    return total;
  }
  template <int N>
  ECHOFIELD_KERNEL void at(Pixel p, int c) const {
    Floats<N> total = in_row<N>(p, p.row + 1, c);
    if (p.row == 1) total += in_row<N>(p, 0, c);
    if (p.row == inner.rows - 2) total += in_row<N>(p, inner.rows + 1, c);
    store(total, dx + offset_of(inner, p) + c);
  }
};

struct Transpose {
  int rows, columns;
  const float* from;
  float* to;
  ECHOFIELD_KERNEL void operator()(Index i) const {
    to[i % columns * rows + i / columns] = from[i];
  }
};

ECHOFIELD_KERNEL bool holds(Shape shape, Pixel p) {
  return p.row >= 0 && p.row < shape.rows && p.column >= 0 && p.column < shape.columns;
}
/// The fine pixel that a coarse one reaches through a tap.
ECHOFIELD_KERNEL Pixel reached(Pixel p, int tap) {
  return {p.sample, 2 * p.row - 1 + tap / 4, 2 * p.column - 1 + tap % 4};
}

template <class T>
struct Enlarge {
  Shape coarse, fine;
  const T* x;
  const float *taps, *bias;
  T* y;
  template <int N>
  ECHOFIELD_KERNEL void at(Pixel p, int c) const {
    Floats<N> total = load<N>(bias + c);
    for (int i = (p.row + 1) & 1; i < 4; i += 2) {
      for (int j = (p.column + 1) & 1; j < 4; j += 2) {
        const Pixel from{p.sample, (p.row + 1 - i) >> 1, (p.column + 1 - j) >> 1};
        if (!holds(coarse, from)) continue;
        total += load<N>(x + offset_of(coarse, from) + c) *
                 load<N>(taps + (4 * i + j) * fine.channels + c);
      }
    }
    store(total, y + offset_of(fine, p) + c);
  }
};

template <class T>
struct EnlargeGradient {
  Shape coarse, fine;
  const T* dy;
  const float* taps;
  T* dx;
  template <int N>
  ECHOFIELD_KERNEL void at(Pixel p, int c) const {
    Floats<N> total = 0.0F;
    for (int tap = 0; tap < kTaps; ++tap) {
      const Pixel to = reached(p, tap);
      if (!holds(fine, to)) continue;
      total += load<N>(dy + offset_of(fine, to) + c) * load<N>(taps + tap * fine.channels + c);
    }
    store(total, dx + offset_of(coarse, p) + c);
  }
};

/// An item is one tap over one row of the coarse image.
template <class T>
struct EnlargeTapGradient {
  Shape coarse, fine;
  const T *x, *dy;
  float* sums;
  template <int N>
  ECHOFIELD_KERNEL void run(Index item, int c) const {
    const Index row = item / kTaps;
    Floats<N> total = 0.0F;
    Pixel p{row / coarse.rows, static_cast<int>(row % coarse.rows), 0};
    for (; p.column < coarse.columns; ++p.column) {
      const Pixel to = reached(p, static_cast<int>(item % kTaps));
      if (!holds(fine, to)) continue;
      total += load<N>(dy + offset_of(fine, to) + c) * load<N>(x + offset_of(coarse, p) + c);
    }
    store(total, sums + item * coarse.channels + c);
  }
};

}  // namespace

void copy_channels(const Tensor& from, int from_channel, int count, Tensor& to, int to_channel) {
  const int from_channels = from.shape().channels;
  const int to_channels = to.shape().channels;
  const Index pixels = to.shape().pixels();
  with_type(from, [&]<class T>(T) {
    const CopyChannels<T> kernel{from.data<T>() + from_channel, to.data<T>() + to_channel,
                                 from_channels, to_channels};
    if ((from_channel | to_channel | from_channels | to_channels) % kChunk == 0) {
      return launch_channels("learn::copy_channels", pixels, count, kernel);
    }
    launch("learn::copy_channels", kGpuLayout ? pixels * count : pixels,
           OverChannels<1, CopyChannels<T>>{kernel, count});
  });
}

void write_ramps(Tensor& y) {
  with_type(y, [&]<class T>(T) {
    launch("learn::write_ramps", y.shape().pixels(), WriteRamps<T>{y.shape(), y.data<T>()});
  });
}

void reflect(const Tensor& x, Tensor& y) {
  with_type(x, [&]<class T>(T) {
    launch_pixels("learn::reflect", y.shape(),
                  Reflect<T>{x.shape(), y.shape(), x.data<T>(), y.data<T>()});
  });
}

void reflect_gradient(const Tensor& dy, Tensor& dx) {
  with_type(dy, [&]<class T>(T) {
    launch_pixels("learn::reflect_gradient", dx.shape(),
                  ReflectGradient<T>{dx.shape(), dy.shape(), dy.data<T>(), dx.data<T>()});
  });
}

void transpose(int rows, int columns, const float* from, float* to) {
  launch("learn::transpose", Index{rows} * columns, Transpose{rows, columns, from, to});
}

void enlarge(const Tensor& x, const float* taps, const float* bias, Tensor& y) {
  with_type(x, [&]<class T>(T) {
    launch_pixels("learn::enlarge", y.shape(),
                  Enlarge<T>{x.shape(), y.shape(), x.data<T>(), taps, bias, y.data<T>()});
  });
}

void enlarge_gradient(const Tensor& dy, const float* taps, Tensor& dx) {
  with_type(dy, [&]<class T>(T) {
    launch_pixels("learn::enlarge_gradient", dx.shape(),
                  EnlargeGradient<T>{dx.shape(), dy.shape(), dy.data<T>(), taps, dx.data<T>()});
  });
}

void enlarge_tap_gradient(const Tensor& x, const Tensor& dy, Tensor& scratch, float* tap_gradient) {
  const Shape coarse = x.shape();
  const Index rows = Index{coarse.samples} * coarse.rows;
  sum_in_stages(1, rows, kTaps * coarse.channels, scratch, tap_gradient, [&](float* sums) {
    with_type(x, [&]<class T>(T) {
      launch_channels("learn::enlarge_tap_gradient", rows * kTaps, coarse.channels,
                      EnlargeTapGradient<T>{coarse, dy.shape(), x.data<T>(), dy.data<T>(), sums});
    });
  });
}

}  // namespace echofield::learn::operations
