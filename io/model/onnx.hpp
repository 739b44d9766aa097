#pragma once

#include <string>

#include "learn/layers/graph.hpp"

namespace echofield::io {

/// The bytes of an ONNX file. Its samples, rows and columns may be any.
std::string onnx_bytes(const learn::Graph& graph, const std::string& name);

}  // namespace echofield::io
