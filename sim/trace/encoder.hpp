#pragma once

#include <mutex>

#include "sim/core/outgoing.hpp"
#include "sim/echogram/layout.hpp"
#include "sim/trace/results.hpp"

namespace echofield::sim {

/// The rows of a batch. Any thread may read it.
class Encoded {
 public:
  std::vector<Parameters> parameters;
  std::vector<std::uint64_t> offsets;

  /// Of `count` rows. Waits until they have arrived.
  std::span<const std::uint8_t> bytes(std::int64_t first, std::int64_t count) {
    std::call_once(arrived_, [this] { bytes_ = outgoing_->wait(); });
    return bytes_.subspan(offsets[first], offsets[first + count] - offsets[first]);
  }

 private:
  friend class Encoder;
  std::shared_ptr<Outgoing<std::uint8_t>> outgoing_;
  std::once_flag arrived_;
  std::span<const std::uint8_t> bytes_;
};

/// Quantises a batch's results.
class Encoder {
 public:
  /// With `trim`, each tail ends where all its bands have fallen 60 dB.
  explicit Encoder(bool trim) : trim_(trim) {}

  /// The bytes are still on their way.
  std::shared_ptr<Encoded> encode(const Batch& batch, std::int64_t rows);

 private:
  bool trim_;
  DeviceArray<Parameters> parameters_{"sim::row_parameters"};
  DeviceArray<EchogramHeader> headers_{"sim::headers"};
  DeviceArray<std::uint64_t> offsets_{"sim::echogram_offsets"};
  OutgoingPool<std::uint8_t> bytes_{"sim::echograms"};
};

}  // namespace echofield::sim
