#include "io/staging/staged_file.hpp"

#include <fcntl.h>
#include <fmt/os.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <random>

#include "sim/core/error.hpp"

namespace echofield::io {

namespace fs = std::filesystem;

StagedFile::StagedFile(fs::path destination) : destination_(std::move(destination)) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(fmt::format("{}: cannot write it: {}", destination_.string(), cause));
  };
  std::error_code error;
  if (!destination_.has_filename() || fs::is_directory(destination_, error)) {
    refuse("it is a folder");
  }
  if (fs::exists(destination_, error) && !fs::is_regular_file(destination_, error)) {
    refuse("it is not an ordinary file");
  }
  const fs::path folder = destination_.parent_path();
  if (!folder.empty() && !fs::create_directories(folder, error) && error) refuse(error.message());

  staged_ = folder / fmt::format(".echofield-{:08x}.partial", std::random_device()());
  const int descriptor = open(staged_.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (descriptor < 0 || close(descriptor) != 0) refuse(std::strerror(errno));
}

StagedFile::~StagedFile() {
  std::error_code ignored;
  fs::remove_all(staged_, ignored);
}

void StagedFile::commit() { fs::rename(staged_, destination_); }

const fs::path& StagedFile::make_folder() {
  fs::remove(staged_);
  fs::create_directory(staged_);
  return staged_;
}

fs::path free_name(const fs::path& path) {
  fs::path name = path.has_filename() ? path : path.parent_path();
  if (std::error_code ignored; fs::exists(fs::symlink_status(name, ignored)))
    throw InputError(
        fmt::format("{}: it exists; remove it, or choose another name", name.string()));
  return name;
}

void write_whole(const fs::path& path, std::string_view bytes) {
  StagedFile staged(path);
  fmt::ostream file = fmt::output_file(staged.path().string());
  file.print("{}", bytes);
  file.close();
  staged.commit();
}

}  // namespace echofield::io
