#include "io/hdf5/hdf5.hpp"

#include <fmt/format.h>
#include <hdf5.h>
#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "io/staging/descriptor.hpp"
#include "sim/core/error.hpp"

namespace echofield::io::hdf5 {
namespace {

static_assert(std::is_same_v<hid_t, std::int64_t>);

/// The innermost message of the failed call; only the system's words, where it quotes them.
std::string library_reason() {
  std::string reason;
  const auto innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &reason);
  if (reason.starts_with("truncated file")) return "it is cut off";
  if (reason == "file signature not found") return "it is not an HDF5 file";
  const std::string lead = "error message = '";
  if (const auto at = reason.find(lead); at != std::string::npos) {
    const auto first = at + lead.size();
    return reason.substr(first, reason.find('\'', first) - first);
  }
  return reason;
}

hid_t native(Type type) {
  // In the order of Type.
  const hid_t ids[] = {H5T_NATIVE_UINT8, H5T_NATIVE_UINT32, H5T_NATIVE_UINT64, H5T_NATIVE_INT32,
                       H5T_NATIVE_INT64, H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE};
  return ids[static_cast<int>(type)];
}

std::vector<hsize_t> sizes(const Shape& shape) { return {shape.begin(), shape.end()}; }

Handle make_space(const Place& place, const Shape& shape) {
  const int axes = static_cast<int>(shape.size());
  return Handle(place.check(H5Screate_simple(axes, sizes(shape).data(), nullptr), "shape it"));
}

Handle make_box(const Place& place, const Shape& shape, const Shape& start, const Shape& count) {
  Handle space = make_space(place, shape);
  const std::vector<hsize_t> one_block(shape.size(), 1);
  place.check(H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, sizes(start).data(), nullptr,
                                  one_block.data(), sizes(count).data()),
              "select rows");
  return space;
}

Handle make_list(const Place& place, hid_t kind) {
  return Handle(place.check(H5Pcreate(kind), "set it up"));
}

/// Without time stamps, the same data gives the same bytes.
Handle timeless_list(const Place& place, hid_t kind) {
  Handle list = make_list(place, kind);
  place.check(H5Pset_obj_track_times(list.get(), false), "set it up");
  return list;
}

Handle access_list(const Place& place) {
  start_library();
  Handle list = make_list(place, H5P_FILE_ACCESS);
  // Newer libraries would otherwise be free to write what 1.10 cannot read.
  place.check(H5Pset_libver_bounds(list.get(), H5F_LIBVER_V110, H5F_LIBVER_V110), "set it up");
  // Files are renamed into place and never changed, and many cluster file systems refuse locks.
  place.check(H5Pset_file_locking(list.get(), false, true), "set it up");
  place.check(H5Pset_alignment(list.get(), 1 << 20, 4096), "set it up");
  // The sieve would read and write 64 KB for each short run of values.
  place.check(H5Pset_sieve_buf_size(list.get(), 0), "set it up");
  return list;
}

void use_mpi_io([[maybe_unused]] const Place& place, [[maybe_unused]] const Handle& access,
                [[maybe_unused]] const Team& team) {
#ifdef ECHOFIELD_MPI
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "striping_factor", std::to_string(team.stripes).c_str());
  MPI_Info_set(hints, "striping_unit", "1048576");
  const herr_t result = H5Pset_fapl_mpio(access.get(), MPI_Comm_f2c(team.communicator), hints);
  MPI_Info_free(&hints);
  place.check(result, "set up MPI-IO");
#endif
}

File open_file(const Place& place, const char* name, unsigned mode, const Handle& access) {
  return {Handle(place.check(H5Fopen(name, mode, access.get()), "open it")), place};
}

Handle text_type(const Place& place, std::size_t size) {
  Handle type(place.check(H5Tcopy(H5T_C_S1), "make a text type"));
  place.check(H5Tset_size(type.get(), size), "make a text type");
  place.check(H5Tset_cset(type.get(), H5T_CSET_UTF8), "make a text type");
  return type;
}

Handle open_attribute(const Object& owner, hid_t id, const std::string& name) {
  const Place& place = owner.place();
  if (!owner.has_attribute(name)) place.fail(fmt::format("the attribute \"{}\" is missing", name));
  Handle attribute(place.check(H5Aopen(id, name.c_str(), H5P_DEFAULT), "open an attribute"));
  const Handle space(place.check(H5Aget_space(attribute.get()), "open an attribute"));
  if (H5Sget_simple_extent_npoints(space.get()) != 1) {
    place.fail(fmt::format("the attribute \"{}\" is not a single value", name));
  }
  return attribute;
}

void put_attribute(const Place& place, hid_t id, const std::string& name, hid_t type,
                   const void* value) {
  const Handle space(place.check(H5Screate(H5S_SCALAR), "write an attribute"));
  const Handle attribute(
      place.check(H5Acreate2(id, name.c_str(), type, space.get(), H5P_DEFAULT, H5P_DEFAULT),
                  "write an attribute"));
  place.check(H5Awrite(attribute.get(), type, value), "write an attribute");
}

/// `open` is H5Gopen2 or H5Dopen2.
template <class Member>
Member open_member(const Group& parent, const std::string& name, decltype(H5Gopen2) open) {
  const Place place = parent.place().child(name);
  if (!parent.has(name)) place.fail("it is missing");
  return {Handle(place.check(open(parent.id(), name.c_str(), H5P_DEFAULT), "open it")), place};
}

Array make_array(const Place& place, hid_t parent, const std::string& name, Type type,
                 const Shape& shape, const Handle& list) {
  const hid_t id =
      place.check(H5Dcreate2(parent, name.c_str(), native(type), make_space(place, shape).get(),
                             H5P_DEFAULT, list.get(), H5P_DEFAULT),
                  "create it");
  return {Handle(id), place};
}

std::recursive_mutex library_mutex;
/// A fork waits for the lock, since the child would get a copy of HDF5 in the middle of a call.
[[maybe_unused]] const int kForkHandlers =
    pthread_atfork([] { library_mutex.lock(); }, [] { library_mutex.unlock(); },
                   [] { std::construct_at(&library_mutex); });

}  // namespace

std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(library_mutex); }

void start_library() {
  [[maybe_unused]] static const bool started = [] {
    // Its exit handler would try again to close files that a full disk left open, and crash.
    H5dont_atexit();
    return H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr) >= 0;
  }();
}

Handle::~Handle() {
  if (id_ >= 0) H5Idec_ref(id_);
}

void Place::fail(const std::string& cause) const {
  const std::string message = file + (path.empty() ? "" : ": " + path) + ": " + cause;
  if (is_input) throw InputError(message);
  throw std::runtime_error(message);
}

std::int64_t Place::check(std::int64_t result, const char* action) const {
  if (result >= 0) return result;
  // MPI-IO reports these as "other I/O error", or as a short write.
  const int code = errno;
  const bool full = !is_input && (code == ENOSPC || code == EDQUOT || code == EFBIG);
  fail(fmt::format("cannot {}: {}", action, full ? std::strerror(code) : library_reason()));
}

bool Object::has_attribute(const std::string& name) const {
  return place_.check(H5Aexists(handle_.get(), name.c_str()), "read its attributes") > 0;
}

void Object::set_attribute(const std::string& name, const std::string& text) {
  const char* characters = text.c_str();
  put_attribute(place_, handle_.get(), name, text_type(place_, H5T_VARIABLE).get(), &characters);
}

void Object::write_attribute(const std::string& name, Type type, const void* value) {
  put_attribute(place_, handle_.get(), name, native(type), value);
}

std::string Object::text_attribute(const std::string& name) const {
  const Handle attribute = open_attribute(*this, handle_.get(), name);
  // netCDF, and so SOFA, gives its text a fixed size.
  const Handle stored(place_.check(H5Aget_type(attribute.get()), "read an attribute's type"));
  if (H5Tget_class(stored.get()) == H5T_STRING && H5Tis_variable_str(stored.get()) == 0) {
    std::vector<char> text(H5Aget_storage_size(attribute.get()) + 1);
    place_.check(H5Aread(attribute.get(), stored.get(), text.data()), "read an attribute");
    return text.data();
  }
  char* characters = nullptr;
  const Handle type = text_type(place_, H5T_VARIABLE);
  if (H5Aread(attribute.get(), type.get(), static_cast<void*>(&characters)) < 0) {
    place_.fail(fmt::format("the attribute \"{}\" is not text", name));
  }
  const std::unique_ptr<char, decltype(&H5free_memory)> owned(characters, H5free_memory);
  return characters == nullptr ? "" : characters;
}

void Object::read_attribute(const std::string& name, Type type, void* value) const {
  if (H5Aread(open_attribute(*this, handle_.get(), name).get(), native(type), value) < 0) {
    place_.fail(fmt::format("the attribute \"{}\" is not a number", name));
  }
}

Array::Array(Handle handle, Place place) : Object(std::move(handle), std::move(place)) {
  const Handle space(place_.check(H5Dget_space(handle_.get()), "read its shape"));
  hsize_t extent[H5S_MAX_RANK];
  const auto axes =
      place_.check(H5Sget_simple_extent_dims(space.get(), extent, nullptr), "read its shape");
  shape_.assign(extent, extent + axes);
}

std::int64_t Array::row_size() const {
  std::int64_t size = 1;
  for (std::size_t axis = 1; axis < shape_.size(); ++axis) size *= shape_[axis];
  return size;
}

std::int64_t Array::file_offset() const {
  return place_.check(static_cast<std::int64_t>(H5Dget_offset(handle_.get())), "find its values");
}

std::size_t Array::checked_size(std::int64_t first_row, std::int64_t row_count) const {
  if (first_row < 0 || row_count < 0 || first_row > rows() || row_count > rows() - first_row) {
    place_.fail(fmt::format("it has {} rows, not {} from row {}", rows(), row_count, first_row));
  }
  return row_count * row_size();
}

Handle Array::select(std::int64_t first_row, std::size_t values, Handle& memory) const {
  const std::int64_t count = row_size() == 0 ? 0 : static_cast<std::int64_t>(values) / row_size();
  if (checked_size(first_row, count) != values) place_.fail("its rows are of another size");
  Shape box = shape_;
  Shape start(shape_.size(), 0);
  if (!box.empty()) {
    box[0] = count;
    start[0] = first_row;
  }
  memory = make_space(place_, box);
  return box.empty() ? make_space(place_, box) : make_box(place_, shape_, start, box);
}

void Array::write_rows(std::int64_t first_row, std::size_t values, Type type, const void* from) {
  if (values == 0) return;
  Handle memory;
  const Handle stored = select(first_row, values, memory);
  place_.check(H5Dwrite(handle_.get(), native(type), memory.get(), stored.get(), H5P_DEFAULT, from),
               "write it");
}

void Array::read_rows(std::int64_t first_row, std::size_t values, Type type, void* to) const {
  if (values == 0) return;
  Handle memory;
  const Handle stored = select(first_row, values, memory);
  place_.check(H5Dread(handle_.get(), native(type), memory.get(), stored.get(), H5P_DEFAULT, to),
               "read it");
}

bool Array::holds(Type type) const {
  const Handle stored(place_.check(H5Dget_type(handle_.get()), "read its type"));
  return H5Tequal(stored.get(), native(type)) > 0;
}

bool Group::has(const std::string& name) const {
  // H5Lexists fails, where one would expect "no", if a group on the way is missing.
  const auto slash = name.rfind('/');
  if (slash != std::string::npos && slash > 0 && !has(name.substr(0, slash))) return false;
  return place_.check(H5Lexists(handle_.get(), name.c_str(), H5P_DEFAULT), "list it") > 0;
}

std::vector<std::string> Group::names() const {
  std::vector<std::string> found;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  place_.check(H5Literate(handle_.get(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &found),
               "list it");
  return found;
}

Group Group::group(const std::string& name) const {
  return open_member<Group>(*this, name, H5Gopen2);
}

Array Group::array(const std::string& name) const {
  return open_member<Array>(*this, name, H5Dopen2);
}

// HDF5 can make them itself, but stamps them with the time.
void Group::create_parents(const std::string& name) {
  const auto slash = name.rfind('/');
  if (slash == std::string::npos || slash == 0) return;
  if (const std::string parent = name.substr(0, slash); !has(parent)) create_group(parent);
}

Group Group::create_group(const std::string& name) {
  create_parents(name);
  const Place place = place_.child(name);
  const hid_t id =
      place.check(H5Gcreate2(handle_.get(), name.c_str(), H5P_DEFAULT,
                             timeless_list(place, H5P_GROUP_CREATE).get(), H5P_DEFAULT),
                  "create it");
  return {Handle(id), place};
}

Array Group::create_array(const std::string& name, Type type, const Shape& shape) {
  create_parents(name);
  const Place place = place_.child(name);
  const Handle list = timeless_list(place, H5P_DATASET_CREATE);
  place.check(H5Pset_fill_time(list.get(), H5D_FILL_TIME_NEVER), "set it up");
  // MPI-IO always allocates early. Doing so everywhere gives one layout on any number of ranks.
  place.check(H5Pset_alloc_time(list.get(), H5D_ALLOC_TIME_EARLY), "set it up");
  return make_array(place, handle_.get(), name, type, shape, list);
}

Array Group::create_virtual(const std::string& name, Type type, const Shape& shape,
                            std::span<const Mapping> mappings, double fill) {
  create_parents(name);
  const Place place = place_.child(name);
  const Handle list = timeless_list(place, H5P_DATASET_CREATE);
  place.check(H5Pset_fill_value(list.get(), H5T_NATIVE_DOUBLE, &fill), "set it up");
  for (const Mapping& part : mappings) {
    const Handle here = make_box(place, shape, part.start, part.count);
    const Handle there = make_box(place, part.source_shape, part.source_start, part.source_count);
    place.check(
        H5Pset_virtual(list.get(), here.get(), part.file.c_str(), part.array.c_str(), there.get()),
        "map it");
  }
  return make_array(place, handle_.get(), name, type, shape, list);
}

File File::open(const std::filesystem::path& path) {
  const Place place{path.string(), "", true};
  return open_file(place, path.c_str(), H5F_ACC_RDONLY, access_list(place));
}

File File::open(std::span<const char> image, const std::string& name) {
  const Place place{name, "", true};
  const Handle access = access_list(place);
  place.check(H5Pset_fapl_core(access.get(), image.size(), false), "set it up");
  // HDF5 copies the image.
  place.check(H5Pset_file_image(access.get(), const_cast<char*>(image.data()), image.size()),
              "set it up");
  // It must be given a name that no file has.
  return open_file(place, "/dev/null/image", H5F_ACC_RDONLY, access);
}

File File::create(const std::filesystem::path& path, std::optional<Team> team,
                  std::int64_t user_block_bytes) {
  const Place place{path.string(), "", false};
  const Handle access = access_list(place);
  if (team) use_mpi_io(place, access, *team);
  const Handle creation = timeless_list(place, H5P_FILE_CREATE);
  place.check(H5Pset_userblock(creation.get(), user_block_bytes), "set it up");
  // ROMIO takes whatever stands before a colon for the name of a file system.
  std::filesystem::path name = path;
  std::optional<Descriptor> folder;
  if (team && path.parent_path().native().find(':') != std::string::npos) {
    folder.emplace(path.parent_path(), O_PATH | O_DIRECTORY);
    name = fmt::format("/proc/self/fd/{}", folder->get()) / path.filename();
  }
  const hid_t id = place.check(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, creation.get(), access.get()),
                               "create it");
  return {Handle(id), place};
}

File File::extend(const std::filesystem::path& path) {
  const Place place{path.string(), "", false};
  return open_file(place, path.c_str(), H5F_ACC_RDWR, access_list(place));
}

void File::close() { place_.check(H5Fclose(handle_.release()), "write it"); }

}  // namespace echofield::io::hdf5
