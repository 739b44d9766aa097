#pragma once

#include <cmath>

#include "sim/core/portable.hpp"

namespace echofield {

template <class T>
struct Vec3 {
  T x{}, y{}, z{};

  ECHOFIELD_KERNEL T operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  template <class U>
  ECHOFIELD_KERNEL Vec3<U> as() const {
    return {static_cast<U>(x), static_cast<U>(y), static_cast<U>(z)};
  }

  friend ECHOFIELD_KERNEL Vec3 operator+(Vec3 a, Vec3 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  friend ECHOFIELD_KERNEL Vec3 operator-(Vec3 a, Vec3 b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  friend ECHOFIELD_KERNEL Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
  friend ECHOFIELD_KERNEL Vec3 operator*(Vec3 a, T s) { return {a.x * s, a.y * s, a.z * s}; }
  friend ECHOFIELD_KERNEL bool operator==(Vec3 a, Vec3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
};

using Vec3d = Vec3<double>;
using Vec3f = Vec3<float>;

template <class T>
ECHOFIELD_KERNEL T dot(Vec3<T> a, Vec3<T> b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
template <class T>
ECHOFIELD_KERNEL Vec3<T> cross(Vec3<T> a, Vec3<T> b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
template <class T>
ECHOFIELD_KERNEL T norm(Vec3<T> a) {
  return std::sqrt(dot(a, a));
}
template <class T>
ECHOFIELD_KERNEL Vec3<T> normalized(Vec3<T> a) {
  return a * (T{1} / norm(a));
}

/// An axis-aligned box; empty until it is given a point.
struct Bounds {
  Vec3d low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Vec3d high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  void include(const Bounds& other) {
    low = {min(low.x, other.low.x), min(low.y, other.low.y), min(low.z, other.low.z)};
    high = {max(high.x, other.high.x), max(high.y, other.high.y), max(high.z, other.high.z)};
  }
  void include(Vec3d point) { include(Bounds{point, point}); }
  bool holds(Vec3d point) const {
    return point.x >= low.x && point.y >= low.y && point.z >= low.z && point.x <= high.x &&
           point.y <= high.y && point.z <= high.z;
  }
  Vec3d size() const { return high - low; }
  Vec3d centre() const { return (low + high) * 0.5; }
  int longest_axis() const {
    return size().x > max(size().y, size().z) ? 0 : size().y > size().z ? 1 : 2;
  }
};

}  // namespace echofield
