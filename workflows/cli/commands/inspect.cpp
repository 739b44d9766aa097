#include <fmt/format.h>

#include "io/materials/materials.hpp"
#include "io/pictures/page.hpp"
#include "io/pictures/room_picture.hpp"
#include "io/staging/staged_file.hpp"
#include "sim/core/error.hpp"
#include "workflows/cli/command.hpp"
#include "workflows/library/inspect/starting_job.hpp"
#include "workflows/library/inspect/texts.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

void report_file(const char* verb, const fs::path& path, const char* remark = "") {
  fmt::print("{:<11}{}{}\n", verb, path.string(), remark);
}

bool is_there(const fs::path& path) { return exists(symlink_status(path)); }

/// The first of "room.png", "room-2.png" and so on that is free, or holds a file that will do.
fs::path first_usable(const fs::path& wanted, const std::function<bool(const fs::path&)>& will_do) {
  fs::path path = wanted;
  for (int number = 2; is_there(path) && !will_do(path); ++number) {
    path.replace_filename(
        fmt::format("{}-{}{}", wanted.stem().string(), number, wanted.extension().string()));
  }
  return path;
}

/// One that is there may hold the user's edits. Returns whether it was written.
bool write_unless_there(const fs::path& path, const std::function<std::string()>& text) {
  if (is_there(path)) {
    report_file("kept", path, ", which was there; remove it to get a new one");
    return false;
  }
  io::write_whole(path, text(), io::Replaces::nothing());
  report_file("wrote", path);
  return true;
}

void write_job_and_table(const Inspection& found, const fs::path& folder) {
  const fs::path job = folder / "job.toml";
  Warnings warnings;
  // A new job must not name a table that is another room's.
  const auto will_do = [&](const fs::path& table) {
    try {
      if (!is_there(job)) materials_from(table, found, warnings);
      return true;
    } catch (const InputError&) {
      warnings.clear();
      return false;
    }
  };
  const fs::path table = found.materials_file ? *found.materials_file
                                              : first_usable(folder / "materials.csv", will_do);
  if (!found.materials_file) {
    write_unless_there(table,
                       [&] { return io::materials_csv(found.mesh.surfaces, found.materials); });
  }
  if (!write_unless_there(job, [&] { return starting_job(found, folder, table); }))
    warnings = kept_job_warnings(found, job);
  print_warnings(warnings);
}

void run_inspect(const Call& call) {
  const Arguments& arguments = call.arguments;
  const fs::path mesh = arguments.text("MESH");
  const io::MeshOptions options{{arguments.text_or("units", ""), arguments.text_or("up", "")},
                                arguments.texts("exclude"),
                                arguments.number("max-hole", 0, 100)};
  std::optional<fs::path> materials;
  if (arguments.has("materials")) materials = arguments.text("materials");
  const Inspection found = inspect(mesh, options, materials);
  const fs::path folder = arguments.text_or("output", mesh.stem().string() + "-room");
  const fs::path picture = first_usable(folder / "room.png", io::earlier_picture().is_of_kind);
  const sim::Geometry geometry(found.mesh);
  const sim::Spaces spaces(geometry);
  io::draw_room(picture, mesh.filename().string(), {found.mesh, {}, {}, {}}, found.survey,
                [&](Vec3d point) { return spaces.at(point); });
  fmt::print("{}\n", describe(found));
  report_file("wrote", picture);
  print_warnings(found.warnings);
  if (found.survey.spaces.empty()) {
    throw InputError(fmt::format("{}: it has no air to stand in, indoors or out", mesh.string()));
  }
  write_job_and_table(found, folder);
}

const Registration inspect_command({
    .name = "inspect",
    .summary = "Measure and draw a mesh, and write a job and materials to start from",
    .details = "It never replaces a job.toml, a materials.csv or a picture of your own.",
    .operands = {{"MESH", "an OBJ, PLY, STL, glTF, GLB or DAE file"}},
    .options = {{"output,o", "DIR",
                 "gets room.png, job.toml and materials.csv; by default NAME-room"},
                {"units", "m|cm|mm|in|ft", "of the mesh; by default what it states, or a guess"},
                {"up", "z|y", "its upward axis; likewise"},
                {"exclude", "NAME", "an object or surface to leave out; * is any text; repeatable",
                 Times::any},
                {"max-hole", "M2", "holes up to this area are closed", Times::at_most_once,
                 fmt::format("{}", sim::kUsualLargestHoleM2)},
                {"materials", "FILE.csv", "a table to use, in place of guesses"}},
    .run = run_inspect,
});

}  // namespace
}  // namespace echofield::workflows
