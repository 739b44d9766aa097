#include <complex>

#include "sim/core/kokkos.hpp"
#include "sim/core/pack_shuffle.hpp"
#include "sim/render/high_pass.hpp"

namespace echofield::sim {
namespace {

struct HighPassFilter {
  RenderRows rows;
  const HighPass::Block* filter;

  ECHOFIELD_KERNEL void operator()(std::int64_t index) const {
    const HighPass::Block block = *filter;
    const RenderRow& row = rows.rows[index / rows.channels];
    float* samples = row.samples + index % rows.channels * row.length;
    float re = 0, im = 0;
    for (int n = 0; n < row.paths_end; n += kLanes) {
      const Lanes in = load_some(samples + n, row.paths_end - n);
      float each[kLanes];
      in.store(each);
      Lanes parts[4] = {};
      ECHOFIELD_UNROLL_LANES
      for (int lane = 0; lane < kLanes; ++lane)
        parts[lane % 4] =
            fma(Lanes::load(block.response + kLanes - lane), each[lane], parts[lane % 4]);
      const Lanes out = (parts[0] + parts[1]) + (parts[2] + parts[3]);
      store_some(fma(block.out_re, re, fma(block.out_im, im, out)), samples + n, row.paths_end - n);
      const float next_re = block.kept_re * re - block.kept_im * im + sum(in * block.in_re);
      im = block.kept_re * im + block.kept_im * re + sum(in * block.in_im);
      re = next_re;
      if (fabsf(re) + fabsf(im) < 1e-20F) re = im = 0;  // no denormal numbers
    }
  }
};

}  // namespace

HighPass::HighPass(int sample_rate) {
  // By the bilinear transform. After its first sample, the impulse response is Re(residue poleⁿ).
  using Complex = std::complex<double>;
  const Complex analogue = std::polar(std::tan(kPi * kCutoffHz / sample_rate), 0.75 * kPi);
  const Complex pole = (1.0 + analogue) / (1.0 - analogue);
  const double gain = 1 / std::norm(1.0 - analogue);
  const Complex residue = 2 * gain * std::pow(1.0 - 1.0 / pole, 2) / (1.0 - std::conj(pole) / pole);
  Block block{};
  for (int lane = 0; lane < kLanes; ++lane) {
    const Complex out = residue * std::pow(pole, lane), in = std::pow(pole, kLanes - lane);
    block.response[kLanes + lane] = static_cast<float>(lane == 0 ? gain : out.real());
    block.out_re.set(lane, static_cast<float>(out.real()));
    block.out_im.set(lane, static_cast<float>(-out.imag()));
    block.in_re.set(lane, static_cast<float>(in.real()));
    block.in_im.set(lane, static_cast<float>(in.imag()));
  }
  block.kept_re = block.in_re[0];
  block.kept_im = block.in_im[0];
  block_.assign({&block, 1});
}

void HighPass::apply(const RenderRows& rows) const {
  launch("sim::high_pass", std::int64_t{rows.count} * rows.channels,
         HighPassFilter{rows, block_.data()});
}

}  // namespace echofield::sim
