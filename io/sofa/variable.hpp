#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/hdf5/hdf5.hpp"
#include "sim/scene/orientation.hpp"

/// The parts of a SOFA file (AES69) that all its conventions share.
namespace echofield::io::sofa {

inline constexpr std::int64_t kMaxValues = 100'000'000;

/// An attribute's text, which is empty if there is none.
std::string text_of(const hdf5::Object& object, const std::string& name);
/// Fails if it is not a SOFA file.
std::string convention_of(const hdf5::File& file);

/// An array of numbers, in single precision. Its dimensions have letters: M counts measurements, R
/// receivers, E emitters, N samples or frequencies, and C coordinates.
class Variable {
 public:
  /// `letters` are up to four dimensions, in the order in which values are asked for. The file's
  /// own order is told by its names for them, and is taken to be the same if it has none. Values
  /// are not read yet.
  Variable(const hdf5::File& file, const std::string& name, std::string_view letters);

  const hdf5::Array& array() const { return array_; }
  [[noreturn]] void fail(const std::string& cause) const { array_.place().fail(cause); }

  /// 1 for a dimension that the array lacks.
  std::int64_t size(char letter) const { return sizes_.at(letters_.find(letter)); }
  /// Fails unless the dimension has this size, or one value for all.
  void expect(char letter, std::int64_t size) const;

  /// Fails unless every value is finite.
  void read();
  /// A dimension of size 1 serves any index.
  float operator()(std::int64_t i, std::int64_t j = 0, std::int64_t k = 0,
                   std::int64_t l = 0) const {
    return values_[i * strides_[0] + j * strides_[1] + k * strides_[2] + l * strides_[3]];
  }

 private:
  hdf5::Array array_;
  std::string letters_;
  std::array<std::int64_t, 4> sizes_{1, 1, 1, 1}, strides_{};
  std::vector<float> values_;
};

/// Positions or directions, which the file has as Cartesian or spherical coordinates.
class Points {
 public:
  /// Those of the listener or the source: one, or one for each measurement. `absent` stands in for
  /// a variable that the file lacks. `type` holds unless the variable states its own.
  Points(const hdf5::File& file, const std::string& name, std::int64_t measurements, Vec3d absent,
         const std::string& type = "cartesian");
  /// Those of `count` receivers (R) or emitters (E).
  Points(const hdf5::File& file, const std::string& name, char letter, std::int64_t count,
         std::int64_t measurements, std::optional<Vec3d> absent);

  const std::string& type() const { return type_; }
  /// The three numbers as they are stored.
  Vec3d stored(std::int64_t measurement, std::int64_t item = 0) const;
  Vec3d operator()(std::int64_t measurement, std::int64_t item = 0) const;
  /// The same, but spherical coordinates with a radius of 0 still have their direction.
  Vec3d nonzero(std::int64_t measurement, std::int64_t item = 0) const;

 private:
  void load(const hdf5::File& file, const std::string& name, std::string_view letters,
            std::int64_t measurements);
  Vec3d cartesian(Vec3d numbers) const;

  std::optional<Variable> variable_;
  Vec3d absent_;
  std::string type_ = "cartesian";
  bool has_items_ = false;
  double degrees_per_unit_ = 1;
};

/// Where the "Listener" or the "Source" stands in each measurement, and how it is turned. Receivers
/// are placed in the listener's axes, and emitters in the source's.
class Pose {
 public:
  Pose(const hdf5::File& file, const std::string& role, std::int64_t measurements);

  Vec3d position(std::int64_t measurement) const { return position_(measurement); }
  sim::Axes<double> axes(std::int64_t measurement) const;

 private:
  hdf5::Place place_;
  std::string role_;
  Points position_, view_, up_;
};

}  // namespace echofield::io::sofa
