#pragma once

#include "sim/core/device.hpp"
#include "sim/core/parameters.hpp"
#include "sim/trace/results.hpp"

namespace echofield::sim {

/// Measures parameters, and decides from their spread between rounds when a unit has had enough.
class Convergence {
 public:
  /// What is known of one receiver's T30, EDT and C50, in units of their noise targets.
  struct ProbeReceiver {
    Bands estimate[3];
    Bands squares[3];  ///< summed deviations of single rounds
  };

  /// To be called after each round. Marks units as finished.
  void check(const Results& results);
  /// By row.
  std::vector<Parameters> measure(const Results& results, std::int64_t rows,
                                  Definitions definitions);

 private:
  DeviceArray<ProbeReceiver> probes_{"sim::probes"};
  DeviceArray<Parameters> parameters_{"sim::parameters"};
};

}  // namespace echofield::sim
