// The conformance suite: this build's back end, in each precision that it has here, against slow,
// obvious loops.

#include "learn/backend/backend.hpp"

#include "tests/learn/backend/problems.hpp"
#include "tests/learn/support.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::learn;
using test::floats_of;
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

/// The largest error beyond that of storing the exact result: bf16 keeps 8 bits.
double excess_error(const Tensor& got, const std::vector<double>& exact) {
  const double rounding = got.precision() == Precision::bf16 ? 0x1p-8 : 0;
  const std::vector<float> values = floats_of(got);
  double largest = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    if (std::isnan(values[i])) return HUGE_VAL;
    largest = std::max(largest, std::abs(values[i] - exact[i]) - rounding * std::abs(exact[i]));
  }
  return largest;
}

/// Noise with bf16's 8 bits where the back end may round it to TF32's 11, which then changes
/// nothing.
std::vector<float> factors(std::int64_t count, Precision precision, Random& random) {
  std::vector<float> values = noise(count, random);
  if (precision != Precision::tf32) return values;
  return floats_of(test::tensor_of({1, 1, 1, static_cast<int>(count)}, values, Precision::bf16));
}

void check_convolution(Backend& backend, const ConvolutionProblem& p, Random random) {
  CAPTURE(backend.name(), test::describe(p));
  const Shape weights{1, 1, 1, static_cast<int>(p.weight_count())};
  const auto draw = [&](Shape s) {
    return test::tensor_of(s, factors(s.size(), p.precision, random), p.precision);
  };
  const Tensor on_x = draw(p.input), on_w = draw(weights), on_dy = draw(p.output());
  const std::vector<float> x = floats_of(on_x), w = floats_of(on_w), dy = floats_of(on_dy);
  std::vector<double> y(dy.size()), dx(x.size()), dw(w.size());
  for_each_product(p, [&](int input, int weight, int output) {
    y[output] += double{x[input]} * w[weight];
    dx[input] += double{dy[output]} * w[weight];
    dw[weight] += double{dy[output]} * x[input];
  });

  // Results start as NaN, since they are to be overwritten and never read.
  const auto spoilt = [&](Shape s) {
    return test::tensor_of(s, std::vector<float>(s.size(), NAN), p.precision);
  };
  std::vector<std::vector<float>> results;
  for (int run = 0; run < 2; ++run) {
    Tensor got_y = spoilt(p.output()), got_dx = spoilt(p.input), got_dw = spoilt(weights);
    backend.convolve(p, on_x.bytes(), on_w.bytes(), got_y.bytes());
    backend.data_gradient(p, on_dy.bytes(), on_w.bytes(), got_dx.bytes());
    backend.weight_gradient(p, on_x.bytes(), on_dy.bytes(), got_dw.bytes());
    // Sums of up to 1,000 products of unit size, each rounded to 24 bits. TF32 would give 0.01.
    CHECK(excess_error(got_y, y) < 2e-4);
    CHECK(excess_error(got_dx, dx) < 2e-4);
    CHECK(excess_error(got_dw, dw) < 2e-4);
    for (const Tensor* got : {&got_y, &got_dx, &got_dw}) results.push_back(floats_of(*got));
  }
  for (int pass = 0; pass < 3; ++pass)
    CHECK(largest_difference(results[pass], results[pass + 3]) == 0);
}

}  // namespace

TEST_CASE("convolutions equal their slow twin, and give the same bits again") {
  const Precision precision = GENERATE(Precision::fp32, Precision::tf32, Precision::bf16);
  const auto backend = default_backend(precision);
  if (const std::string obstacle = backend->obstacle_to(precision); !obstacle.empty()) {
    REQUIRE(precision != Precision::fp32);
    WARN("skipped " << name_of(precision) << ": " << obstacle);
    return;
  }
  for (const ConvolutionProblem& problem : test::conformance_problems(precision)) {
    check_convolution(*backend, problem, Random(1));
  }
}

TEST_CASE("matrix products equal their slow twin, with either factor transposed") {
  const MatrixProduct p{GENERATE(1, 5, 64), GENERATE(19, 64), GENERATE(1, 33),
                        GENERATE(false, true), GENERATE(false, true)};
  const bool has_tf32 = default_backend()->obstacle_to(Precision::tf32).empty();
  const Precision precision =
      GENERATE_COPY(take(has_tf32 ? 2 : 1, values({Precision::fp32, Precision::tf32})));
  Random random(3);
  const std::vector<float> a = factors(p.rows * p.depth, precision, random);
  const std::vector<float> b = factors(p.depth * p.columns, precision, random);
  std::vector<double> c(p.rows * p.columns);
  for (int i = 0; i < p.rows; ++i) {
    for (int j = 0; j < p.columns; ++j) {
      for (int k = 0; k < p.depth; ++k) {
        c[i * p.columns + j] += a[p.a_transposed ? k * p.rows + i : i * p.depth + k] *
                                b[p.b_transposed ? j * p.depth + k : k * p.columns + j];
      }
    }
  }
  const DeviceArray<float> on_a("a", a), on_b("b", b);
  DeviceArray<float> got("c", noise(std::ssize(c), random));
  default_backend(precision)->multiply(p, on_a.data(), on_b.data(), got.data());
  CHECK(largest_difference(got.to_host(), c) < 2e-5);
}
