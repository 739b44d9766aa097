#include "sim/echogram/measurer.hpp"

#include <vector>

#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::sim;

namespace {

constexpr double kOriginMs = 7;

/// An exponential decay of unit energy that starts at `onset_ms`, and is cut off at `end_ms`.
std::vector<Bands> decay(double time_s, double onset_ms, double end_ms) {
  const auto left = [&](double ms) {
    return std::pow(1e-6, max(ms - onset_ms, 0.0) / (1000 * time_s));
  };
  std::vector<Bands> tail;
  for (int bin = 0; bin_start_ms(bin + 1) <= end_ms; ++bin) {
    tail.emplace_back(static_cast<float>(left(bin_start_ms(bin)) - left(bin_start_ms(bin + 1))));
  }
  return tail;
}

Parameters measure(const std::vector<Path>& paths, const std::vector<Bands>& tail) {
  Parameters parameters{};
  Measurer::Scratch scratch;
  Measurer({paths.data(), static_cast<int>(paths.size()), tail.data(),
            static_cast<int>(tail.size()), 1, kOriginMs},
           scratch)
      .measure(parameters);
  return parameters;
}

Path direct(float energy) { return {energy, {1, 0, 0}, kOriginMs, 0}; }

}  // namespace

TEST_CASE("direct sound and an exponential decay give their closed forms") {
  const double time_s = GENERATE(0.1, 0.8, 12.0);
  const auto left = [&](double ms) { return std::pow(1e-6, ms / (1000 * time_s)); };
  const Parameters found = measure({direct(0.5F)}, decay(time_s, 0, 800 * time_s));
  CHECK(found.t30_s[0] == Approx(time_s).epsilon(0.003));
  CHECK(found.edt_s[5] == Approx(time_s).epsilon(0.003));
  CHECK(found.c50_db[1] == Approx(10 * std::log10((1.5 - left(50)) / left(50))).margin(0.03));
  CHECK(found.drr_db[2] == Approx(10 * std::log10((1.5 - left(2.5)) / left(2.5))).margin(0.03));
}

TEST_CASE("without a line of sight, time counts from the first arrival") {
  const Parameters found = measure({}, decay(1, 20, 900));
  CHECK(found.edt_s[0] == Approx(1).epsilon(0.003));
  CHECK(found.c50_db[0] == Approx(10 * std::log10(std::pow(1e6, 0.05) - 1)).margin(0.08));
}

TEST_CASE("DRR is about the strongest arrival, even if that is not the first") {
  const Path reflection{4, {1, 0, 0}, kOriginMs + 10, 1};
  const Path later{2, {1, 0, 0}, kOriginMs + 15, 1};
  CHECK(measure({direct(1), reflection, later}, {}).drr_db[0] ==
        Approx(10 * std::log10(2)).margin(1e-3));
}

TEST_CASE("a first arrival that is nearly the strongest is the direct sound") {
  const Path reflection{3, {1, 0, 0}, kOriginMs + 10, 1};
  CHECK(measure({direct(1), reflection}, {}).drr_db[0] == Approx(-10 * std::log10(3)).margin(1e-3));
}

TEST_CASE("what a response cannot tell is NaN") {
  const Parameters free_field = measure({direct(1)}, {});
  for (const float value :
       {free_field.t30_s[0], free_field.edt_s[0], free_field.c50_db[0], free_field.drr_db[0]}) {
    CHECK(std::isnan(value));
  }
  const Parameters cut_short = measure({direct(1)}, decay(1, 0, 400));
  CHECK(std::isnan(cut_short.t30_s[0]));
  CHECK(cut_short.edt_s[0] == Approx(1).epsilon(0.01));
  CHECK(std::isnan(measure({direct(20)}, decay(1, 0, 900)).edt_s[0]));
}
