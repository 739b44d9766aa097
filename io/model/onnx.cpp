#include "io/model/onnx.hpp"

#include <protozero/pbf_writer.hpp>

#include "io/dataset/version.hpp"

// The numbers are those of the fields in onnx.proto.
namespace echofield::io {
namespace {

using Message = protozero::pbf_writer;

constexpr int kFloatType = 1, kInt64Type = 7;

void add_attribute(Message& node, const std::string& name,
                   const learn::Graph::Attributes::mapped_type& value) {
  constexpr int kInt = 2, kString = 3, kInts = 7;
  Message attribute(node, 5);
  attribute.add_string(1, name);
  if (const auto* whole = std::get_if<std::int64_t>(&value)) {
    attribute.add_int64(3, *whole);
    attribute.add_enum(20, kInt);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    attribute.add_string(4, *text);
    attribute.add_enum(20, kString);
  } else {
    for (const std::int64_t item : std::get<learn::Graph::Integers>(value))
      attribute.add_int64(8, item);
    attribute.add_enum(20, kInts);
  }
}

template <class T>
void add_initializer(Message& graph, const std::string& name, const std::vector<int>& sizes,
                     const std::vector<T>& values) {
  Message tensor(graph, 5);
  for (const int size : sizes) tensor.add_int64(1, size);
  tensor.add_int32(2, std::is_same_v<T, float> ? kFloatType : kInt64Type);
  tensor.add_string(8, name);
  tensor.add_bytes(9, reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

void add_end(Message& graph, int field, const learn::Graph::End& end) {
  Message info(graph, field);
  info.add_string(1, end.name);
  Message type(info, 2);
  Message tensor(type, 1);
  tensor.add_int32(1, kFloatType);
  Message shape(tensor, 2);
  Message(shape, 1).add_string(2, "samples");
  Message(shape, 1).add_int64(1, end.channels);
  for (const char* side : {"_rows", "_columns"}) Message(shape, 1).add_string(2, end.name + side);
}

void add_graph(Message& model, const learn::Graph& graph, const std::string& name) {
  Message message(model, 7);
  for (const auto& [type, inputs, attributes, output] : graph.operators) {
    Message node(message, 1);
    for (const std::string& input : inputs) node.add_string(1, input);
    node.add_string(2, output);
    node.add_string(4, type);
    for (const auto& [key, value] : attributes) add_attribute(node, key, value);
  }
  message.add_string(2, name);
  for (const auto& [key, sizes, values] : graph.floats)
    add_initializer(message, key, sizes, values);
  for (const auto& [key, values] : graph.integers)
    add_initializer(message, key, {static_cast<int>(values.size())}, values);
  for (const learn::Graph::End& input : graph.inputs) add_end(message, 11, input);
  add_end(message, 12, graph.output);
}

}  // namespace

std::string onnx_bytes(const learn::Graph& graph, const std::string& name) {
  constexpr int kIrVersion = 7, kOperatorSet = 13;
  std::string bytes;
  Message model(bytes);
  model.add_int64(1, kIrVersion);
  model.add_string(2, "echofield");
  model.add_string(3, std::string(program_version()));
  add_graph(model, graph, name);
  Message(model, 8).add_int64(2, kOperatorSet);
  return bytes;
}

}  // namespace echofield::io
