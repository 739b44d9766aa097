#include "workflows/program/launch.hpp"

#include "workflows/ranks/cores.hpp"

namespace echofield::workflows {

Ranks join_ranks() {
  return environment_count("OMPI_COMM_WORLD_SIZE").value_or(1) > 1 ? Ranks::world() : Ranks();
}

void share_cores(const Ranks&) {}

void spread(std::span<const std::string>, std::int64_t) {}

}  // namespace echofield::workflows
