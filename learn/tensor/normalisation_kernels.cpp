#include "learn/tensor/normalisation.hpp"
#include "learn/tensor/traversal.hpp"

namespace echofield::learn::operations {
namespace {

/// PyTorch's defaults.
constexpr float kEpsilon = 1e-5F;
constexpr float kMomentum = 0.1F;

template <class T>
struct CentredSquares {
  Runs runs;
  int channels;
  const T* x;
  const float* sums;
  float count;
  float* squares;
  template <int N>
  ECHOFIELD_KERNEL void run(Index number, int c) const {
    const Runs::Run mine = runs[number];
    const Floats<N> mean = load<N>(sums + c) / count;
    Floats<N> total = 0.0F;
    for (Index pixel = mine.first; pixel < mine.end; ++pixel) {
      const Floats<N> offset = load<N>(x + pixel * channels + c) - mean;
      total += offset * offset;
    }
    store(total, squares + number * channels + c);
  }
};

struct UseBatchMoments {
  ChannelMoments m;
  const float *sums, *squares;
  float count;
  ECHOFIELD_KERNEL void operator()(Index c) const {
    m.mean[c] = sums[c] / count;
    m.inverse_deviation[c] = 1 / sqrtf(squares[c] / count + kEpsilon);
    m.running_mean[c] += kMomentum * (m.mean[c] + m.bias[c] - m.running_mean[c]);
    const float unbiased = squares[c] / max(count - 1, 1.0F);
    m.running_variance[c] += kMomentum * (unbiased - m.running_variance[c]);
  }
};

struct UseRunningMoments {
  ChannelMoments m;
  ECHOFIELD_KERNEL void operator()(Index c) const {
    m.mean[c] = m.running_mean[c] - m.bias[c];
    m.inverse_deviation[c] = 1 / sqrtf(m.running_variance[c] + kEpsilon);
  }
};

/// Some neighbouring channels of one sample, with their constants in registers.
template <int N>
struct Channels {
  using Words = Pack<std::uint32_t, N>;
  Floats<N> mean, inverse_deviation, gain, shift;
  bool rectify, drops;
  std::uint32_t key;
  Words place;  ///< added to an offset in the batch, it gives the lanes' salted ones in the sample

  ECHOFIELD_KERNEL Channels(const Normalisation& how, int c, Index sample, Index sample_size)
      : mean(load<N>(how.mean + c)),
        inverse_deviation(load<N>(how.inverse_deviation + c)),
        gain(load<N>(how.gain + c)),
        shift(load<N>(how.shift + c)),
        rectify(how.rectify),
        drops(how.dropout_keys != nullptr),
        key(drops ? how.dropout_keys[sample] : 0),
        place(Words::iota() + (how.salt - static_cast<std::uint32_t>(sample * sample_size))) {}

  ECHOFIELD_KERNEL Floats<N> standard(Floats<N> x) const { return (x - mean) * inverse_deviation; }
  ECHOFIELD_KERNEL Floats<N> scaled(Floats<N> z) const { return z * gain + shift; }

  /// `values` times the slope of ReLU and dropout. The hash ends like MurmurHash3.
  ECHOFIELD_KERNEL Floats<N> gated(Floats<N> values, Floats<N> z, Index at) const {
    if (!rectify) return values;
    values = select(scaled(z) <= 0.0F, Floats<N>(0.0F), values);
    if (!drops) return values;
    Words hash = ((place + static_cast<std::uint32_t>(at)) * 0x9e3779b1U) ^ key;
    hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
    hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
    return select(hash.template bits_as<std::int32_t>() < 0, values + values, Floats<N>(0.0F));
  }
};

template <class T>
struct Normalise {
  Runs runs;
  int channels;
  Normalisation how;
  const T *x, *addend;
  T* y;
  template <int N>
  ECHOFIELD_KERNEL void run(Index number, int c) const {
    const Runs::Run mine = runs[number];
    const Channels<N> these(how, c, mine.group, runs.terms * channels);
    for (Index at = mine.first * channels + c; at < mine.end * channels; at += channels) {
      const Floats<N> z = these.standard(load<N>(x + at));
      const Floats<N> value = these.gated(these.scaled(z), z, at);
      store(addend ? value + load<N>(addend + at) : value, y + at);
    }
  }
};

template <class T>
struct NormaliseSums {
  Runs runs;
  int channels;
  Normalisation how;
  const T *x, *dy;
  float* sums;
  template <int N>
  ECHOFIELD_KERNEL void run(Index number, int c) const {
    const Runs::Run mine = runs[number];
    const Channels<N> these(how, c, mine.group, runs.terms * channels);
    Floats<N> gain_sum = 0.0F;
    Floats<N> shift_sum = 0.0F;
    for (Index at = mine.first * channels + c; at < mine.end * channels; at += channels) {
      const Floats<N> z = these.standard(load<N>(x + at));
      const Floats<N> slope = these.gated(load<N>(dy + at), z, at);
      gain_sum += slope * z;
      shift_sum += slope;
    }
    store(gain_sum, sums + number * 2 * channels + c);
    store(shift_sum, sums + (number * 2 + 1) * channels + c);
  }
};

struct HandOutSums {
  int channels;
  const float* sums;
  float *bias_gradient, *gain_gradient, *shift_gradient;
  ECHOFIELD_KERNEL void operator()(Index c) const {
    bias_gradient[c] = 0;
    gain_gradient[c] = sums[c];
    shift_gradient[c] = sums[channels + c];
  }
};

template <class T>
struct NormaliseGradient {
  Runs runs;
  int channels;
  Normalisation how;
  const T *x, *dy;
  const float* sums;
  float count;
  T* dx;
  template <int N>
  ECHOFIELD_KERNEL void run(Index number, int c) const {
    const Runs::Run mine = runs[number];
    const Channels<N> these(how, c, mine.group, runs.terms * channels);
    const Floats<N> along = load<N>(sums + c) / count;
    const Floats<N> level = load<N>(sums + channels + c) / count;
    const Floats<N> factor = these.gain * these.inverse_deviation;
    for (Index at = mine.first * channels + c; at < mine.end * channels; at += channels) {
      const Floats<N> z = these.standard(load<N>(x + at));
      store(factor * (these.gated(load<N>(dy + at), z, at) - level - z * along), dx + at);
    }
  }
};

Runs runs_of(Shape shape) { return {area_of(shape), kFirstRun}; }
Index run_count(Shape shape) { return shape.samples * runs_of(shape).per_group(); }

}  // namespace

void centred_squares(const Tensor& x, const float* sums, float count, Tensor& scratch,
                     float* squares) {
  const Shape s = x.shape();
  sum_in_stages(1, run_count(s), s.channels, scratch, squares, [&](float* partial) {
    with_type(x, [&]<class T>(T) {
      launch_channels("learn::centred_squares", run_count(s), s.channels,
                      CentredSquares<T>{runs_of(s), s.channels, x.data<T>(), sums, count, partial});
    });
  });
}

void use_batch_moments(const ChannelMoments& moments, const float* sums, const float* squares,
                       float count) {
  launch("learn::use_batch_moments", moments.channels,
         UseBatchMoments{moments, sums, squares, count});
}

void use_running_moments(const ChannelMoments& moments) {
  launch("learn::use_running_moments", moments.channels, UseRunningMoments{moments});
}

void normalise(const Normalisation& how, const Tensor& x, const Tensor* addend, Tensor& y) {
  const Shape s = x.shape();
  with_type(x, [&]<class T>(T) {
    launch_channels("learn::normalise", run_count(s), s.channels,
                    Normalise<T>{runs_of(s), s.channels, how, x.data<T>(),
                                 addend ? addend->data<T>() : nullptr, y.data<T>()});
  });
}

void normalise_sums(const Normalisation& how, const Tensor& x, const Tensor& dy, Tensor& scratch,
                    float* sums) {
  const Shape s = x.shape();
  sum_in_stages(1, run_count(s), 2 * s.channels, scratch, sums, [&](float* partial) {
    with_type(x, [&]<class T>(T) {
      launch_channels(
          "learn::normalise_sums", run_count(s), s.channels,
          NormaliseSums<T>{runs_of(s), s.channels, how, x.data<T>(), dy.data<T>(), partial});
    });
  });
}

void hand_out_sums(int channels, const float* sums, float* bias_gradient, float* gain_gradient,
                   float* shift_gradient) {
  launch("learn::hand_out_sums", channels,
         HandOutSums{channels, sums, bias_gradient, gain_gradient, shift_gradient});
}

void normalise_gradient(const Normalisation& how, const Tensor& x, const Tensor& dy,
                        const float* sums, float count, Tensor& dx) {
  const Shape s = x.shape();
  with_type(x, [&]<class T>(T) {
    launch_channels("learn::normalise_gradient", run_count(s), s.channels,
                    NormaliseGradient<T>{runs_of(s), s.channels, how, x.data<T>(), dy.data<T>(),
                                         sums, count, dx.data<T>()});
  });
}

}  // namespace echofield::learn::operations
