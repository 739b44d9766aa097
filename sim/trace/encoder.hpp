#pragma once

#include "sim/core/outgoing.hpp"
#include "sim/echogram/layout.hpp"
#include "sim/trace/results.hpp"

namespace echofield::sim {

/// Quantises a batch's results.
class Encoder {
 public:
  /// With `trim`, each tail ends where all its bands have fallen 60 dB.
  explicit Encoder(bool trim) : trim_(trim) {}

  /// The bytes are still on their way.
  struct Encoded {
    std::vector<std::uint64_t> offsets;
    std::shared_ptr<Outgoing<std::uint8_t>> bytes;
  };
  Encoded encode(const Results& results, std::int64_t rows);

 private:
  bool trim_;
  DeviceArray<EchogramHeader> headers_{"sim::headers"};
  DeviceArray<std::uint64_t> offsets_{"sim::echogram_offsets"};
  OutgoingPool<std::uint8_t> bytes_{"sim::echograms"};
};

}  // namespace echofield::sim
