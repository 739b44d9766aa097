#pragma once

#include <filesystem>
#include <span>

#include "learn/localizer/model.hpp"

/// docs/formats.md describes the format.
namespace echofield::io {

/// See earlier_model.
void write_localizer(const std::filesystem::path& path, const learn::LocalizerModel& model);

/// Throws InputError unless the file is a whole localizer that this version understands.
learn::LocalizerModel read_localizer(const std::filesystem::path& path);
/// From the bytes of such a file, which messages call `name`.
learn::LocalizerModel read_localizer(std::span<const char> image, const std::string& name);

}  // namespace echofield::io
