#include "io/job/source_keys.hpp"

#include <fmt/core.h>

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
  double omni_share = 1;
  if (value.kind == Value::Kind::text) {
    std::vector<std::string> names;
    for (const Pattern& pattern : kPatterns) names.emplace_back(pattern.name);
    names.insert(names.end(), {"talker", "FILE.sofa"});
    const std::size_t choice = reader.choice(kKey, names);
    if (choice == std::size(kPatterns)) {
      job.settings.directivity = std::make_shared<const sim::Directivity>(sim::talker());
      return;
    }
    omni_share = kPatterns[choice].omni_share;
  } else {
    reader.number(kKey, omni_share, {0, 1});
  }
  if (omni_share < 1)
    job.settings.directivity =
        std::make_shared<const sim::Directivity>(sim::cardioid_family(omni_share));
}

}  // namespace

void read_source_keys(Reader& reader, JobFile& job) {
  const Value* pattern = reader.peek(kKey);
  if (pattern == nullptr) return;
  read_pattern(reader, *pattern, job);
  for (std::size_t i = 0; i < kSourceAngleKeys.size(); ++i) {
    const char* key = kSourceAngleKeys[i];
    job.source_angles_deg[i] = reader.angles(key);
    if (job.source_angles_deg[i].size() > 1 && (job.apartments || job.boxes))
      reader.peek(key)->fail(fmt::format("with a generator, {} is one angle for all sources", key));
  }
}

}  // namespace echofield::io
