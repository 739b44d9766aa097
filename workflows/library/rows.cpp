#include "workflows/library/rows.hpp"

#include <algorithm>
#include <list>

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
  response.hrtf = {std::shared_ptr<void>(), wanted.hrtf.get()};
  const auto found = std::ranges::find(kept, response, &KeptRenderer::response);
  if (found == kept.end()) return kept.emplace_front(response, wanted.hrtf).renderer;
  kept.splice(kept.begin(), kept, found);
  return found->renderer;
}

}  // namespace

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
