#include "io/staging/staged_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "io/staging/output_file.hpp"
#include "io/text/faults.hpp"
#include "io/text/text.hpp"
#include "sim/core/error.hpp"

namespace echofield::io {
namespace {

namespace fs = std::filesystem;

/// A link to nothing counts.
bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool may_replace(const fs::path& path, const Replaces& replaces) {
  std::error_code ignored;
  return replaces.is_of_kind && fs::is_regular_file(path, ignored) &&
         (fs::is_empty(path, ignored) || replaces.is_of_kind(path));
}

fs::path checked_name(const fs::path& path, const Replaces& replaces) {
  fs::path name = path.has_filename() ? path : path.parent_path();
  std::error_code ignored;
  if (name.empty()) throw InputError("the output's name is empty");
  if (replaces.is_of_kind && (name != path || fs::is_directory(name, ignored)))
    fail(name, "cannot write it: it is a folder");
  if (!is_taken(name) || may_replace(name, replaces)) return name;
  if (fs::is_other(name, ignored)) fail(name, "cannot write it: it is not an ordinary file");
  if (!replaces.is_of_kind) fail(name, "it exists; remove it, or choose another name");
  fail(name,
       fmt::format("it exists and is not {}; remove it, or choose another name", replaces.kind));
}

/// Returns false, with nothing changed, if the name is taken.
bool rename_to_free_name(const fs::path& from, const fs::path& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  // NFS and Lustre lack that flag, but a new link replaces nothing either.
  if (link(from.c_str(), to.c_str()) == 0) return unlink(from.c_str()), true;
  if (is_taken(to)) return false;
  // A folder takes no link, and a plain rename puts it over nothing but an empty folder.
  if (std::rename(from.c_str(), to.c_str()) != 0) fail_to_write(to);
  return true;
}

std::string with_name(std::string message, const fs::path& hidden, const fs::path& shown) {
  const std::size_t at = message.find(hidden.native());
  if (at == std::string::npos) return message;
  return message.replace(at, hidden.native().size(), shown.native());
}

}  // namespace

Replaces Replaces::anything() {
  return {"a file", [](const fs::path&) { return true; }};
}

Replaces Replaces::starting_with(std::string header, std::string kind) {
  return {std::move(kind), [header = std::move(header)](const fs::path& path) {
            return read_start(path, header.size()) == header;
          }};
}

ReservedOutput::ReservedOutput(const fs::path& path, const Replaces& replaces)
    : path_(checked_name(path, replaces)), lock_(path_) {}

StagedFile::StagedFile(const fs::path& destination, Replaces replaces)
    : replaces_(std::move(replaces)),
      destination_(destination, replaces_),
      staged_(destination_.lock().staging_name()) {}

void StagedFile::write(const std::function<void(const fs::path&)>& fill) {
  try {
    fill(path());
    commit();
  } catch (const InputError& error) {
    throw InputError(with_name(error.what(), path(), destination_.path()));
  } catch (const std::runtime_error& error) {
    const std::string message = with_name(error.what(), path(), destination_.path());
    if (message == error.what()) throw;
    throw std::runtime_error(message);
  }
}

void StagedFile::commit() {
  const fs::path& name = destination_.path();
  sync_to_disk(path());
  if (rename_to_free_name(path(), name)) return;
  if (may_replace(name, replaces_)) {
    if (std::rename(path().c_str(), name.c_str()) != 0) fail_to_write(name);
    return;
  }
  for (int number = 2;; ++number) {
    const fs::path other = name.parent_path() / fmt::format("{}-{}{}", name.stem().string(), number,
                                                            name.extension().string());
    if (!rename_to_free_name(path(), other)) continue;
    fail(name, fmt::format("something else took this name meanwhile; the result is in {}",
                           other.string()));
  }
}

void write_whole(const fs::path& path, std::string_view bytes, Replaces replaces) {
  StagedFile(path, std::move(replaces)).write([&](const fs::path& staged) {
    OutputFile file(staged);
    file.write(bytes);
    file.close();
  });
}

}  // namespace echofield::io
