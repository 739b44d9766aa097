#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/scene/scene.hpp"
#include "workflows/datasets/import/names.hpp"

/// The folders of MRAS and of SoundSpaces, as docs/export.md describes them. Everything throws
/// InputError.
namespace echofield::workflows {

std::string_view origin_name(Origin origin);

/// Where a scene's files are.
struct ForeignScene {
  std::string name;
  std::filesystem::path responses;  ///< a folder
  std::filesystem::path mesh;
  std::filesystem::path sources;  ///< lists of points
  std::filesystem::path receivers;
  std::optional<std::int64_t> number{};  ///< in the dataset that it was exported from
};

struct Collection {
  Origin origin = Origin::mras;
  std::vector<ForeignScene> scenes;   ///< as they were exported, or else by name; not empty
  std::vector<std::string> warnings;  ///< of what was left out
};

/// `folder` is a scene, or holds scenes at any level. `meshes` holds SCENE/mesh.ply.
Collection find_collection(const std::filesystem::path& folder,
                           const std::optional<std::filesystem::path>& meshes);

/// A scene's points that have responses, in the order of their numbers.
struct SceneFiles {
  std::vector<Vec3d> sources;
  std::vector<Vec3d> receivers;
  std::vector<std::string> source_names;
  std::vector<std::string> receiver_names;
  /// In `ForeignScene::responses`, by source and then receiver; empty where there is none.
  std::vector<std::string> files;
  std::vector<std::string> warnings;
};

SceneFiles list_files(Origin origin, const ForeignScene& scene);

sim::Mesh read_foreign_mesh(Origin origin, const ForeignScene& scene);

}  // namespace echofield::workflows
