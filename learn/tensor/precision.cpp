#include "learn/tensor/precision.hpp"

#include <fmt/format.h>

#include "sim/core/error.hpp"

namespace echofield::learn {

Precision precision_named(std::string_view name) {
  for (const Precision precision : {Precision::fp32, Precision::tf32, Precision::bf16}) {
    if (name == name_of(precision)) return precision;
  }
  throw InputError(fmt::format("the precision is \"{}\"; it must be fp32, tf32 or bf16", name));
}

}  // namespace echofield::learn
