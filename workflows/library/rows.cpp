#include "workflows/library/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "sim/echogram/parts.hpp"
#include "sim/render/renderer.hpp"

namespace echofield::workflows {

namespace {

/// It does not keep its head alive, so it goes when the last dataset with that head has gone.
struct KeptRenderer {
  KeptRenderer(const sim::Response& unowning, const std::shared_ptr<const sim::Hrtf>& owner)
      : response(unowning), head(owner), renderer(unowning) {}
  sim::Response response;
  std::weak_ptr<const sim::Hrtf> head;
  sim::Renderer renderer;
};

sim::Renderer& renderer_for(const sim::Response& wanted) {
  constexpr std::size_t kMostWithoutHead = 4;
  thread_local std::list<KeptRenderer> kept;  // the last used first
  std::size_t without_head = 0;
  kept.remove_if([&](const KeptRenderer& one) {
    return one.response.hrtf ? one.head.expired() : ++without_head > kMostWithoutHead;
  });
  sim::Response response = wanted;
  response.seconds.reset();
  response.crop = false;
  response.hrtf = {std::shared_ptr<void>(), wanted.hrtf.get()};
  const auto found = std::ranges::find(kept, response, &KeptRenderer::response);
  if (found == kept.end()) {
    kept.emplace_front(response, wanted.hrtf);
  } else {
    kept.splice(kept.begin(), kept, found);
  }
  kept.front().renderer.set_length(wanted.seconds, wanted.crop);
  return kept.front().renderer;
}

}  // namespace

NdArray render_rows(const sim::Echograms& echograms, sim::Response response,
                    std::span<const sim::Orientation> orientations, std::int64_t length) {
  const std::size_t count = echograms.size(), each = response.channels() * length;
  if (static_cast<double>(count) * static_cast<double>(each) > kMostRenderedSamples)
    throw InputError(fmt::format(
        "the responses would have more than {:.0f} samples, the limit; ask for fewer at a time",
        kMostRenderedSamples));
  response.seconds = static_cast<double>(length) / response.sample_rate;
  sim::Renderer& renderer = renderer_for(response);
  NdArray all{{static_cast<std::int64_t>(count), response.channels(), length}, {}};
  all.values.reserve(count * each);
  const std::size_t together = max<std::size_t>(sim::Renderer::preferred_floats() / each, 1);
  for (std::size_t first = 0; first < count; first += together) {
    throw_if_cancelled();
    std::vector<sim::Orientation> turned;
    for (std::size_t row = first; row < min(first + together, count); ++row)
      turned.push_back(orientations[row % orientations.size()]);
    const std::span samples = renderer.render(echograms, first, turned.size(), turned);
    all.values.insert(all.values.end(), samples.begin(), samples.end());
  }
  return all;
}

NdArray render_part(const sim::Echograms& echograms, const sim::Response& response,
                    std::span<const sim::Orientation> orientations, ResponsePart part) {
  std::int64_t length = 1;
  for (std::size_t row = 0; row < echograms.size(); ++row)
    length = max(length, sim::response_length(echograms[row], response));
  if (part == ResponsePart::direct) {
    sim::Echograms direct;
    for (std::size_t row = 0; row < echograms.size(); ++row)
      sim::add_direct_part(echograms[row], direct);
    return render_rows(direct, response, orientations, length);
  }
  NdArray all = render_rows(echograms, response, orientations, length);
  if (part != ResponsePart::all) keep_only(part, echograms, response.sample_rate, all);
  return all;
}

void keep_only(ResponsePart part, const sim::Echograms& echograms, int sample_rate, NdArray& all) {
  constexpr double kEarlyS = 0.05;
  const std::int64_t channels = all.shape[1], length = all.shape[2];
  for (std::int64_t row = 0; row < all.shape[0]; ++row) {
    const std::int64_t border = min<std::int64_t>(
        std::llround((sim::direct_delay_s(echograms[row]) + kEarlyS) * sample_rate), length);
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      const std::span samples =
          std::span(all.values).subspan((row * channels + channel) * length, length);
      std::ranges::fill(
          part == ResponsePart::early ? samples.subspan(border) : samples.first(border), 0.0F);
    }
  }
}

io::Waveform render_row(const sim::Echograms& echograms, const sim::Response& response,
                        const sim::Orientation& orientation) {
  const auto samples = renderer_for(response).render(echograms, 0, 1, {&orientation, 1});
  return {response.channels(),
          std::ssize(samples) / response.channels(),
          {samples.begin(), samples.end()}};
}

io::Waveform waveform_of(const io::Dataset& dataset, std::int64_t row) {
  if (dataset.store() != io::Store::echograms) return dataset.waveform(row);
  return render_row(dataset.echograms({row, 1}), dataset.settings().response,
                    dataset.orientations({row, 1})[0]);
}

}  // namespace echofield::workflows
