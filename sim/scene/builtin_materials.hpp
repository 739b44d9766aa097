#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/scene/scene.hpp"

namespace echofield::sim {

/// Null if there is none of this name. "gypsum_board" is another name for "plasterboard".
const Material* builtin_material(std::string_view name);
/// One name for each.
std::vector<std::string> builtin_material_names();
/// For a surface that nothing is known of: the mean of a furnished room.
Material unknown_material();

/// Scattering that grows by √2 an octave, as in the tables of BRAS (Aspöck et al. 2020), between
/// 0.05 (or the value at 1 kHz, if that is less) and 0.9 (or that value, if it is more).
BandValues rising_scattering(double at_1khz);

}  // namespace echofield::sim
