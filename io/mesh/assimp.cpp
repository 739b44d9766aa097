#include "io/mesh/assimp.hpp"

#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <fmt/core.h>

#include <algorithm>
#include <assimp/Importer.hpp>
#include <fstream>
#include <map>

#include "io/text/text.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

/// A binary STL file with the most triangles.
constexpr std::uintmax_t kMaxBytes = 84 + 50 * kMaxTriangles;

using Matrix = aiMatrix4x4t<double>;

struct Instance {
  const aiMesh* mesh;
  Matrix transform;
  std::uint32_t object;
};

class SceneReader {
 public:
  SceneReader(const aiScene& scene, std::string name) : scene_(scene), name_(std::move(name)) {}

  /// assimp puts a COLLADA file's unit, and the turn that brings y up, into the root.
  Matrix take_frame() {
    const Matrix root = scene_.mRootNode->mTransformation;
    file_.metres_per_unit = norm(Vec3d{root.b1, root.b2, root.b3});
    file_.up = root.b2 != 0 ? 'y' : root.b3 != 0 ? 'z' : 'x';
    if (!(file_.metres_per_unit > 0)) fail("its unit is not a length");
    return {};
  }

  MeshFile read(const Matrix& root) && {
    const std::vector<Instance> instances = place_instances(root);
    std::map<std::string, std::uint32_t> surfaces;
    const bool one_material = std::ranges::all_of(instances, [&](const Instance& instance) {
      return instance.mesh->mMaterialIndex == instances[0].mesh->mMaterialIndex;
    });
    for (const Instance& instance : instances) {
      std::string name = material_name(instance.mesh->mMaterialIndex);
      if (name.empty() && instances.size() > 1) {
        name = one_material ? file_.objects[instance.object].name
                            : fmt::format("material {}", instance.mesh->mMaterialIndex);
      }
      const auto [surface, added] = surfaces.try_emplace(name, surfaces.size());
      if (added) file_.mesh.surfaces.push_back(name);
      add(instance, surface->second);
    }
    if (file_.mesh.triangles.empty()) fail("it has no face with an area");
    return std::move(file_);
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", name_, cause));
  }

  std::string material_name(unsigned index) const {
    aiString name;
    scene_.mMaterials[index]->Get(AI_MATKEY_NAME, name);
    return name == aiString(AI_DEFAULT_MATERIAL_NAME) ? "" : std::string(trim(name.C_Str()));
  }

  /// Counts first, since a small file can hold any number of instances.
  std::vector<Instance> place_instances(const Matrix& root) {
    std::vector<Instance> instances;
    std::vector<std::pair<const aiNode*, Matrix>> nodes{{scene_.mRootNode, root}};
    std::size_t triangles = 0, vertices = 0;
    file_.objects[0].name = scene_.mRootNode->mName.C_Str();
    for (std::uint32_t object = 0; object < nodes.size(); ++object) {
      const auto [node, transform] = nodes[object];
      for (const unsigned number : std::span(node->mMeshes, node->mNumMeshes)) {
        const aiMesh* mesh = scene_.mMeshes[number];
        for (const aiFace& face : std::span(mesh->mFaces, mesh->mNumFaces)) {
          if (face.mNumIndices > kMaxFaceCorners)
            fail(fmt::format("a face has more than {} corners, the limit", kMaxFaceCorners));
          triangles += std::max(face.mNumIndices, 3U) - 2;
        }
        vertices += mesh->mNumVertices;
        if (triangles > kMaxTriangles || vertices > 3 * kMaxTriangles) fail(too_many_triangles());
        instances.push_back({mesh, transform, object});
      }
      for (const aiNode* child : std::span(node->mChildren, node->mNumChildren)) {
        nodes.emplace_back(child, transform * Matrix(child->mTransformation));
        file_.objects.push_back({child->mName.C_Str(), object});
      }
    }
    return instances;
  }

  void add(const Instance& instance, std::uint32_t surface) {
    const auto first = static_cast<std::uint32_t>(file_.mesh.vertices.size());
    for (const aiVector3D& own : std::span(instance.mesh->mVertices, instance.mesh->mNumVertices)) {
      const auto placed = instance.transform * aiVector3t<double>(own.x, own.y, own.z);
      if (!(placed.Length() < kMaxCoordinate)) fail("a vertex is not at a finite place");
      file_.mesh.vertices.push_back({placed.x, placed.y, placed.z});
    }
    std::vector<std::uint32_t> vertices;
    for (const aiFace& face : std::span(instance.mesh->mFaces, instance.mesh->mNumFaces)) {
      vertices.assign(face.mIndices, face.mIndices + face.mNumIndices);
      for (std::uint32_t& vertex : vertices) vertex += first;
      file_.add_face(vertices, surface, instance.object);
    }
  }

  const aiScene& scene_;
  std::string name_;
  MeshFile file_;
};

/// assimp takes a text STL file that stops between facets for a whole one.
bool is_cut_off_stl(const std::filesystem::path& path, std::uintmax_t bytes) {
  std::string end(std::min<std::uintmax_t>(bytes, 2048), ' ');
  std::ifstream(path, std::ios::binary)
      .seekg(-std::ssize(end), std::ios::end)
      .read(end.data(), std::ssize(end));
  const std::size_t last_vertex = end.rfind("vertex");
  return last_vertex != end.npos && end.find('\0') == end.npos &&
         end.find("endsolid", last_vertex) == end.npos;
}

}  // namespace

MeshFile read_with_assimp(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t bytes = file_size(path, error);
  if (error || bytes > kMaxBytes) {
    throw InputError(fmt::format(
        "{}: {}", path.string(),
        error ? error.message()
              : fmt::format("the file is larger than the limit of {} MB", kMaxBytes / 1'000'000)));
  }
  Assimp::Importer importer;
  importer.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, true);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
  const aiScene* scene = importer.ReadFile(path.string(), aiProcess_ValidateDataStructure);
  if (scene == nullptr || scene->mRootNode == nullptr) {
    throw InputError(fmt::format("{}: it is damaged, cut off or not of this format (assimp: {})",
                                 path.string(), trim(importer.GetErrorString())));
  }
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".stl" && is_cut_off_stl(path, bytes))
    throw InputError(
        fmt::format("{}: the file is cut off: it does not end with endsolid", path.string()));
  SceneReader reader(*scene, path.string());
  const Matrix root =
      extension == ".dae" ? reader.take_frame() : Matrix(scene->mRootNode->mTransformation);
  MeshFile file = std::move(reader).read(root);
  if (extension == ".gltf" || extension == ".glb") file.up = 'y';
  return file;
}

}  // namespace echofield::io
