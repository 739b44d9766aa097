#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/hdf5/hdf5.hpp"
#include "sim/scene/orientation.hpp"

namespace echofield::io {

/// Writes responses one by one into a SOFA file of the convention GeneralFIR.
class SofaWriter {
 public:
  struct Header {
    std::int64_t responses, samples;
    int sample_rate;
    std::vector<Vec3d> channels_m;  ///< in the listener's own axes
    std::string comment;
  };

  SofaWriter(const std::filesystem::path& path, const Header& header);

  /// `samples` is channels × length, and is padded with zeros.
  void add(std::span<const float> samples, Vec3d source, Vec3d listener,
           const sim::Orientation& orientation);
  void close();

 private:
  /// `dimensions` has a letter for each axis.
  hdf5::Array variable(const std::string& name, const std::string& dimensions);
  void define_points(const std::string& name, const std::string& dimensions);
  void write_points(const std::string& name, const std::vector<Vec3d>& points);

  Header header_;
  hdf5::File file_;
  std::optional<hdf5::Array> responses_;
  std::vector<Vec3d> sources_, listeners_, views_, ups_;
};

}  // namespace echofield::io
