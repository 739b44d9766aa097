#pragma once

#include "sim/core/device.hpp"
#include "sim/echogram/echograms.hpp"
#include "sim/echogram/layout.hpp"
#include "sim/trace/results.hpp"

namespace echofield::sim {

/// Quantises a batch's results.
class Encoder {
 public:
  /// With `trim`, each tail ends where all its bands have fallen 60 dB.
  explicit Encoder(bool trim) : trim_(trim) {}

  Echograms encode(const Results& results, std::int64_t rows);

 private:
  bool trim_;
  DeviceArray<EchogramHeader> headers_{"sim::headers"};
  DeviceArray<std::uint64_t> offsets_{"sim::echogram_offsets"};
  DeviceArray<std::uint8_t> bytes_{"sim::echograms"};
};

}  // namespace echofield::sim
