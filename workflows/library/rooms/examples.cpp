#include "sim/core/device.hpp"
#include "workflows/library/read_job.hpp"
#include "workflows/library/rooms/mixer.hpp"

namespace echofield {

struct Examples::State {
  workflows::Mixer mixer;
  sim::RoomSettings rooms = mixer.job().file().rooms.value_or(sim::RoomSettings{});
};

Examples::Examples(const JobSource& job)
    : state_(new State{workflows::Mixer(workflows::Job(workflows::read_job(job)))}) {}

Example Examples::at(std::int64_t number) const {
  const auto lock = device::lock();
  return state_->mixer.example(number);
}

Mixture Examples::mixture(std::int64_t number) const {
  const auto lock = device::lock();
  return state_->mixer.mixture(number);
}

int Examples::most_talkers() const { return static_cast<int>(state_->rooms.sources.high); }

int Examples::most_sources() const {
  return most_talkers() + static_cast<int>(state_->rooms.noise_sources.high);
}

}  // namespace echofield
