#include "learn/train/feed.hpp"

#include <algorithm>
#include <utility>

namespace echofield::learn {

void Feed::load(std::int64_t step, Slots slots) {
  if (!sent_.valid() || step != step_ || slots != slots_) begin(step, slots);
  sent_.get();
  for (std::size_t i = 0; i < tensors_.size(); ++i) incoming_[i].deliver(*tensors_[i]);
}

void Feed::look_ahead(std::int64_t step, Slots slots) {
  if (!helpers_.empty()) begin(step, slots);
}

void Feed::drop() {
  if (sent_.valid()) std::exchange(sent_, {}).wait();
}

void Feed::begin(std::int64_t step, Slots slots) {
  drop();
  step_ = step;
  slots_ = slots;
  Batch batch = plan_(step, slots);
  for (std::size_t i = 0; i < incoming_.size(); ++i) incoming_[i].begin(batch.shapes[i]);
  sent_ = helpers_.start([this, fill = std::move(batch.fill)] {
    helpers_.share(slots_.count, [&](std::size_t sample) {
      std::vector<std::span<float>> parts;
      for (Incoming& tensor : incoming_) {
        const std::size_t size = tensor.values().size() / slots_.count;
        std::ranges::fill(parts.emplace_back(tensor.values().subspan(sample * size, size)), 0.0F);
      }
      fill(static_cast<int>(sample), parts);
    });
    for (Incoming& tensor : incoming_) tensor.send();
  });
}

}  // namespace echofield::learn
