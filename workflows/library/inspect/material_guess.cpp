#include "workflows/library/inspect/material_guess.hpp"

#include <algorithm>
#include <span>

#include "io/text/text.hpp"
#include "io/text/words.hpp"
#include "sim/scene/builtin_materials.hpp"

namespace echofield::workflows {
namespace {

struct Meaning {
  const char* material;
  std::string_view words;
};

constexpr const char* kAbsorber = "panel_fabric_covered_8pcf";

// In each list the first that matches wins. A compound also matches as two words.

constexpr Meaning kSoft[] = {
    {"carpet_thin", "carpet carpeting carpeted rug carpettile carpetedtile"},
    {"chairs_upholstered_cloth",
     "sofa couch armchair upholstery upholstered cushion mattress audience"},
    {kAbsorber,
     "absorber absorbent absorbing absorptive fiberglass fibreglass glassfiber glassfibre "
     "glasswool "
     "rockwool stonewool mineralwool mineralfiber mineralfibre woodwool foam basstrap acoustictile "
     "acousticaltile acousticpanel acousticalpanel acousticceiling acousticalceiling"},
    {"curtains_cotton_0.5",
     "curtain drape drapery draperies textile fabric cloth tapestry tapestries velvet velour felt "
     "wool cotton linen"}};

constexpr Meaning kHard[] = {
    {"double_glazing_10mm", "glass glazing mirror curtainwall plexiglass"},
    {"plasterboard", "plasterboard gypsum drywall sheetrock wallboard"},
    {"ceramic_tiles", "tile tiled ceramic porcelain marble granite terrazzo"},
    {"brickwork", "brick brickwork masonry"},
    {"unpainted_concrete", "concrete cement screed"},
    {"linoleum_on_concrete", "linoleum lino vinyl rubber"},
    {"hard_surface",
     "steel metal iron aluminium aluminum copper brass stone limestone sandstone slate paving "
     "pavement asphalt plaster plastered stucco plastic whiteboard blackboard"},
    {"plywood_thin", "plywood"},
    {"wooden_door", "wooddoor woodendoor"},
    {"wood_16mm",
     "wood wooden timber hardwood parquet floorboard oak pine beech birch maple walnut mdf "
     "chipboard laminate"}};

/// Parts of a room, which stand for their usual material if the name says nothing else.
constexpr Meaning kParts[] = {
    {"double_glazing_10mm", "window skylight"},   {"wooden_door", "door"},
    {"chairs_upholstered_cloth", "seat seating"}, {"plasterboard", "wall partition"},
    {"ceiling_plasterboard", "ceiling ceil"},     {"wood_16mm", "floor flooring"}};

/// Words that say where a part is or how it looks.
constexpr std::string_view kPlainWords =
    "room hall corridor kitchen bathroom bedroom living office studio stage house building main "
    "left right front back rear side end top bottom upper lower centre center middle north south "
    "east west inner outer interior exterior internal external indoor outdoor inside outside "
    "ground "
    "first second basic generic default plain material mat mtl surface mesh paint painted white "
    "grey gray black red blue yellow brown beige light dark";

/// Words that let a hard material absorb.
constexpr std::string_view kPorousWords =
    "acoustic acoustical perforated microperforated slotted slatted slat porous fissured "
    "insulation fiber fibre mineral cork padded";

/// Words that deny what the others say, and compounds that may be hard or soft.
constexpr std::string_view kDoubtfulWords =
    "no non not without faux fake imitation look effect open ceilingtile steelwool foamboard "
    "foamconcrete foamglass showercurtain firecurtain roofingfelt metalmesh steelmesh wiremesh";

bool is_compound(const std::string& word) {
  const auto has = [&](const Meaning& meaning) { return io::is_among(word, meaning.words); };
  return std::ranges::any_of(kSoft, has) || std::ranges::any_of(kHard, has) ||
         io::is_among(word, kDoubtfulWords);
}

/// Joins compounds, so that "glass wool" is no glass, and stops before what a covering lies on.
std::vector<std::string> terms_of(const std::string& surface) {
  const std::vector<std::string> words = io::words_of(surface);
  std::vector<std::string> terms;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!terms.empty() && (words[i] == "on" || words[i] == "over")) break;
    const bool joined =
        i + 1 < words.size() && words[i + 1].size() > 2 && is_compound(words[i] + words[i + 1]);
    terms.push_back(joined ? words[i] + words[i + 1] : words[i]);
    if (joined) ++i;
  }
  return terms;
}

}  // namespace

const sim::Material* guess_material(const std::string& surface) {
  if (const sim::Material* own = sim::builtin_material(io::folded(surface))) return own;
  const std::vector<std::string> terms = terms_of(surface);
  const auto has = [&](std::string_view list) {
    return std::ranges::any_of(terms, [&](const auto& term) { return io::is_among(term, list); });
  };
  const auto first_of = [&](std::span<const Meaning> meanings) {
    const auto found = std::ranges::find_if(meanings, has, &Meaning::words);
    return found == meanings.end() ? nullptr : sim::builtin_material(found->material);
  };
  const sim::Material *soft = first_of(kSoft), *hard = first_of(kHard);
  const bool is_colour =
      terms.size() == 2 && io::is_among(terms[0], "linen cotton") && terms[1] == "white";
  if (has(kDoubtfulWords) || (soft != nullptr && hard != nullptr)) return nullptr;
  // A fibreglass door is moulded, and "linen white" is a colour.
  if (soft != nullptr) return has("door bathtub tub hull paint") || is_colour ? nullptr : soft;
  if (hard != nullptr && hard->name == "plasterboard" && has("perforated")) {
    return sim::builtin_material(has("ceiling") ? "ceiling_perforated_gypsum_board"
                                                : "perforated_gypsum_board");
  }
  // A ceiling's tiles are seldom ceramic.
  if (has(kPorousWords) || (has("ceiling") && has("tile"))) return nullptr;
  if (hard != nullptr) return hard;

  // Any other word, as in "moss wall", may be the material.
  const bool only_parts = std::ranges::all_of(terms, [](const std::string& term) {
    return term.size() == 1 || io::is_among(term, kPlainWords) ||
           std::ranges::any_of(kParts,
                               [&](const Meaning& part) { return io::is_among(term, part.words); });
  });
  return only_parts ? first_of(kParts) : nullptr;
}

}  // namespace echofield::workflows
