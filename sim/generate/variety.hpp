#pragma once

#include "sim/core/random.hpp"
#include "sim/generate/apartment.hpp"

/// Departures from the paper's apartments, so that a model meets rooms unlike them in training.
namespace echofield::sim {

/// Which of a layout's rooms are built.
enum class Outline { whole, without_a_corner, one_room };

/// How one geometry is built.
struct Style {
  ApartmentSettings settings;
  Outline outline = Outline::whole;
  bool skewed = false;
  bool varied = false;
};

/// The settings as they are or, with the chance `settings.variety`, sizes and a shape of its own.
Style draw_style(const ApartmentSettings& settings, Random random);

/// Changes a varied scene's materials, which are a floor, a ceiling and walls for each room.
void vary_materials(std::vector<Material>& materials, Random random);

/// Turns the plan and takes its walls out of square. They stay flat and upright.
void skew(Scene& scene, Random random);

}  // namespace echofield::sim
