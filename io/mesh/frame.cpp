#include "io/mesh/frame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>

#include "io/mesh/obj.hpp"
#include "io/mesh/up_axis.hpp"
#include "io/text/text.hpp"
#include "io/text/units.hpp"
#include "sim/scene/settings.hpp"

namespace echofield::io {
namespace {

// Readings of a file are weighed by their oddness, which is roughly the negative logarithm of how
// often such a file is met. The figures are our judgement.

/// Of each of kMeshUnits.
constexpr std::array kOddnessOfUnits{0.0, 0.6, 0.3, 1.2, 1.3};
/// Readings within this of the least odd are plausible too.
constexpr double kPlausibleOddness = 1.5;
/// A reading that is less odd than metres by this much is plainly the right one.
constexpr double kPlainOddness = 1;

double metres_in(std::string_view unit) { return 1 / find_unit(unit)->per_own; }

double oddness_of_size(Vec3d size_m) {
  const double height_m = size_m.z, length_m = max(size_m.x, size_m.y);
  const double longest_m = max(length_m, height_m);
  if (longest_m < sim::kMinSceneSizeM || longest_m > sim::kMaxSceneSizeM) return HUGE_VAL;
  // Each holds below its height: models and ducts, low rooms, rooms, halls, naves and towers.
  constexpr std::pair<double, double> kByHeight[] = {{1.8, 3}, {2.2, 1}, {4, 0},       {15, 1},
                                                     {60, 2},  {180, 3}, {HUGE_VAL, 6}};
  return std::ranges::find_if(kByHeight, [&](auto step) { return height_m < step.first; })->second +
         (min(size_m.x, size_m.y) < 0.6 ? 2 : 0) + (length_m > 300 ? 0.5 : 0);
}

/// Whether all sides are whole numbers of steps, but for the rounding of an export.
bool is_round(Vec3d size, double step) {
  return std::ranges::all_of(std::array{size.x, size.y, size.z}, [&](double side) {
    return std::abs(std::remainder(side, step)) < 0.01 * step;
  });
}

/// `size` is in the file's numbers, with the height last.
double oddness_of_reading(Vec3d size, std::size_t unit) {
  const Vec3d size_m = size * metres_in(kMeshUnits[unit]);
  // A room that was drawn in round metres and exported in feet or inches.
  const bool converted = !is_round(size, 0.01) && is_round(size_m, 0.05) && unit >= 3;
  return kOddnessOfUnits[unit] + oddness_of_size(size_m) - (converted ? 1.5 : 0);
}

Vec3d with_height_last(Vec3d size, char up) {
  return up == 'y' ? Vec3d{size.x, size.z, size.y} : size;
}

std::optional<std::string> units_doubt(Vec3d size, const std::filesystem::path& path) {
  std::string likely = noted_obj_units(path);
  if (likely.empty()) {
    double least = oddness_of_reading(size, 0) - kPlainOddness;
    for (std::size_t unit = 1; unit < kMeshUnits.size(); ++unit) {
      if (oddness_of_reading(size, unit) >= least) continue;
      least = oddness_of_reading(size, unit);
      likely = kMeshUnits[unit];
    }
  }
  if (likely.empty() || likely == "m") return std::nullopt;
  return fmt::format(
      "the room is {}, which looks like other units; units = \"{}\" makes it {}, and units = \"m\" "
      "says that it is meant",
      size_text(size), likely, size_text(size * metres_in(likely)));
}

std::optional<std::string> up_doubt(const UpEvidence& evidence, const std::filesystem::path& path,
                                    const std::string& given) {
  const std::string extension = lower_case(path.extension().string());
  const bool was_y = given.empty() ? extension == ".glb" || extension == ".gltf" : given == "y";
  const std::string cure = given.empty() && extension == ".dae"
                               ? R"(give up = "y" or up = "z", whichever the file does not state)"
                               : fmt::format("give up = \"{}\"", was_y ? "z" : "y");
  const std::string names = quote_some(evidence.level_surfaces(), 4);
  if (evidence.named_up() == 'x')
    return fmt::format("{} stand upright, facing x; export the room with z or y up", names);
  if (evidence.named_up() == 'y')
    return fmt::format("the room lies on its side, since {} stand upright; {}", names, cure);
  if (evidence.is_upside_down())
    return "its floor lies above its ceiling; export the room with z or y up, not down";
  if (given.empty() && evidence.plain_up(1) == 'y')
    return fmt::format("by its shape the room lies on its side; {}", cure);
  return std::nullopt;
}

}  // namespace

std::vector<FrameGuess> guess_frames(const MeshFile& file, const std::filesystem::path& path,
                                     const MeshFrame& given) {
  const UpEvidence evidence(file.mesh);
  const Vec3d size = file.mesh.bounds().size();
  const bool stated = states_frame(path);
  const auto guess = [&](const std::string& units) {
    const double metres = units.empty() ? file.metres_per_unit : metres_in(units);
    std::string up = given.up;
    if (up.empty() && !stated) up = evidence.likely_up(metres);
    if (const char plain = evidence.plain_up(metres);
        up.empty() && plain != file.up && (plain == 'y' || plain == 'z'))
      up = plain;
    return FrameGuess{{units, up}, with_height_last(size, up.empty() ? file.up : up[0]) * metres};
  };
  if (stated || !given.units.empty()) return {guess(given.units)};
  if (const std::string noted = noted_obj_units(path); !noted.empty()) return {guess(noted)};

  // Each unit has its own likeliest up axis. The others are then weighed with that of the best.
  const auto oddness = [&](std::size_t unit, const std::string& up) {
    return oddness_of_reading(with_height_last(size, up[0]), unit);
  };
  std::array<std::size_t, kMeshUnits.size()> units{};
  std::iota(units.begin(), units.end(), 0);
  std::ranges::stable_sort(
      units, {}, [&](std::size_t unit) { return oddness(unit, guess(kMeshUnits[unit]).frame.up); });
  std::vector<FrameGuess> plausible{guess(kMeshUnits[units[0]])};
  const std::string up = plausible[0].frame.up;
  for (const std::size_t unit : std::span(units).subspan(1)) {
    // Metres are always in question, unless no building is so high.
    if (oddness(unit, up) < (unit == 0 ? 6 : oddness(units[0], up) + kPlausibleOddness)) {
      plausible.push_back(
          {{kMeshUnits[unit], up}, with_height_last(size, up[0]) * metres_in(kMeshUnits[unit])});
    }
  }
  return plausible;
}

Warnings frame_warnings(const sim::Mesh& mesh, const std::filesystem::path& path,
                        const MeshFrame& given) {
  const UpEvidence evidence(mesh);
  const Vec3d size = with_height_last(mesh.bounds().size(), evidence.named_up());
  Warnings warnings;
  for (const auto& doubt : {up_doubt(evidence, path, given.up),
                            given.units.empty() ? units_doubt(size, path) : std::nullopt}) {
    if (doubt) warnings.push_back(fmt::format("{}: {}", path.string(), *doubt));
  }
  return warnings;
}

std::string size_text(Vec3d size_m) {
  return fmt::format("{:.2f} × {:.2f} × {:.2f} m", size_m.x, size_m.y, size_m.z);
}

}  // namespace echofield::io
