#include "io/job/response_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/job/source_keys.hpp"
#include "sim/scene/air.hpp"

namespace echofield::io {
namespace {

constexpr std::string_view kStores[] = {"waveforms", "echograms", "parameters"};

/// A point, or a table with one. Adds it, as it is used, to `toml`.
sim::Capsule as_capsule(const Value& value, const std::string& what, std::string& toml) {
  check_table_keys(value, what, {"position", "pattern", "yaw_deg", "pitch_deg"});
  const Value* position = value.kind == Value::Kind::table ? value.find("position") : &value;
  const Vec3d at = position != nullptr ? as_point(*position, what) : Vec3d{};
  if (norm(at) > sim::kMaxArrayRadiusM) {
    value.fail(
        fmt::format("{} is {:g} m from the array's centre, and the limit is {} m; place "
                    "microphones farther apart as receivers",
                    what, norm(at), sim::kMaxArrayRadiusM));
  }
  const auto angle_deg = [&](const char* key) {
    const Value* given = value.find(key);
    return given != nullptr ? as_number(*given, fmt::format("{} of {}", key, what), {-360, 360})
                            : 0;
  };
  const sim::Orientation orientation{angle_deg("yaw_deg"), angle_deg("pitch_deg")};
  const Value* pattern = value.find("pattern");
  const double omni_share =
      pattern != nullptr ? as_omni_share(*pattern, "the pattern of " + what) : 1;
  toml += fmt::format("  {{ position = {}, pattern = {}, yaw_deg = {}, pitch_deg = {} }},\n",
                      toml_point(at), omni_share, orientation.yaw_deg, orientation.pitch_deg);
  return {at.as<float>(), orientation.axes().forward.as<float>(), static_cast<float>(omni_share)};
}

std::vector<sim::Capsule> read_capsules(Reader& reader, const Value& format) {
  const Value* list = reader.take("response.capsules");
  if (list == nullptr || list->kind != Value::Kind::list || list->items.empty() ||
      list->items.size() > sim::kMaxCapsules) {
    (list != nullptr ? *list : format)
        .fail(fmt::format("an array needs response.capsules, a list of 1 to {} as in [[0, 0.05, "
                          "0], [0, -0.05, 0]]",
                          sim::kMaxCapsules));
  }
  std::vector<sim::Capsule> capsules;
  std::string toml = "[\n";
  for (const Value& item : list->items)
    capsules.push_back(as_capsule(item, fmt::format("capsule {}", capsules.size()), toml));
  reader.write("response.capsules", toml + "]");
  return capsules;
}

}  // namespace

std::string_view store_name(Store store) { return kStores[static_cast<int>(store)]; }

void read_response_keys(Reader& reader, JobFile& job) {
  sim::Response& response = job.settings.response;
  const Value* format = reader.peek("response.format");
  const Value* order = reader.peek("response.order");
  const std::size_t kind =
      reader.choice("response.format", {"mono", "ambisonic", "binaural", "array"});
  // A format given on the command line sets aside what the file says of its own.
  for (const char* key : {"response.order", "response.hrtf", "response.capsules"}) {
    const Value* value = reader.peek(key);
    if (value != nullptr && format != nullptr && format->overridden && !value->overridden)
      reader.take(key);
  }
  if (kind == 1) {
    response.ambisonic_order = reader.whole("response.order", 1, 1, sim::kMaxAmbisonicOrder);
  } else if (order != nullptr && order->kind == Value::Kind::integer && order->integer == 0) {
    reader.take("response.order");
  }
  response.binaural = kind == 2;
  if (response.binaural) job.hrtf = reader.path("response.hrtf");
  if (kind == 3) response.capsules = read_capsules(reader, *format);
  response.speed_m_s = sim::speed_of_sound_m_s(job.settings.air);
  response.sample_rate = reader.whole("response.sample_rate", response.sample_rate,
                                      sim::kMinSampleRate, sim::kMaxSampleRate);
  if (reader.peek("response.seconds") != nullptr) {
    reader.number("response.seconds", response.seconds.emplace(), {0.001, sim::kMaxSeconds});
  }
  if (reader.peek("response.crop") != nullptr) {
    reader.flag("response.crop", response.crop);
  }
  job.store =
      static_cast<Store>(reader.choice("response.store", {std::begin(kStores), std::end(kStores)}));
}

}  // namespace echofield::io
