#pragma once

#include <memory>
#include <string>
#include <vector>

#include "learn/layers/network.hpp"

namespace echofield::workflows {

/// The network of any kind of model, with its weights, ready for inference.
struct LoadedNetwork {
  struct Input {
    std::string name;
    learn::Node node;
    int side = 0;  ///< the rows and columns that it must have; 0 for any
  };

  std::shared_ptr<learn::Network> network;
  std::vector<Input> inputs;
};

/// Takes a file's name, or "heatmap" or "localizer" for a shipped one. Throws InputError.
LoadedNetwork load_network(const std::string& name);

}  // namespace echofield::workflows
