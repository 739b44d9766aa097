#include "io/sound/resample.hpp"

#include <soxr.h>

#include <stdexcept>

namespace echofield::io {

std::vector<float> resample(std::span<const float> samples, int from_rate, int to_rate) {
  if (from_rate == to_rate) return {samples.begin(), samples.end()};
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

}  // namespace echofield::io
