#pragma once

/// C++ values as Python objects and back, through the stable ABI, so that one module serves every
/// Python from 3.10 on.

#include <Python.h>

#include <array>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <typeinfo>
#include <utility>

#include "workflows/library/echofield.hpp"

namespace echofield::python {

/// Python's error indicator is set.
struct Raised {};

/// Owns a reference.
class Object {
 public:
  /// From a call that gives a new reference, or fails.
  explicit Object(PyObject* made) : object_(made) {
    if (made == nullptr) throw Raised{};
  }
  Object(Object&& other) noexcept : object_(other.release()) {}
  ~Object() { Py_XDECREF(object_); }

  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }

 private:
  PyObject* object_;
};

/// Becomes `bytes`, where a std::string becomes `str`.
struct Bytes {
  std::string_view bytes;
};

template <class T>
concept TupleLike = requires {
  std::tuple_size<T>::value;
};
template <class T>
concept IsOptional = std::same_as<T, std::optional<typename T::value_type>>;

/// These cross as capsules, which have their type's name.
template <class T>
concept Opaque = std::same_as<T, Responses> || std::same_as<T, Room> || std::same_as<T, Examples>;

/// An NdArray becomes its shape and a bytearray, so no version of NumPy is built in.
template <class T>
Object to_python(const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    return Object(PyFloat_FromDouble(value));
  } else if constexpr (std::is_integral_v<T>) {
    return Object(PyLong_FromLongLong(value));
  } else if constexpr (std::same_as<T, std::string>) {
    return Object(PyUnicode_DecodeUTF8(value.data(), std::ssize(value), "surrogateescape"));
  } else if constexpr (std::same_as<T, Bytes>) {
    return Object(PyBytes_FromStringAndSize(value.bytes.data(), std::ssize(value.bytes)));
  } else if constexpr (std::same_as<T, NdArray>) {
    const Object bytes(PyByteArray_FromStringAndSize(
        reinterpret_cast<const char*>(value.values.data()), value.values.size() * sizeof(float)));
    return Object(PyTuple_Pack(2, to_python(value.shape).get(), bytes.get()));
  } else if constexpr (Opaque<T>) {
    return Object(PyCapsule_New(new T(value), typeid(T).name(), [](PyObject* capsule) {
      delete static_cast<T*>(PyCapsule_GetPointer(capsule, typeid(T).name()));
    }));
  } else if constexpr (requires { typename T::mapped_type; }) {
    Object all(PyDict_New());
    for (const auto& [key, item] : value) {
      if (PyDict_SetItemString(all.get(), key.c_str(), to_python(item).get()) != 0) throw Raised{};
    }
    return all;
  } else if constexpr (TupleLike<T>) {
    const auto pack = [](const auto&... items) {
      return Object(PyTuple_Pack(sizeof...(items), to_python(items).get()...));
    };
    return std::apply(pack, value);
  } else {
    Object all(PyList_New(std::ssize(value)));
    for (Py_ssize_t i = 0; i < std::ssize(value); ++i)
      PyList_SetItem(all.get(), i, to_python(value[i]).release());
    return all;
  }
}

template <class T>
T unless_raised(T value) {
  if (PyErr_Occurred() != nullptr) throw Raised{};
  return value;
}

/// A vector of floats, triangles or poses comes from `bytes`, and an NdArray from its shape and
/// such bytes.
template <class T>
T from_python(PyObject* object) {
  if constexpr (std::is_floating_point_v<T>) {
    return unless_raised(PyFloat_AsDouble(object));
  } else if constexpr (std::is_integral_v<T>) {
    const auto value = unless_raised(PyLong_AsLongLong(object));
    if (static_cast<T>(value) != value) throw InputError(std::to_string(value) + " is too large");
    return static_cast<T>(value);
  } else if constexpr (std::same_as<T, Bytes>) {
    const char* bytes = unless_raised(PyBytes_AsString(object));
    return {{bytes, static_cast<std::size_t>(PyBytes_Size(object))}};
  } else if constexpr (std::same_as<T, std::string> || std::same_as<T, std::filesystem::path>) {
    const Object text(PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape"));
    return T(from_python<Bytes>(text.get()).bytes);
  } else if constexpr (std::same_as<T, std::vector<float>> ||
                       std::same_as<T, std::vector<std::array<Xyz, 3>>> ||
                       std::same_as<T, std::vector<Placed>> ||
                       std::same_as<T, std::vector<Waypoint>>) {
    const std::string_view bytes = from_python<Bytes>(object).bytes;
    T values(bytes.size() / sizeof(typename T::value_type));
    bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof values[0]);
    return values;
  } else if constexpr (std::same_as<T, NdArray>) {
    using Parts = std::tuple<std::vector<std::int64_t>, std::vector<float>>;
    auto [shape, values] = from_python<Parts>(object);
    return {std::move(shape), std::move(values)};
  } else if constexpr (Opaque<T>) {
    return *static_cast<T*>(unless_raised(PyCapsule_GetPointer(object, typeid(T).name())));
  } else if constexpr (IsOptional<T>) {
    return object == Py_None ? T() : T(from_python<typename T::value_type>(object));
  } else if constexpr (TupleLike<T>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return T{
          from_python<std::tuple_element_t<I, T>>(Object(PySequence_GetItem(object, I)).get())...};
    }
    (std::make_index_sequence<std::tuple_size_v<T>>());
  } else {
    T values;
    for (Py_ssize_t i = 0, size = unless_raised(PySequence_Size(object)); i < size; ++i)
      values.push_back(
          from_python<typename T::value_type>(Object(PySequence_GetItem(object, i)).get()));
    return values;
  }
}

}  // namespace echofield::python
