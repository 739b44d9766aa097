#include "io/sound/resample.hpp"

#include <soxr.h>

#include <mutex>
#include <stdexcept>

namespace echofield::io {
namespace {

std::vector<float> through_soxr(std::span<const float> samples, int from_rate, int to_rate) {
  std::vector<float> out(samples.size() * to_rate / from_rate + 1);
  std::size_t made = 0;
  // Left to itself, this call keeps only two thirds of the band.
  soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
  quality.passband_end = 0.95;
  if (const soxr_error_t error =
          soxr_oneshot(from_rate, to_rate, 1, samples.data(), samples.size(), nullptr, out.data(),
                       out.size(), &made, nullptr, &quality, nullptr)) {
    throw std::runtime_error(error);
  }
  out.resize(made);
  return out;
}

}  // namespace

std::vector<float> resample(std::span<const float> samples, int from_rate, int to_rate) {
  if (from_rate == to_rate) return {samples.begin(), samples.end()};
  // libsoxr makes the lock of its shared tables at their first use, which two threads must not race
  // to.
  static std::once_flag first_use;
  std::call_once(first_use, [] { through_soxr(std::vector<float>(64), 48000, 16000); });
  return through_soxr(samples, from_rate, to_rate);
}

}  // namespace echofield::io
