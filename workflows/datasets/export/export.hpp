#pragma once

#include <cstdio>
#include <filesystem>
#include <optional>

#include "io/dataset/dataset.hpp"
#include "workflows/library/echofield.hpp"

/// Datasets and models in the formats of other tools. Each writes to a name that must be free, and
/// puts its result there only when it is whole. All throw InputError.
namespace echofield::workflows {

struct Export {
  std::filesystem::path dataset;
  Changes changes;
  std::optional<io::RowRange> rows;  ///< none: all
  std::filesystem::path output;
  std::FILE* progress = nullptr;
};

struct Exported {
  std::int64_t responses = 0;
  Warnings warnings;  ///< the dataset's, and the export's own
};

Exported export_csv(const Export& task);
Exported export_wav(const Export& task);
Exported export_sofa(const Export& task);
Exported export_mras(const Export& task);

void export_onnx(const std::string& model, const std::filesystem::path& output);

}  // namespace echofield::workflows
