#include "io/staging/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "io/staging/descriptor.hpp"

namespace echofield::io {

void fail_to_write(const std::filesystem::path& path) {
  const int code = errno;
  throw std::system_error(code, std::generic_category(), path.string() + ": cannot write it");
}

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "we"), std::fclose) {
  if (!file_) fail_to_write(path_);
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) != 1)
    fail_to_write(path_);
}

void OutputFile::close() {
  if (std::fclose(file_.release()) != 0) fail_to_write(path_);
}

void sync_to_disk(const std::filesystem::path& path) {
  // One call for a folder's whole file system is far quicker than one for each of its files.
  const auto sync = is_directory(path) ? syncfs : fsync;
  const Descriptor file(path, O_RDONLY);
  // Some file systems have nothing to sync to, and say so.
  if (!file.is_open() || (sync(file.get()) != 0 && errno != EINVAL)) fail_to_write(path);
}

}  // namespace echofield::io
