#include "io/sofa/writer.hpp"

#include <fmt/chrono.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <map>

#include "io/dataset/version.hpp"

// SOFA is netCDF-4: HDF5 whose axes are dimension scales, and whose text has a fixed length.
namespace echofield::io {
namespace {

void set_text(const hdf5::Object& object, const char* name, const std::string& text) {
  object.place().check(H5LTset_attribute_string(object.id(), ".", name, text.c_str()),
                       "write an attribute");
}

}  // namespace

SofaWriter::SofaWriter(const std::filesystem::path& path, const Header& header)
    : header_(header), file_(hdf5::File::create(path)) {
  const std::string now = fmt::format("{:%Y-%m-%d %H:%M:%S}", fmt::gmtime(std::time(nullptr)));
  const std::map<std::string, std::string> attributes{
      {"Conventions", "SOFA"},
      {"Version", "2.1"},
      {"SOFAConventions", "GeneralFIR"},
      {"SOFAConventionsVersion", "1.0"},
      {"APIName", "echofield"},
      {"APIVersion", std::string(program_version())},
      {"AuthorContact", ""},
      {"Comment", header.comment},
      {"DataType", "FIR"},
      {"License", "No license provided, ask the author for permission"},
      {"Organization", ""},
      {"RoomType", "reverberant"},
      {"RoomDescription", "simulated"},
      {"DateCreated", now},
      {"DateModified", now},
      {"Title", "Room impulse responses"}};
  for (const auto& [name, text] : attributes) set_text(file_, name.c_str(), text);
  const std::map<std::string, std::int64_t> sizes{{"M", header.responses},
                                                  {"R", std::ssize(header.channels_m)},
                                                  {"N", header.samples},
                                                  {"E", 1},
                                                  {"C", 3},
                                                  {"I", 1}};
  for (const auto& [name, size] : sizes) {
    const hdf5::Array scale = file_.write(name, std::vector<float>(size));
    const std::string label =
        fmt::format("This is a netCDF dimension but not a netCDF variable.{:10}", size);
    scale.place().check(H5DSset_scale(scale.id(), label.c_str()), "make a dimension");
  }
  responses_ = variable("Data.IR", "MRN");
}

hdf5::Array SofaWriter::variable(const std::string& name, const std::string& dimensions) {
  std::vector<hdf5::Array> scales;
  hdf5::Shape shape;
  for (const char letter : dimensions)
    shape.push_back(scales.emplace_back(file_.array({letter})).rows());
  hdf5::Array array = file_.create_array(name, hdf5::Type::f64, shape);
  for (unsigned axis = 0; axis < scales.size(); ++axis)
    array.place().check(H5DSattach_scale(array.id(), scales[axis].id(), axis), "name an axis");
  return array;
}

void SofaWriter::add_points(const std::string& name, const std::string& dimensions,
                            const std::vector<Vec3d>& points) {
  std::vector<double> values;
  for (const auto& [x, y, z] : points) values.insert(values.end(), {x, y, z});
  hdf5::Array array = variable(name, dimensions);
  array.write<double>(0, values);
  if (name == "ListenerUp") return;
  set_text(array, "Type", "cartesian");
  set_text(array, "Units", "metre");
}

void SofaWriter::add(std::span<const float> samples, Vec3d source, Vec3d listener,
                     const sim::Orientation& orientation) {
  const std::size_t channels = header_.channels_m.size(), length = samples.size() / channels;
  std::vector<double> padded(channels * header_.samples);
  for (std::size_t channel = 0; channel < channels; ++channel) {
    std::ranges::copy(
        samples.subspan(channel * length, std::min<std::size_t>(length, header_.samples)),
        &padded[channel * header_.samples]);
  }
  responses_->write<double>(std::ssize(sources_), padded);
  sources_.push_back(source);
  listeners_.push_back(listener);
  views_.push_back(orientation.axes().forward);
  ups_.push_back(orientation.axes().up);
}

void SofaWriter::close() {
  add_points("SourcePosition", "MC", sources_);
  add_points("ListenerPosition", "MC", listeners_);
  add_points("ListenerView", "MC", views_);
  add_points("ListenerUp", "MC", ups_);
  add_points("ReceiverPosition", "RC", header_.channels_m);
  add_points("EmitterPosition", "ECI", {Vec3d{}});
  variable("Data.Delay", "IR").write<double>(0, std::vector<double>(header_.channels_m.size()));
  variable("Data.SamplingRate", "I").write<double>(0, std::vector<double>(1, header_.sample_rate));
  set_text(file_.array("Data.SamplingRate"), "Units", "hertz");
  responses_.reset();
  file_.close();
}

}  // namespace echofield::io
