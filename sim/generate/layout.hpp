#pragma once

#include <array>
#include <vector>

#include "sim/core/random.hpp"
#include "sim/generate/variety.hpp"

namespace echofield::sim {

/// Whole millimetres, so that surfaces meet exactly.
struct Interval {
  int low_mm = 0;
  int high_mm = 0;

  int length_mm() const { return high_mm - low_mm; }
};

inline double metres(int mm) { return mm / 1000.0; }

struct LayoutRoom {
  std::array<Interval, 2> sides;  ///< along x and y
  int height_mm = 0;
};

/// An opening through the wall between two rooms.
struct Door {
  std::array<std::size_t, 2> rooms{};  ///< the first has the lower coordinates along `axis`
  int axis = 0;                        ///< along which one walks through
  Interval width;                      ///< along the other axis
  int height_mm = 0;
};

/// Every room can be reached from every other.
struct Layout {
  std::vector<LayoutRoom> rooms;
  std::vector<Door> doors;
};

/// Fisher and Yates's, since `std::shuffle` differs between standard libraries.
template <class T>
void shuffle(std::vector<T>& items, Random& random) {
  for (auto i = std::ssize(items); i > 1; --i) std::swap(items[i - 1], items[random.below(i)]);
}

Layout line_layout(const Style& style, Random random);
Layout grid_layout(const Style& style, Random random);

/// A closed surface that faces the air, with a floor, a ceiling and walls for each room in turn. A
/// doorway is lined with the surfaces of its first room.
Mesh layout_mesh(const Layout& layout);

}  // namespace echofield::sim
