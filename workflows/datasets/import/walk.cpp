#include "workflows/datasets/import/walk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/text/numbers.hpp"
#include "io/text/text.hpp"
#include "workflows/datasets/import/names.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxDepth = 16;

/// What one folder holds.
struct Listing {
  std::map<std::string, fs::path> named;  ///< all but sounds, by their names in lower case
  std::set<fs::path> folders, archives, dead_links, sounds;
  bool has_mras = false, has_soundspaces = false;

  explicit Listing(const fs::path& folder) {
    for_each_entry(folder, [&](const fs::directory_entry& entry, const std::string& name) {
      std::error_code ignored;
      if (is_sound_name(name)) {
        // A folder of responses may hold a million, and is listed again when it is read.
        if (!has_soundspaces) has_soundspaces = pair_in(Origin::soundspaces, name).has_value();
        if (!has_mras) has_mras = pair_in(Origin::mras, name).has_value();
        if (!has_soundspaces && !has_mras) sounds.insert(entry.path());
      } else if (!entry.exists(ignored)) {
        dead_links.insert(entry.path());
      } else {
        named.emplace(io::lower_case(name), entry.path());
        if (entry.is_directory(ignored)) folders.insert(entry.path());
        if (is_archive_name(name)) archives.insert(entry.path());
      }
    });
  }

  /// Such a scene has a folder for each quarter turn of the head.
  bool is_binaural_scene() const {
    const auto is_angle = [](const fs::path& folder) {
      const std::string name = folder.filename();
      return name == "0" || name == "90" || name == "180" || name == "270";
    };
    return named.contains("270") && std::ranges::all_of(folders, is_angle);
  }

  bool is_mras_scene() const {
    return has_mras || named.contains("combined.obj") || named.contains("sources.txt") ||
           named.contains("listeners.txt");
  }
};

class Walker {
 public:
  Finds finds;

  void walk(const fs::path& folder, int depth) {
    const std::string name = folder.filename().string();
    if (depth > kMaxDepth) return leave_out(folder, "it lies too many folders down");
    std::error_code error;
    if (const auto [first, is_new] = seen_.emplace(fs::canonical(folder, error), folder); !is_new)
      return leave_out(folder, "it is the same folder as " + first->second.string());
    Listing listing(folder);
    if (name == "binaural_rirs" || listing.is_binaural_scene()) {
      finds.binaural = true;
      return leave_out(folder, "it holds binaural responses");
    }
    for (const fs::path& link : listing.dead_links) leave_out(link, "it is a link to nothing");
    // An archive that has been unpacked beside itself is no loss.
    std::erase_if(listing.archives, [&](const fs::path& archive) {
      return listing.folders.contains(folder / archive.stem().stem());
    });
    leave_out_all(listing.archives, "archive", "archives must be unpacked");

    if (listing.is_mras_scene()) {
      const auto outputs = listing.named.emplace("outputs", folder).first;
      listing.folders.erase(outputs->second);
      if (outputs->second == folder && !listing.has_mras) listing.named.erase(outputs);
      finds.mras.emplace(folder, listing.named);
    } else if (listing.has_soundspaces) {
      finds.soundspaces.push_back(folder);
    }
    if (!listing.has_mras && !listing.has_soundspaces)
      leave_out_all(listing.sounds, "sound file", "they are not named as responses are");
    if (listing.named.contains("points.txt"))
      finds.points.emplace(name, listing.named["points.txt"]);
    if (listing.named.contains("mesh.ply")) finds.meshes.emplace(name, listing.named["mesh.ply"]);
    // Links come last, so that a folder goes by its own name.
    for (const bool links : {false, true}) {
      for (const fs::path& below : listing.folders) {
        if (fs::is_symlink(below, error) == links) walk(below, depth + 1);
      }
    }
  }

 private:
  void leave_out(const fs::path& path, const std::string& cause) {
    finds.warnings.push_back(fmt::format("{}: it is left out: {}", path.string(), cause));
  }

  void leave_out_all(const std::set<fs::path>& files, const char* kind, const char* cause) {
    if (files.empty()) return;
    finds.warnings.push_back(fmt::format("{}: {} left out, such as {}: {}",
                                         files.begin()->parent_path().string(),
                                         io::counted(std::ssize(files), kind),
                                         io::quote(files.begin()->filename().string()), cause));
  }

  std::map<fs::path, fs::path> seen_;  ///< by where it truly lies
};

}  // namespace

Finds walk_folders(const fs::path& root) {
  Walker walker;
  walker.walk(root, 0);
  return std::move(walker.finds);
}

}  // namespace echofield::workflows
