#include "io/dataset/version.hpp"

namespace echofield::io {

std::string_view program_version() { return ECHOFIELD_VERSION; }

}  // namespace echofield::io
