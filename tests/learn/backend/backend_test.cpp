// The conformance suite: every back end that is present against slow, obvious loops.

#include "learn/backend/backend.hpp"

#include <catch2/catch.hpp>

#include "tests/learn/support.hpp"

using namespace echofield;
using namespace echofield::learn;
using test::largest_difference;
using test::noise;

namespace {

/// Calls `visit(input, weight, output)` with the indices of every product in a convolution.
template <class Visit>
void for_each_product(const ConvolutionProblem& p, const Visit& visit) {
  const Shape in = p.input;
  const Shape out = p.output();
  const int group_inputs = in.channels / p.groups;
  for (int y = 0; y < out.size(); ++y) {
    const int channel = y % out.channels;
    const int column = y / out.channels % out.columns;
    const int row = y / out.channels / out.columns % out.rows;
    const int sample = y / out.channels / out.columns / out.rows;
    const int first_input = channel / (out.channels / p.groups) * group_inputs;
    for (int tap = 0; tap < p.kernel * p.kernel; ++tap) {
      const int r = row * p.stride - p.padding + tap / p.kernel;
      const int c = column * p.stride - p.padding + tap % p.kernel;
      if (r < 0 || r >= in.rows || c < 0 || c >= in.columns) continue;
      for (int i = 0; i < group_inputs; ++i) {
        visit(((sample * in.rows + r) * in.columns + c) * in.channels + first_input + i,
              (channel * p.kernel * p.kernel + tap) * group_inputs + i, y);
      }
    }
  }
}

void check_convolution(Backend& backend, const ConvolutionProblem& p, Random random) {
  CAPTURE(backend.name(), p.input.samples, p.input.rows, p.input.columns, p.input.channels,
          p.output_channels, p.kernel, p.stride, p.padding, p.groups);
  const std::vector<float> x = noise(p.input.size(), random);
  const std::vector<float> w = noise(p.weight_count(), random);
  const std::vector<float> dy = noise(p.output().size(), random);
  std::vector<double> y(dy.size()), dx(x.size()), dw(w.size());
  for_each_product(p, [&](int input, int weight, int output) {
    y[output] += double{x[input]} * w[weight];
    dx[input] += double{dy[output]} * w[weight];
    dw[weight] += double{dy[output]} * x[input];
  });

  const DeviceArray<float> on_x("x", x), on_w("w", w), on_dy("dy", dy);
  // Results start as noise, since they are to be overwritten and not added to.
  DeviceArray<float> got_y("y", dy), got_dx("dx", x), got_dw("dw", w);
  backend.convolve(p, on_x.data(), on_w.data(), got_y.data());
  backend.data_gradient(p, on_dy.data(), on_w.data(), got_dx.data());
  backend.weight_gradient(p, on_x.data(), on_dy.data(), got_dw.data());
  // Sums of up to 1,000 products of unit size, each rounded to 24 bits.
  CHECK(largest_difference(got_y.to_host(), y) < 2e-4);
  CHECK(largest_difference(got_dx.to_host(), dx) < 2e-4);
  CHECK(largest_difference(got_dw.to_host(), dw) < 2e-4);

  const std::vector<float> first = got_dw.to_host();
  backend.weight_gradient(p, on_x.data(), on_dy.data(), got_dw.data());
  CHECK(got_dw.to_host() == first);
}

}  // namespace

TEST_CASE("each kind of convolution equals its slow twin") {
  const ConvolutionProblem problem =
      GENERATE(ConvolutionProblem{{2, 9, 13, 32}, 32, 3, 1, 1, 1},   // plain
               ConvolutionProblem{{2, 7, 6, 54}, 24, 1, 1, 0, 1},    // pointwise
               ConvolutionProblem{{2, 9, 12, 32}, 48, 3, 2, 1, 1},   // strided, odd and even sides
               ConvolutionProblem{{1, 8, 8, 32}, 64, 4, 2, 1, 4},    // grouped
               ConvolutionProblem{{2, 8, 10, 20}, 20, 4, 2, 1, 20},  // depthwise
               ConvolutionProblem{{3, 1, 1, 64}, 64, 3, 1, 1, 1},    // smaller than its kernel
               ConvolutionProblem{{3, 1, 2, 48}, 64, 3, 2, 1, 1});
  for (const auto& backend : available_backends()) check_convolution(*backend, problem, Random(1));
}

TEST_CASE("random convolutions equal their slow twin") {
  for (const auto& backend : available_backends()) {
    for (int trial = 0; trial < 40; ++trial) {
      Random random = Random(2).stream(trial);
      const auto draw = [&](int low, int high) {
        return low + static_cast<int>(random.below(high - low + 1));
      };
      const int groups = draw(1, 3);
      const int kernel = draw(1, 4);
      const Shape input{draw(1, 3), draw(kernel, 9), draw(kernel, 9), groups * draw(1, 18)};
      check_convolution(
          *backend, {input, groups * draw(1, 18), kernel, draw(1, 2), draw(0, kernel / 2), groups},
          random);
    }
  }
}

TEST_CASE("matrix products equal their slow twin, with either factor transposed") {
  const MatrixProduct p{5, 19, 33, GENERATE(false, true), GENERATE(false, true)};
  Random random(3);
  const std::vector<float> a = noise(p.rows * p.depth, random);
  const std::vector<float> b = noise(p.depth * p.columns, random);
  std::vector<double> c(p.rows * p.columns);
  for (int i = 0; i < p.rows; ++i) {
    for (int j = 0; j < p.columns; ++j) {
      for (int k = 0; k < p.depth; ++k) {
        c[i * p.columns + j] += a[p.a_transposed ? k * p.rows + i : i * p.depth + k] *
                                b[p.b_transposed ? j * p.depth + k : k * p.columns + j];
      }
    }
  }
  for (const auto& backend : available_backends()) {
    const DeviceArray<float> on_a("a", a), on_b("b", b);
    DeviceArray<float> got("c", noise(std::ssize(c), random));
    backend->multiply(p, on_a.data(), on_b.data(), got.data());
    CHECK(largest_difference(got.to_host(), c) < 2e-5);
  }
}
