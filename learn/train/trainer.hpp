#pragma once

#include <cstdint>
#include <functional>
#include <variant>

#include "learn/layers/network.hpp"
#include "learn/train/adamw.hpp"
#include "learn/train/allreduce.hpp"
#include "learn/train/ranger21.hpp"
#include "learn/train/replayer.hpp"

namespace echofield::learn {

/// The places of the global batch that one rank fills. It may have none.
struct Slots {
  int first = 0;
  int count = 0;

  static Slots of_rank(int batch, int rank, int ranks);
  bool operator==(const Slots&) const = default;
};

/// What a network is to learn. Whatever a slot holds follows from the step and the slot alone.
class Task {
 public:
  virtual ~Task() = default;

  /// Fills the network's inputs.
  virtual void load(std::int64_t step, Slots slots) = 0;
  /// Writes, on the device, the loaded slots' share of the global batch's loss, and its gradient.
  /// It may be recorded: so it only launches, and alike whenever the inputs have the same shapes.
  virtual void loss(const Tensor& output, Tensor& output_gradient, float* share) = 0;
};

struct TrainingOptions {
  std::int64_t steps = 0;
  double learning_rate = 3e-3;          ///< the peak
  double warm_up_share = 0.05;          ///< of the steps; then the rate falls in a line to zero
  bool constant_rate = false;           ///< at the peak throughout
  std::size_t bucket_floats = 1 << 17;  ///< gradients are summed once this many are final
  std::variant<AdamWOptions, Ranger21Options> optimiser = AdamWOptions{};
  bool replays = graphs_are_wanted();  ///< a lone rank's steps, where the device can

  double learning_rate_at(std::int64_t step) const;
};

/// Is given the weights and the optimiser's arrays, which last until training ends. It may fill
/// them with those of an earlier run, and returns how many steps that had done.
using Attach = std::function<std::int64_t(std::vector<DeviceArray<float>*> state)>;

/// Synchronous data-parallel training. Every rank starts with the same parameters, and ends with
/// the same. `report` gets each step's number and global loss, and returns, the same on every rank,
/// whether to go on. All ranks throw InputError together if the loss or its gradient stops being
/// finite. A step waits for the device once, at its end. Returns how many steps ran from a
/// recording.
std::int64_t train(Network& network, Backend& backend, Task& task, Slots slots,
                   Allreduce& allreduce, const TrainingOptions& options,
                   const std::function<bool(std::int64_t step, double loss)>& report,
                   const Attach& attach = {});

}  // namespace echofield::learn
