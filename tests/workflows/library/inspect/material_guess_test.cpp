#include "workflows/library/inspect/material_guess.hpp"

#include "sim/scene/builtin_materials.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;

namespace {

/// At 1 kHz; 0.15 stands for no guess.
double guessed(const std::string& name) {
  const sim::Material* material = workflows::guess_material(name);
  return (material != nullptr ? *material : sim::unknown_material()).absorption[3];
}

}  // namespace

TEST_CASE("hard things are guessed hard") {
  const std::string name =
      GENERATE("RuggedSteel", "OUTDOOR_BRICKS2", "gypsum board", "Curtain Wall", "GlassDoor.001",
               "north_wall", "Windows", "marble on felt", "PVCFloorTiles");
  CAPTURE(name);
  CHECK(guessed(name) <= 0.05);
}

TEST_CASE("soft things are guessed to absorb") {
  const std::string name =
      GENERATE("wall textiles", "GlassWool50mm", "stone_wool", "Fibreglass", "AcousticTiles",
               "WindowCurtains", "Couches", "perforated gypsum board", "Seats");
  CAPTURE(name);
  CHECK(guessed(name) > 0.3);
}

TEST_CASE("a name in doubt gets no guess") {
  const std::string name =
      GENERATE("", "Material.003", "drugstore", "wallet", "moss wall", "Steel_Fabric",
               "Fiberglass_Door", "Linen White", "Metal_Mesh", "open door", "acoustic plaster",
               "perforated metal", "CeilingTiles", "no carpet", "floor lamp");
  CAPTURE(name);
  CHECK(workflows::guess_material(name) == nullptr);
}

TEST_CASE("a built-in material absorbs strongly only if its name says so") {
  CHECK(sim::builtin_material("gypsum_board") == sim::builtin_material("plasterboard"));
  for (const std::string& name : sim::builtin_material_names()) {
    const auto says = [&](const char* word) { return name.find(word) != name.npos; };
    const bool porous = says("carpet") || says("curtain") || says("cloth") || says("fabric") ||
                        says("perforated") || says("absorber");
    CAPTURE(name);
    CHECK((sim::builtin_material(name)->absorption[4] > 0.3) == porous);
  }
}
