#include "io/sofa/writer.hpp"

#include <fmt/chrono.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <map>

#include "io/dataset/version.hpp"

// SOFA is netCDF-4: HDF5 whose axes are dimension scales, and whose text has a fixed length.
// libmysofa has a reader of its own, for files laid out as netCDF does it: in the format of
// HDF5 1.8, with members in the order of their creation, and with all headers in the first 32 MB.
namespace echofield::io {
namespace {

void set_text(const hdf5::Object& object, const char* name, const std::string& text) {
  object.place().check(H5LTset_attribute_string(object.id(), ".", name, text.c_str()),
                       "write an attribute");
}

/// For a file or an array.
hdf5::Handle netcdf_list(const hdf5::Place& place, hid_t kind) {
  constexpr unsigned kInOrder = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
  hdf5::Handle list(place.check(H5Pcreate(kind), "set it up"));
  place.check(H5Pset_obj_track_times(list.get(), false), "set it up");
  place.check(H5Pset_attr_creation_order(list.get(), kInOrder), "set it up");
  if (kind == H5P_FILE_CREATE)
    place.check(H5Pset_link_creation_order(list.get(), kInOrder), "set it up");
  return list;
}

hdf5::File create_netcdf(const std::filesystem::path& path) {
  hdf5::start_library();
  const hdf5::Place place{path.string(), "", false};
  const hdf5::Handle access(place.check(H5Pcreate(H5P_FILE_ACCESS), "set it up"));
  place.check(H5Pset_libver_bounds(access.get(), H5F_LIBVER_V18, H5F_LIBVER_V18), "set it up");
  place.check(H5Pset_file_locking(access.get(), false, true), "set it up");
  place.check(H5Pset_sieve_buf_size(access.get(), 0), "set it up");
  const hid_t id = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, netcdf_list(place, H5P_FILE_CREATE).get(),
                             access.get());
  return {hdf5::Handle(place.check(id, "create it")), place};
}

/// Its values get their place in the file when they are first written, behind the headers.
hdf5::Array create_netcdf_array(const hdf5::File& file, const std::string& name, hid_t type,
                                const std::vector<hsize_t>& shape) {
  const hdf5::Place place = file.place().child(name);
  const hdf5::Handle space(place.check(
      H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr), "shape it"));
  const hid_t id = H5Dcreate2(file.id(), name.c_str(), type, space.get(), H5P_DEFAULT,
                              netcdf_list(place, H5P_DATASET_CREATE).get(), H5P_DEFAULT);
  return {hdf5::Handle(place.check(id, "create it")), place};
}

}  // namespace

SofaWriter::SofaWriter(const std::filesystem::path& path, const Header& header)
    : header_(header), file_(create_netcdf(path)) {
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
    const hdf5::Array scale =
        create_netcdf_array(file_, name, H5T_NATIVE_FLOAT, {static_cast<hsize_t>(size)});
    const std::string label =
        fmt::format("This is a netCDF dimension but not a netCDF variable.{:10}", size);
    scale.place().check(H5DSset_scale(scale.id(), label.c_str()), "make a dimension");
  }
  for (const char* name : {"SourcePosition", "ListenerPosition", "ListenerView"})
    define_points(name, "MC");
  variable("ListenerUp", "MC");
  define_points("ReceiverPosition", "RC");
  define_points("EmitterPosition", "ECI");
  variable("Data.Delay", "IR");
  set_text(variable("Data.SamplingRate", "I"), "Units", "hertz");
  responses_ = variable("Data.IR", "MRN");
}

hdf5::Array SofaWriter::variable(const std::string& name, const std::string& dimensions) {
  std::vector<hdf5::Array> scales;
  std::vector<hsize_t> shape;
  for (const char letter : dimensions)
    shape.push_back(scales.emplace_back(file_.array({letter})).rows());
  hdf5::Array array = create_netcdf_array(file_, name, H5T_NATIVE_DOUBLE, shape);
  for (unsigned axis = 0; axis < scales.size(); ++axis)
    array.place().check(H5DSattach_scale(array.id(), scales[axis].id(), axis), "name an axis");
  return array;
}

void SofaWriter::define_points(const std::string& name, const std::string& dimensions) {
  const hdf5::Array array = variable(name, dimensions);
  set_text(array, "Type", "cartesian");
  set_text(array, "Units", "metre");
}

void SofaWriter::write_points(const std::string& name, const std::vector<Vec3d>& points) {
  std::vector<double> values;
  for (const auto& [x, y, z] : points) values.insert(values.end(), {x, y, z});
  file_.array(name).write<double>(0, values);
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
  write_points("SourcePosition", sources_);
  write_points("ListenerPosition", listeners_);
  write_points("ListenerView", views_);
  write_points("ListenerUp", ups_);
  write_points("ReceiverPosition", header_.channels_m);
  write_points("EmitterPosition", {Vec3d{}});
  file_.array("Data.Delay").write<double>(0, std::vector<double>(header_.channels_m.size()));
  file_.array("Data.SamplingRate").write<double>(0, std::vector<double>(1, header_.sample_rate));
  responses_.reset();
  file_.close();
}

}  // namespace echofield::io
