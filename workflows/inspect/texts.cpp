#include "workflows/inspect/texts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "io/job/document.hpp"
#include "io/text/text.hpp"
#include "workflows/simulate/report.hpp"

namespace echofield::workflows {
namespace {

constexpr std::size_t kMostListed = 12;

std::string point_text(Vec3d point) {
  return fmt::format("[{:.2f}, {:.2f}, {:.2f}]", point.x, point.y, point.z);
}

std::string listed(const std::vector<std::string>& names) {
  std::vector<std::string> shown(std::min(names.size(), kMostListed));
  std::transform(names.data(), names.data() + shown.size(), shown.begin(), io::quote);
  return fmt::format(
      "{}{}", fmt::join(shown, ", "),
      names.size() > shown.size() ? fmt::format(" and {} more", names.size() - shown.size()) : "");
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
  for (const std::size_t surface : order) {
    const std::string& name = found.mesh.surfaces[surface];
    text += fmt::format("{:9.2f}  {:10.2f}  {}\n", areas_m2[surface],
                        found.materials[surface].absorption[3],
                        name.empty() ? "(unnamed)" : io::quote(name));
  }
  return text;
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
  add("size", fmt::format("{:.2f} × {:.2f} × {:.2f} m, from {} to {}", box.size().x, box.size().y,
                          box.size().z, point_text(box.low), point_text(box.high)));
  add("triangles", fmt::format("{} read; {} without area, {} doubled, {} saved by merging",
                               triangles, degenerate, doubled, merged));
  if (!found.objects.empty()) add("objects", listed(found.objects));
  if (!found.options.exclude.empty()) {
    add("left out",
        listed(found.options.exclude) +
            (found.fillers > 0
                 ? fmt::format(" ({} that fill rooms)",
                               counted(static_cast<std::int64_t>(found.fillers), "solid"))
                 : ""));
  }
  add("volume", fmt::format("{:.2f} m³", whole.volume_m3));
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
                              counted(static_cast<std::int64_t>(patches.count), "small gap"),
                              patches.area_m2));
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

std::string starting_job(const Inspection& found, const std::filesystem::path& folder,
                         const std::filesystem::path& materials_file) {
  // Paths within the folder's neighbourhood stay relative, so that the files can move together.
  const auto path_text = [&](const std::filesystem::path& path) {
    const std::string near = proximate(path, folder).string();
    return io::toml_string(near.starts_with("../../") ? weakly_canonical(absolute(path)).string()
                                                      : near);
  };
  const auto& [frame, exclude, largest_hole_m2] = found.options;
  std::string text = fmt::format("seed = 1\n\n[scene]\nmesh = {}\nmaterials = {}\n",
                                 path_text(found.path), path_text(materials_file));
  if (!frame.units.empty()) text += fmt::format("units = \"{}\"\n", frame.units);
  if (!frame.up.empty()) text += fmt::format("up = \"{}\"\n", frame.up);
  std::vector<std::string> names(exclude.size());
  std::ranges::transform(exclude, names.begin(), io::toml_string);
  text +=
      fmt::format("exclude = [{}]\nmax_hole_m2 = {}\n", fmt::join(names, ", "), largest_hole_m2);

  const sim::Survey::Space& space = found.survey.spaces.front();
  const double clearance_m = sim::Geometry(found.mesh).clearance_m(space.spot);
  // A few hundred receivers at most, and some even in a cupboard.
  const double spacing_m =
      std::max(std::min(clearance_m / 2, 0.5), std::cbrt(space.volume_m3) / 12);
  return text + fmt::format(
                    "\n[positions]\nsources = [{}]\n"
                    "grid = {{ spacing_m = {:.2f}, height_m = {:.2f}, margin_m = {:.2f} }}\n"
                    "\n# To scale the materials to a reverberation time:\n# [fit]\n# t30_s = 0.6\n"
                    "\n[response]\nformat = \"mono\"\nsample_rate = 24000\n",
                    point_text(space.spot), std::max(spacing_m, 0.05),
                    space.spot.z - found.mesh.bounds().low.z, std::min(clearance_m / 3, 0.4));
}

}  // namespace echofield::workflows
