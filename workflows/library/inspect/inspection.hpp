#pragma once

#include <filesystem>
#include <optional>

#include "io/mesh/mesh.hpp"
#include "sim/core/warnings.hpp"
#include "sim/scene/survey.hpp"

namespace echofield::workflows {

/// A mesh, read as a job would read it, and what it comes to.
struct Inspection {
  std::filesystem::path path;
  io::MeshOptions options;  ///< as given, with what was guessed or found
  bool guessed_units = false, guessed_up = false;
  std::size_t fillers = 0;  ///< objects left out, since they fill rooms
  std::vector<std::string> objects{};
  sim::Cleaning cleaning{};
  sim::Mesh mesh{};
  sim::Survey survey{};
  std::optional<std::filesystem::path> materials_file{};
  std::vector<sim::Material> materials{};  ///< by surface; without a file, guessed from the names
  std::vector<std::string> unplaced{};     ///< the surfaces whose names gave no guess
  Warnings warnings{};
};

/// One for each of the mesh's surfaces, from a table. Throws InputError.
std::vector<sim::Material> materials_from(const std::filesystem::path& table,
                                          const Inspection& inspection, Warnings& warnings);

/// Guesses the units and the up axis where neither the options nor the file state them. Throws
/// InputError.
Inspection inspect(const std::filesystem::path& path, const io::MeshOptions& options,
                   const std::optional<std::filesystem::path>& materials_file);

}  // namespace echofield::workflows
