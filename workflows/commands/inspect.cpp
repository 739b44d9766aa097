#include <fmt/core.h>

#include "io/materials/materials.hpp"
#include "io/pictures/room_picture.hpp"
#include "io/staging/staged_file.hpp"
#include "sim/core/error.hpp"
#include "workflows/inspect/texts.hpp"
#include "workflows/program/command.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

/// One that is there may hold the user's edits.
void write_unless_there(const fs::path& path, const std::string& text) {
  if (exists(symlink_status(path))) {
    fmt::print("{:<11}{}, which was there; remove it to get a new one\n", "kept", path.string());
    return;
  }
  io::write_whole(path, text);
  fmt::print("{:<11}{}\n", "wrote", path.string());
}

void run_inspect(const Call& call) {
  const Arguments& arguments = call.arguments;
  const auto word = [&](const char* name) {
    return arguments.has(name) ? arguments.text(name) : "";
  };
  const fs::path mesh = arguments.text("MESH");
  const Inspection found = inspect(
      mesh,
      {{word("units"), word("up")},
       arguments.texts("exclude"),
       arguments.number("max-hole", 0, 100)},
      arguments.has("materials") ? std::optional<fs::path>(word("materials")) : std::nullopt);
  const fs::path folder = arguments.has("output") ? word("output") : mesh.stem().string() + "-room";
  io::draw_room(folder / "room.png", mesh.filename().string(), found.mesh, found.survey);
  fmt::print("{}\n{:<11}{}\n", describe(found), "wrote", (folder / "room.png").string());
  if (found.survey.spaces.empty()) {
    throw InputError(fmt::format(
        "{}: it encloses no air: a room needs surfaces on at least four sides", mesh.string()));
  }

  const fs::path materials = found.materials_file.value_or(folder / "materials.csv");
  if (!found.materials_file)
    write_unless_there(materials, io::materials_csv(found.mesh.surfaces, found.materials));
  write_unless_there(folder / "job.toml", starting_job(found, folder, materials));
}

const Registration inspect_command({
    .name = "inspect",
    .summary = "Measure and draw a mesh, and write a job and materials to start from",
    .details = "It never replaces a job.toml or a materials.csv that is in the folder.",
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
