#include "learn/train/replayer.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>
#include <string_view>

#include "sim/core/error.hpp"

namespace echofield::learn {

bool graphs_are_wanted() {
  const char* set = std::getenv("ECHOFIELD_CUDA_GRAPH");
  const std::string_view value = set == nullptr ? "" : set;
  if (value.empty() || value == "0" || value == "1") return value != "0";
  throw InputError(fmt::format("ECHOFIELD_CUDA_GRAPH is \"{}\"; it must be 0 or 1", value));
}

bool Replayer::run(const std::vector<Shape>& shapes, const std::function<void()>& work) {
  Known& known = known_[shapes];
  if (known.releases != device::releases()) {
    known = {device::releases(), nullptr};
    work();
    return false;
  }
  try {
    if (!known.recording) known.recording = std::make_unique<device::Recording>(work);
  } catch (const std::exception& error) {
    throw std::runtime_error(
        fmt::format("{}; ECHOFIELD_CUDA_GRAPH=0 trains without graphs", error.what()));
  }
  known.recording->replay();
  return true;
}

}  // namespace echofield::learn
