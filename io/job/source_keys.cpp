#include "io/job/source_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/text/text.hpp"
#include "sim/source/directivity.hpp"

namespace echofield::io {
namespace {

constexpr const char* kKey = "source.directivity";

struct Pattern {
  const char* name;
  double omni_share;
};
constexpr Pattern kPatterns[] = {{"omni", 1},
                                 {"subcardioid", 0.75},
                                 {"cardioid", 0.5},
                                 {"supercardioid", 0.366},
                                 {"hypercardioid", 0.25},
                                 {"figure-of-eight", 0}};

void read_pattern(Reader& reader, const Value& value, JobFile& job) {
  if (lower_case(value.text).ends_with(".sofa")) {
    job.directivity_file = reader.path(kKey);
    return;
  }
  reader.take(kKey);
  if (lower_case(trim(value.text)) == "talker") {
    reader.write(kKey, toml_string("talker"));
    job.settings.directivity = std::make_shared<const sim::Directivity>(sim::talker());
    return;
  }
  const double omni_share = as_omni_share(value, kKey, {"talker", "FILE.sofa"});
  reader.write(kKey, fmt::format("{}", omni_share));
  if (omni_share < 1)
    job.settings.directivity =
        std::make_shared<const sim::Directivity>(sim::cardioid_family(omni_share));
}

}  // namespace

double as_omni_share(const Value& value, const std::string& what, std::vector<std::string> others) {
  if (value.kind != Value::Kind::text) return as_number(value, what, {0, 1});
  for (const Pattern& pattern : kPatterns)
    others.insert(others.begin() + (&pattern - kPatterns), pattern.name);
  return std::ranges::find(kPatterns, as_choice(value, what, others), &Pattern::name)->omni_share;
}

void read_source_keys(Reader& reader, JobFile& job) {
  const Value* pattern = reader.peek(kKey);
  if (pattern == nullptr) return;
  read_pattern(reader, *pattern, job);
  for (std::size_t i = 0; i < kSourceAngleKeys.size(); ++i) {
    const char* key = kSourceAngleKeys[i];
    job.source_angles_deg[i] = reader.angles(key);
    if (job.source_angles_deg[i].size() > 1 && job.has_generator())
      reader.peek(key)->fail(fmt::format("with a generator, {} is one angle for all sources", key));
  }
}

}  // namespace echofield::io
