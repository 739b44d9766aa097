#include "io/sofa/variable.hpp"

#include <fmt/format.h>
#include <hdf5.h>

#include <algorithm>

#include "io/text/text.hpp"

namespace echofield::io::sofa {
namespace {

/// An entry of a dimension's list of the axes that have it.
struct AxisReference {
  hobj_ref_t array;
  int axis;
};

/// netCDF keeps this list in step with each array's list of its dimensions. The latter lies in a
/// heap without a checksum, where damage can crash HDF5.
std::vector<AxisReference> axes_with(const hdf5::File& file, char letter) {
  constexpr const char *kList = "REFERENCE_LIST", *kAction = "read what has this dimension";
  constexpr std::int64_t kMostAxes = 100'000;
  if (!file.has({letter})) return {};
  const hdf5::Array dimension = file.array({letter});
  if (!dimension.has_attribute(kList)) return {};
  const auto check = [&](std::int64_t result) { return dimension.place().check(result, kAction); };
  const hdf5::Handle list(check(H5Aopen(dimension.id(), kList, H5P_DEFAULT)));
  const hdf5::Handle space(check(H5Aget_space(list.get())));
  const hdf5::Handle type(check(H5Tcreate(H5T_COMPOUND, sizeof(AxisReference))));
  check(H5Tinsert(type.get(), "dataset", offsetof(AxisReference, array), H5T_STD_REF_OBJ));
  check(H5Tinsert(type.get(), "dimension", offsetof(AxisReference, axis), H5T_NATIVE_INT));
  const std::int64_t count = check(H5Sget_simple_extent_npoints(space.get()));
  if (count > kMostAxes) dimension.place().fail("too many variables have this dimension");
  std::vector<AxisReference> axes(count);
  if (count > 0) check(H5Aread(list.get(), type.get(), axes.data()));
  return axes;
}

/// A letter for each of the array's axes. Those of size 1 do not matter.
std::string order_of(const hdf5::File& file, const hdf5::Array& array, std::string_view letters) {
  const hdf5::Shape& shape = array.shape();
  hobj_ref_t self{};
  array.place().check(H5Rcreate(&self, array.id(), ".", H5R_OBJECT, -1), "find its dimensions");
  std::string named;
  for (const std::int64_t size : shape) named += size == 1 ? 'I' : '?';
  for (const char letter : letters) {
    for (const auto [other, axis] : axes_with(file, letter)) {
      if (other != self || axis < 0 || axis >= std::ssize(named) || named[axis] != '?') continue;
      named[axis] = letter;
      break;
    }
  }
  if (named.find('?') == std::string::npos) return named;
  // One row for all measurements may have been saved without that axis.
  if (letters.size() == 2 && letters[0] == 'M' && shape.size() == 1) return {letters[1]};
  std::string order(letters);
  order.resize(shape.size(), '?');
  return order;
}

}  // namespace

std::string text_of(const hdf5::Object& object, const std::string& name) {
  if (!object.has_attribute(name)) return "";
  const hdf5::Handle attribute(
      object.place().check(H5Aopen(object.id(), name.c_str(), H5P_DEFAULT), "open an attribute"));
  if (H5Aget_storage_size(attribute.get()) == 0) return "";
  return std::string(trim(object.attribute<std::string>(name)));
}

std::string convention_of(const hdf5::File& file) {
  std::string name = text_of(file, "SOFAConventions");
  if (name.empty()) file.place().fail("it is not a SOFA file");
  return name;
}

Variable::Variable(const hdf5::File& file, const std::string& name, std::string_view letters)
    : array_(file.array(name)), letters_(letters) {
  const hdf5::Shape& shape = array_.shape();
  const std::string order = order_of(file, array_, letters);
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    if (shape[axis] == 0) fail("it is empty");
    if (shape[axis] < 0 || shape[axis] > kMaxValues / stride)
      fail(fmt::format("it has more than {} values, the limit", kMaxValues));
    const std::size_t place = letters_.find(order[axis]);
    if (place == std::string::npos) fail(fmt::format("its dimensions must be {}", letters));
    sizes_[place] = shape[axis];
    strides_[place] = stride;
    stride *= shape[axis];
  }
}

void Variable::expect(char letter, std::int64_t size) const {
  if (this->size(letter) != 1 && this->size(letter) != size) {
    fail(fmt::format("its dimension {} has a size of {}, where the data's has {}", letter,
                     this->size(letter), size));
  }
}

void Variable::read() {
  // netCDF fills what was never written with 9.97e36.
  constexpr float kLargest = 1e30F;
  values_ = array_.read<float>(0, array_.rows());
  if (!std::ranges::all_of(values_, [](float value) { return std::abs(value) < kLargest; }))
    fail("it holds values that are missing or not finite");
}

Points::Points(const hdf5::File& file, const std::string& name, std::int64_t measurements,
               Vec3d absent, const std::string& type)
    : absent_(absent) {
  if (!file.has(name)) return;
  type_ = type;
  load(file, name, "MC", measurements);
}

Points::Points(const hdf5::File& file, const std::string& name, char letter, std::int64_t count,
               std::int64_t measurements, std::optional<Vec3d> absent)
    : absent_(absent.value_or(Vec3d{})), has_items_(true) {
  if (absent && !file.has(name)) return;
  load(file, name, std::string{letter, 'C', 'M'}, measurements);
  variable_->expect(letter, count);
}

void Points::load(const hdf5::File& file, const std::string& name, std::string_view letters,
                  std::int64_t measurements) {
  Variable& variable = variable_.emplace(file, name, letters);
  if (variable.size('C') != 3) variable.fail("it must have three coordinates");
  variable.expect('M', measurements);
  if (const std::string own = text_of(variable.array(), "Type"); !own.empty())
    type_ = lower_case(own);
  if (type_ != "cartesian" && type_ != "spherical") {
    variable.fail(
        fmt::format("its Type is {}; only cartesian and spherical points are read, so save the "
                    "data by direction",
                    quote(type_)));
  }
  if (lower_case(text_of(variable.array(), "Units")).starts_with("rad"))
    degrees_per_unit_ = 180 / kPi;
  variable.read();
}

Vec3d Points::stored(std::int64_t measurement, std::int64_t item) const {
  if (!variable_) return absent_;
  const auto at = [&](int c) {
    return has_items_ ? (*variable_)(item, c, measurement) : (*variable_)(measurement, c);
  };
  return {at(0), at(1), at(2)};
}

Vec3d Points::cartesian(Vec3d numbers) const {
  if (type_ != "spherical") return numbers;
  return sim::Bearing{numbers.x * degrees_per_unit_, numbers.y * degrees_per_unit_, numbers.z}
      .offset();
}

Vec3d Points::operator()(std::int64_t measurement, std::int64_t item) const {
  return cartesian(stored(measurement, item));
}

Vec3d Points::nonzero(std::int64_t measurement, std::int64_t item) const {
  Vec3d numbers = stored(measurement, item);
  if (type_ == "spherical" && numbers.z == 0) numbers.z = 1;
  return cartesian(numbers);
}

Pose::Pose(const hdf5::File& file, const std::string& role, std::int64_t measurements)
    : place_(file.place()),
      role_(role),
      position_(file, role + "Position", measurements, Vec3d{}),
      view_(file, role + "View", measurements, Vec3d{1, 0, 0}),
      up_(file, role + "Up", measurements, Vec3d{0, 0, 1}, view_.type()) {}

sim::Axes<double> Pose::axes(std::int64_t measurement) const {
  const Vec3d view = view_.nonzero(measurement);
  if (!(norm(view) > 0))
    place_.fail(fmt::format("{}View of measurement {} has no direction", role_, measurement));
  const Vec3d forward = normalized(view), vertical{0, 0, 1};
  // The up vector has the view's kind of coordinates, yet the default (0, 0, 1) stands beside both
  // kinds. One that lies along the view says nothing, and the next in the list serves.
  const Vec3d given = up_.nonzero(measurement);
  const Vec3d meant = up_.stored(measurement) == vertical ? vertical : given;
  Vec3d left;
  for (const Vec3d& up : {meant, given, vertical, Vec3d{-forward.z, 0, 0}}) {
    left = cross(up, forward);
    if (norm(left) >= 1e-6) break;
  }
  left = normalized(left);
  return {forward, left, cross(forward, left)};
}

}  // namespace echofield::io::sofa
