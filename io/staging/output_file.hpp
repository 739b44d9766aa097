#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace echofield::io {

/// Throws a std::system_error that says that `path` cannot be written, for the reason in errno.
[[noreturn]] void fail_to_write(const std::filesystem::path& path);

/// A buffered file. A failed write throws an error that names it. Its destructor never throws, as
/// that of fmt::ostream does on a full disk.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);

  void write(std::string_view bytes);
  template <class... Values>
  void print(fmt::format_string<Values...> format, Values&&... values) {
    write(fmt::format(format, std::forward<Values>(values)...));
  }
  /// Only this tells that all was written.
  void close();

 private:
  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// Waits until a file, or a folder and all in it, is on the disk.
void sync_to_disk(const std::filesystem::path& path);

}  // namespace echofield::io
