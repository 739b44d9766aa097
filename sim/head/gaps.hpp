#pragma once

#include "sim/head/hrtf.hpp"

namespace echofield::sim {

/// Adds directions wherever none was measured, such as below the head. Each borrows from the
/// nearest measurements that lie as far to the side, so its interaural differences are right. For a
/// side that was left out, the head is taken to be symmetric.
void fill_gaps(Hrtf& hrtf, bool is_symmetric);

}  // namespace echofield::sim
