#include "workflows/library/inspect/texts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "io/mesh/frame.hpp"
#include "io/text/numbers.hpp"
#include "io/text/text.hpp"
#include "sim/scene/builtin_materials.hpp"

namespace echofield::workflows {
namespace {

constexpr std::size_t kMostListed = 12;

std::string point_text(Vec3d point) {
  return fmt::format("[{:.2f}, {:.2f}, {:.2f}]", point.x, point.y, point.z);
}

std::string frame_text(const Inspection& found) {
  const auto& [units, up] = found.options.frame;
  return fmt::format(
      "{}; {}",
      units.empty() ? "units as the file states them"
                    : "units " + units + (found.guessed_units ? " (a guess: see --units)" : ""),
      up.empty() ? "up as the file states it"
                 : up + " up" + (found.guessed_up ? " (a guess: see --up)" : ""));
}

std::string times_text(const Inspection& found) {
  const auto [sabine_s, eyring_s] =
      sim::diffuse_times(found.survey.spaces.front(), found.materials, {});
  std::string text = fmt::format("\n{:<11}", "");
  for (int band = 0; band < kReportedBands; ++band)
    text += fmt::format("{:>6} Hz", band_centre_hz(band));
  text += fmt::format("\nSabine s   {:9.2f}\nEyring s   {:9.2f}\n",
                      fmt::join(sabine_s.begin(), sabine_s.begin() + kReportedBands, ""),
                      fmt::join(eyring_s.begin(), eyring_s.begin() + kReportedBands, ""));
  return text + fmt::format("These are for a diffuse field{}, with {}.\n",
                            found.survey.spaces.size() > 1 ? " in the largest space" : "",
                            found.materials_file
                                ? "the materials of " + found.materials_file->string()
                                : "materials guessed from their names");
}

std::string areas_text(const Inspection& found, const std::vector<double>& areas_m2) {
  std::vector<std::size_t> order(areas_m2.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t surface) { return -areas_m2[surface]; });
  std::string text = fmt::format("\n{:>9}  {:>10}  surface\n", "m²", "α at 1 kHz");
  const std::string unknown = sim::unknown_material().name;
  for (const std::size_t surface : order) {
    const std::string& name = found.mesh.surfaces[surface];
    const sim::Material& material = found.materials[surface];
    text += fmt::format("{:9.2f}  {:10.2f}  {}{}\n", areas_m2[surface], material.absorption[3],
                        name.empty() ? "(unnamed)" : io::quote(name),
                        found.materials_file       ? ""
                        : material.name == unknown ? ", not placed"
                                                   : ", taken for " + material.name);
  }
  if (found.unplaced.empty()) return text;
  std::vector<std::string> names = found.unplaced;
  std::ranges::replace(names, std::string(), "(unnamed)");
  return text + fmt::format("Could not place {}: a name that tells no material gets α = {}.\n",
                            io::quote_some(names), sim::unknown_material().absorption[3]);
}

}  // namespace

std::string describe(const Inspection& found) {
  std::string text;
  const auto add = [&](const char* label, const std::string& value) {
    text += fmt::format("{:<11}{}\n", label, value);
  };
  const auto& [triangles, degenerate, doubled, merged, patches] = found.cleaning;
  const auto& [spaces, leaks] = found.survey;
  const sim::Survey::Space whole = found.survey.whole();
  const Bounds box = found.mesh.bounds();
  add("mesh", found.path.string());
  add("frame", frame_text(found));
  add("size", fmt::format("{}, from {} to {}", io::size_text(box.size()), point_text(box.low),
                          point_text(box.high)));
  add("triangles", fmt::format("{} read; {} without area, {} doubled, {} saved by merging",
                               triangles, degenerate, doubled, merged));
  if (!found.objects.empty()) add("objects", io::quote_some(found.objects));
  if (!found.options.exclude.empty()) {
    add("left out",
        io::quote_some(found.options.exclude) +
            (found.fillers > 0
                 ? fmt::format(" ({} that fill rooms)",
                               io::counted(static_cast<std::int64_t>(found.fillers), "solid"))
                 : ""));
  }
  const bool outdoors = std::ranges::any_of(spaces, &sim::Survey::Space::outdoors);
  add("volume", fmt::format("{:.2f} m³{}", whole.volume_m3,
                            outdoors ? ", counting the open air within the mesh's bounds" : ""));
  if (spaces.empty()) return text;
  for (std::size_t i = 0; spaces.size() > 1 && i < std::min(spaces.size(), kMostListed); ++i) {
    add("", fmt::format("{:.2f} m³ round {}{}", spaces[i].volume_m3, point_text(spaces[i].spot),
                        i > 0 ? ""
                              : fmt::format(", the largest of {} spaces shut off from each other",
                                            spaces.size())));
  }
  add("area",
      fmt::format("{:.2f} m²", std::accumulate(whole.areas_m2.begin(), whole.areas_m2.end(), 0.0)));
  if (patches.count > 0)
    add("closed", fmt::format("{}, {:.3f} m² in all",
                              io::counted(static_cast<std::int64_t>(patches.count), "small gap"),
                              patches.area_m2));
  // Neither leaks nor a diffuse field mean anything outdoors.
  if (spaces.front().outdoors) return text + areas_text(found, whole.areas_m2);
  add("leaks",
      leaks.empty()
          ? "none"
          : fmt::format(
                "{:.3f} m² in all, which act as open windows; --max-hole closes larger holes",
                whole.leaks_m2));
  for (std::size_t i = 0; i < std::min(leaks.size(), kMostListed); ++i)
    add("", fmt::format("{:.3f} m² round {}{}", leaks[i].area_m2, point_text(leaks[i].position),
                        leaks[i].in_largest ? "" : ", not in the largest space"));
  return text + areas_text(found, whole.areas_m2) + times_text(found);
}

}  // namespace echofield::workflows
