#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "workflows/ranks/ranks.hpp"

namespace echofield::workflows {

/// The ranks that a launcher started, or this one alone, in which case MPI is not started.
Ranks join_ranks();

/// Gives OpenMP this rank's share of the node's allowed cores, unless the user has set a number.
void share_cores(const Ranks& ranks);

/// See Call::use_all_cores.
void spread(std::span<const std::string> words, std::int64_t most_ranks);

}  // namespace echofield::workflows
