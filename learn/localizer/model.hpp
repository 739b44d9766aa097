#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "learn/localizer/gllim.hpp"
#include "learn/localizer/network.hpp"
#include "learn/localizer/tdoa.hpp"

namespace echofield::learn {

/// The three methods of the VAST paper. A dataset may lack either kind of room.
struct PaperLocalizers {
  LagLine line;
  std::optional<Gllim> anechoic, rooms;
};

/// A trained localizer, as a file holds it.
struct LocalizerModel {
  std::variant<LocalizerWeights, PaperLocalizers> method;
  std::vector<std::uint64_t> datasets;  ///< the fingerprints of those that it learnt from
  double held_out = 0;                  ///< the share of each that it never saw
  std::string training;                 ///< how it was made, as TOML
};

}  // namespace echofield::learn
