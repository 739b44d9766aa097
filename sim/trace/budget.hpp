#pragma once

#include "sim/trace/batch.hpp"
#include "sim/trace/receivers.hpp"

namespace echofield::sim {

/// `points` are those of the receivers.
RayBudget budget_of(const Room& room, const ReceiverSet& receivers, Vec3d emitter,
                    std::span<const Vec3d> points, const Solver& solver);

}  // namespace echofield::sim
