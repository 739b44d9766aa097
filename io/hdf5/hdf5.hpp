#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

/// HDF5 files, with every call checked. A fault in a file that was opened for reading is an
/// InputError, any other a std::runtime_error; both name the file and the object.
namespace echofield::io::hdf5 {

/// HDF5 takes one thread at a time. Code that may run beside other threads holds this from before
/// it opens a file until it has closed it, or for each use of one that stays open.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock();

using Shape = std::vector<std::int64_t>;

enum class Type { u8, u32, u64, i32, i64, f32, f64 };

template <class T>
constexpr Type type_of() {
  static_assert(std::is_arithmetic_v<T>);
  if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? Type::f32 : Type::f64;
  } else if constexpr (sizeof(T) == 1) {
    return Type::u8;
  } else if constexpr (sizeof(T) == 4) {
    return std::is_signed_v<T> ? Type::i32 : Type::u32;
  } else {
    static_assert(sizeof(T) == 8);
    return std::is_signed_v<T> ? Type::i64 : Type::u64;
  }
}

constexpr std::int64_t size_of(Type type) {
  if (type == Type::u8) return 1;
  return type == Type::u32 || type == Type::i32 || type == Type::f32 ? 4 : 8;
}

/// Comes before any other call to HDF5. File's functions make it themselves.
void start_library();

/// Owns an HDF5 identifier of any kind.
class Handle {
 public:
  explicit Handle(std::int64_t id = -1) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  std::int64_t get() const { return id_; }
  std::int64_t release() { return std::exchange(id_, -1); }

 private:
  std::int64_t id_;
};

/// Where an object is, for messages.
struct Place {
  std::string file;
  std::string path;
  bool is_input = false;

  Place child(const std::string& name) const { return {file, path + "/" + name, is_input}; }
  [[noreturn]] void fail(const std::string& cause) const;
  /// Passes on what an HDF5 call returned, or fails with the library's reason if it is negative.
  std::int64_t check(std::int64_t result, const char* action) const;
};

/// A group or an array: what can carry attributes.
class Object {
 public:
  Object(Handle handle, Place place) : handle_(std::move(handle)), place_(std::move(place)) {}

  const Place& place() const { return place_; }
  /// For calls that this header lacks.
  std::int64_t id() const { return handle_.get(); }
  /// Leaves it open for good. After a failure, closing could wait for ranks that never come.
  void abandon() { handle_.release(); }

  bool has_attribute(const std::string& name) const;
  /// T is a number or std::string.
  template <class T>
  T attribute(const std::string& name) const {
    if constexpr (std::is_same_v<T, std::string>) {
      return text_attribute(name);
    } else {
      T value{};
      read_attribute(name, type_of<T>(), &value);
      return value;
    }
  }
  /// UTF-8, which h5py reads as `str`.
  void set_attribute(const std::string& name, const std::string& text);
  template <class T>
  requires std::is_arithmetic_v<T>
  void set_attribute(const std::string& name, T value) {
    write_attribute(name, type_of<T>(), &value);
  }

 protected:
  Handle handle_;
  Place place_;

 private:
  std::string text_attribute(const std::string& name) const;
  void read_attribute(const std::string& name, Type type, void* value) const;
  void write_attribute(const std::string& name, Type type, const void* value);
};

/// What HDF5 calls a dataset. A row is one index of its first axis.
class Array : public Object {
 public:
  Array(Handle handle, Place place);

  const Shape& shape() const { return shape_; }
  std::int64_t rows() const { return shape_.empty() ? 1 : shape_[0]; }
  /// The values in one row.
  std::int64_t row_size() const;
  /// Whether its values are stored as this machine holds that type.
  bool holds(Type type) const;
  /// Where a contiguous array's values start in its file. From 1 MiB of them, on a 4 KiB boundary.
  std::int64_t file_offset() const;

  /// Whole rows, as many as `values` holds.
  template <class T>
  void write(std::int64_t first_row, std::span<const T> values) {
    write_rows(first_row, values.size(), type_of<T>(), values.data());
  }
  template <class T>
  void read_into(std::int64_t first_row, std::span<T> values) const {
    read_rows(first_row, values.size(), type_of<T>(), values.data());
  }
  template <class T>
  std::vector<T> read(std::int64_t first_row, std::int64_t row_count) const {
    std::vector<T> values(checked_size(first_row, row_count));
    read_into<T>(first_row, values);
    return values;
  }

 private:
  std::size_t checked_size(std::int64_t first_row, std::int64_t row_count) const;
  Handle select(std::int64_t first_row, std::size_t values, Handle& memory) const;
  void write_rows(std::int64_t first_row, std::size_t values, Type type, const void* from);
  void read_rows(std::int64_t first_row, std::size_t values, Type type, void* to) const;

  Shape shape_;
};

/// A box of a virtual array, and the array that holds its values.
struct Mapping {
  Shape start;
  Shape count;
  std::string file;  ///< relative to this one; "." is this one
  std::string array;
  Shape source_shape;
  Shape source_start;
  Shape source_count;  ///< as many values as `count`, in any shape
};

/// Names may be paths, such as "parameters/t30"; writing makes the groups on the way.
class Group : public Object {
 public:
  using Object::Object;

  bool has(const std::string& name) const;
  /// Of its members, in alphabetical order.
  std::vector<std::string> names() const;
  Group group(const std::string& name) const;
  Array array(const std::string& name) const;

  Group create_group(const std::string& name);
  /// Contiguous, and not filled: the caller writes every row.
  Array create_array(const std::string& name, Type type, const Shape& shape);
  /// What no mapping covers, or a missing file holds, reads as `fill`.
  Array create_virtual(const std::string& name, Type type, const Shape& shape,
                       std::span<const Mapping> mappings, double fill);

  /// A whole array from a vector, span or std::array. Left out, `shape` has one axis.
  template <class Values>
  Array write(const std::string& name, const Values& values, Shape shape = {}) {
    using T = typename Values::value_type;
    if (shape.empty()) shape = {static_cast<std::int64_t>(values.size())};
    Array made = create_array(name, type_of<T>(), shape);
    if (made.rows() * made.row_size() != static_cast<std::int64_t>(values.size())) {
      made.place().fail("its shape does not fit its values");
    }
    made.write<T>(0, values);
    return made;
  }
  template <class T>
  std::vector<T> read(const std::string& name) const {
    const Array found = array(name);
    return found.read<T>(0, found.rows());
  }

 private:
  void create_parents(const std::string& name);
};

/// The ranks that open a file together: an MPI communicator's Fortran handle, so that this header
/// needs no mpi.h.
struct Team {
  int communicator;
  int stripes = 1;  ///< how many of its disks a parallel file system is asked to give a new file
};

class File : public Group {
 public:
  static File open(const std::filesystem::path& path);
  /// From the bytes of a file, which messages call `name`.
  static File open(std::span<const char> image, const std::string& name);
  /// Replaces what is there. With a team it goes through MPI-IO, and then every rank must make the
  /// same calls, except for Array::write.
  static File create(const std::filesystem::path& path, std::optional<Team> team = {},
                     std::int64_t user_block_bytes = 0);
  /// Opens a file to add to it.
  static File extend(const std::filesystem::path& path);

  /// Call it after writing, when its groups and arrays are gone: a destructor cannot report a full
  /// disk.
  void close();

 private:
  using Group::Group;
};

}  // namespace echofield::io::hdf5
