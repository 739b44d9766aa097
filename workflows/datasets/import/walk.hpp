#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "sim/core/warnings.hpp"

namespace echofield::workflows {

/// What lies in a tree of folders. Hidden files are passed over, and letter case does not matter.
struct Finds {
  /// Each MRAS scene's folder, and what is in it by its name in lower case.
  std::map<std::filesystem::path, std::map<std::string, std::filesystem::path>> mras;
  std::vector<std::filesystem::path> soundspaces;            ///< folders of responses
  std::multimap<std::string, std::filesystem::path> points;  ///< by scene
  std::multimap<std::string, std::filesystem::path> meshes;
  bool binaural = false;
  Warnings warnings;  ///< of all that may hold responses, and is left out
};

/// Throws InputError if a folder cannot be listed.
Finds walk_folders(const std::filesystem::path& root);

}  // namespace echofield::workflows
