#include "io/job/response_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/job/source_keys.hpp"
#include "io/text/text.hpp"
#include "sim/head/rigid_sphere.hpp"
#include "sim/scene/air.hpp"
#include "sim/scene/named_arrays.hpp"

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
                          "0], [0, -0.05, 0]], or an array's name, or a SOFA file",
                          sim::kMaxCapsules));
  }
  std::vector<sim::Capsule> capsules;
  std::string toml = "[\n";
  for (const Value& item : list->items)
    capsules.push_back(as_capsule(item, fmt::format("capsule {}", capsules.size()), toml));
  reader.write("response.capsules", toml + "]");
  return capsules;
}

void read_named_array(Reader& reader, sim::Response& response) {
  std::vector<std::string> names;
  for (const sim::NamedArray& array : sim::named_arrays()) names.push_back(array.name);
  names.emplace_back("FILE.sofa");
  const sim::NamedArray& array = sim::named_arrays()[reader.choice("response.capsules", names)];
  for (const sim::Orientation& facing : array.capsules) {
    const Vec3d axis = facing.axes().forward;
    response.capsules.push_back({(axis * array.radius_m).as<float>(), axis.as<float>(),
                                 static_cast<float>(array.omni_share)});
  }
  if (array.is_rigid) response.body_channels = static_cast<int>(array.capsules.size());
}

void read_rigid(Reader& reader, const Value& value, sim::Response& response) {
  bool is_rigid = false;
  reader.flag("response.rigid", is_rigid);
  if (!is_rigid) return;
  const double radius_m = norm(response.capsules[0].position_m);
  if (radius_m < 0.005 || radius_m > sim::kMaxSphereRadiusM * 1.001)
    value.fail(fmt::format(
        "a rigid sphere's radius must be 0.005 to {} m, and capsule 0 is {:g} m from its centre",
        sim::kMaxSphereRadiusM, radius_m));
  for (std::size_t i = 0; i < response.capsules.size(); ++i) {
    const sim::Capsule& capsule = response.capsules[i];
    if (capsule.omni_share != 1)
      value.fail(
          fmt::format("capsule {} has a pattern; those on a rigid sphere are omnidirectional", i));
    if (std::abs(norm(capsule.position_m) / radius_m - 1) <= 0.03) continue;
    value.fail(
        fmt::format("on a rigid sphere all capsules are equally far from the centre, but capsule 0 "
                    "is {:g} m from it and capsule {} is {:g} m",
                    radius_m, i, norm(capsule.position_m)));
  }
  response.body_channels = static_cast<int>(response.capsules.size());
}

void read_array(Reader& reader, const Value& format, JobFile& job) {
  sim::Response& response = job.settings.response;
  const Value* given = reader.peek("response.capsules");
  const Value* rigid = reader.peek("response.rigid");
  if (rigid != nullptr && given != nullptr && given->overridden && !rigid->overridden) {
    reader.take("response.rigid");
    rigid = nullptr;
  }
  if (given == nullptr || given->kind != Value::Kind::text) {
    response.capsules = read_capsules(reader, format);
    if (rigid != nullptr) read_rigid(reader, *rigid, response);
  } else if (lower_case(trim(given->text)).ends_with(".sofa")) {
    job.hrtf = reader.path("response.capsules");
    response.body_channels = 1;  // until the file is read
  } else {
    read_named_array(reader, response);
  }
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
  for (const char* key :
       {"response.order", "response.hrtf", "response.capsules", "response.rigid"}) {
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
  if (kind == 3) read_array(reader, *format, job);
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
