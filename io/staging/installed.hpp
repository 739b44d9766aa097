#pragma once

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

namespace echofield::io {

/// A path that the build has named. A relative one starts from the program or module that holds
/// this code, as in a wheel.
inline std::filesystem::path installed(const std::filesystem::path& path) {
  if (path.is_absolute()) return path;
  static const char kHere = 0;
  Dl_info found{};
  link_map* object = nullptr;
  dladdr1(&kHere, &found, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  const char* own = *object->l_name != '\0' ? object->l_name : "/proc/self/exe";
  return std::filesystem::canonical(own).parent_path() / path;
}

}  // namespace echofield::io
