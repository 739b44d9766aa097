#include "sim/scene/named_arrays.hpp"

namespace echofield::sim {

const std::vector<NamedArray>& named_arrays() {
  // The sphere has a capsule on each face of a truncated icosahedron.
  // clang-format off
  static const std::vector<NamedArray> all{
      {"circular-6", 0.05, 1, false, {{0}, {60}, {120}, {180}, {-120}, {-60}}},
      {"tetrahedral", 0.015, 0.5, false, {{45, 35.26}, {-45, -35.26}, {135, -35.26}, {-135, 35.26}}},
      {"sphere-32", 0.042, 1, true,
       {{0, 21},   {32, 0},    {0, -21},   {-32, 0},    {0, 58},    {45, 35},    {69, 0},   {45, -35},
        {0, -58},  {-45, -35}, {-69, 0},   {-45, 35},   {90, 69},   {90, 32},    {90, -32}, {90, -69},
        {180, 21}, {-148, 0},  {180, -21}, {148, 0},    {180, 58},  {-135, 35},  {-111, 0}, {-135, -35},
        {180, -58}, {135, -35}, {111, 0},  {135, 35},   {-90, 69},  {-90, 32},   {-90, -32}, {-90, -69}}}};
  // clang-format on
  return all;
}

}  // namespace echofield::sim
