#pragma once

#include "io/job/job_file.hpp"
#include "io/job/reader.hpp"

namespace echofield::io {

/// Reads scene.generator and the keys that go with it.
void read_generator(Reader& reader, JobFile& job);

// The generator "rooms" has these too.
void read_building(Reader& reader, sim::ApartmentSettings& settings);
void read_finishes(Reader& reader, sim::ApartmentSettings& settings);
void read_furniture(Reader& reader, double& share);

// Given scenes have these too.
const sim::Material& as_builtin(const Value& value, const std::string& what);
void read_grid(Reader& reader, sim::Grid& grid, double least_margin_m);

}  // namespace echofield::io
