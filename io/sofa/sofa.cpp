#include "io/sofa/sofa.hpp"

#include <fmt/core.h>
#include <mysofa.h>

#include <algorithm>
#include <memory>
#include <span>

#include "io/hdf5/hdf5.hpp"
#include "io/text/text.hpp"
#include "sim/core/error.hpp"
#include "sim/scene/orientation.hpp"

namespace echofield::io {
namespace {

constexpr std::string_view kConvention = "SimpleFreeFieldHRIR";
constexpr std::int64_t kMaxSamples = 100'000'000;

/// libmysofa fails on other conventions without saying which, and sets no limit on size.
void check_header(const hdf5::File& file) {
  if (!file.has_attribute("SOFAConventions")) file.place().fail("it is not a SOFA file");
  if (const auto name = file.attribute<std::string>("SOFAConventions"); name != kConvention) {
    file.place().fail(
        fmt::format("its SOFA convention is {}; a head needs {}", quote(name), kConvention));
  }
  const hdf5::Array responses = file.array("Data.IR");
  if (responses.shape().size() != 3 || responses.shape()[1] != sim::kEars) {
    responses.place().fail("it must be measurements × 2 ears × samples");
  }
  if (responses.rows() > sim::kMaxHrtfDirections ||
      responses.row_size() > kMaxSamples / std::max<std::int64_t>(responses.rows(), 1)) {
    responses.place().fail(fmt::format("the limits are {} measurements, and {} samples in all",
                                       sim::kMaxHrtfDirections, kMaxSamples));
  }
}

class Variables {
 public:
  Variables(std::string file, std::size_t measurements)
      : file_(std::move(file)), measurements_(measurements) {}

  /// Of a variable with a row for each measurement, or one for all.
  std::span<const float> row(const MYSOFA_ARRAY& array, const char* name, std::size_t width,
                             std::size_t measurement) const {
    if (array.elements != width && array.elements != width * measurements_) {
      fail(fmt::format("{} must have one row, or one for each measurement", name));
    }
    const std::span values(array.values + measurement * width % array.elements, width);
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
      fail(fmt::format("{} of measurement {} is not finite", name, measurement));
    }
    return values;
  }

  /// In Cartesian coordinates, where `typed` says which kind it has.
  Vec3d point(const MYSOFA_ARRAY& array, const char* name, std::size_t measurement,
              const MYSOFA_ARRAY& typed) const {
    const std::span<const float> values = row(array, name, 3, measurement);
    std::string key = "Type";
    const char* type = mysofa_getAttribute(typed.attributes, key.data());
    if (type == nullptr || lower_case(type) != "spherical")
      return {values[0], values[1], values[2]};
    return sim::Bearing{values[0], values[1], values[2]}.offset();
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(fmt::format("{}: {}", file_, cause));
  }

 private:
  std::string file_;
  std::size_t measurements_;
};

Vec3d source_in_own_axes(const MYSOFA_HRTF& sofa, const Variables& variables, std::size_t index) {
  const auto point = [&](const MYSOFA_ARRAY& array, const char* name) {
    return variables.point(array, name, index, array);
  };
  const Vec3d forward = normalized(point(sofa.ListenerView, "ListenerView"));
  // ListenerUp should have the view's kind of coordinates, yet (0, 0, 1) stands beside both kinds.
  Vec3d up = variables.point(sofa.ListenerUp, "ListenerUp", index, sofa.ListenerView);
  if (norm(cross(up, forward)) < 1e-6) up = {0, 0, 1};
  const Vec3d left = normalized(cross(up, forward));
  const Vec3d source = sim::Axes<double>{forward, left, cross(forward, left)}.own(
      point(sofa.SourcePosition, "SourcePosition") -
      point(sofa.ListenerPosition, "ListenerPosition"));
  if (!(norm(source) > 0)) {
    variables.fail(fmt::format(
        "measurement {} has no direction: see SourcePosition, ListenerView and ListenerUp", index));
  }
  return source;
}

}  // namespace

std::filesystem::path kemar_path() { return ECHOFIELD_KEMAR; }

sim::MeasuredHrtf read_sofa(const std::filesystem::path& path) {
  constexpr double kLongestDelayS = 0.1;
  check_header(hdf5::File::open(path));
  int status = MYSOFA_OK;
  const std::unique_ptr<MYSOFA_HRTF, decltype(&mysofa_free)> sofa(
      mysofa_load(path.c_str(), &status), mysofa_free);
  if (!sofa || status != MYSOFA_OK || sofa->M == 0 || sofa->N == 0) {
    throw InputError(fmt::format("{}: libmysofa cannot read it (error {})", path.string(), status));
  }

  const Variables variables(path.string(), sofa->M);
  sim::MeasuredHrtf measured;
  measured.taps = static_cast<int>(sofa->N);
  measured.sample_rate = variables.row(sofa->DataSamplingRate, "Data.SamplingRate", 1, 0)[0];
  if (measured.sample_rate < 4000 || measured.sample_rate > 768'000) {
    variables.fail(fmt::format("Data.SamplingRate is {:g}; it must be 4000 to 768000 Hz",
                               measured.sample_rate));
  }
  for (std::size_t i = 0; i < sofa->M; ++i) {
    measured.sources.push_back(source_in_own_axes(*sofa, variables, i));
    std::ranges::copy(variables.row(sofa->DataIR, "Data.IR", std::size_t{sim::kEars} * sofa->N, i),
                      std::back_inserter(measured.samples));
    for (const float delay : variables.row(sofa->DataDelay, "Data.Delay", sim::kEars, i)) {
      measured.delays.push_back(delay);
      if (std::abs(delay) <= kLongestDelayS * measured.sample_rate) continue;
      variables.fail(fmt::format("Data.Delay of measurement {} is {:g} samples, more than {:g} s",
                                 i, delay, kLongestDelayS));
    }
  }
  if (std::ranges::all_of(measured.samples, [](float sample) { return sample == 0; })) {
    variables.fail("Data.IR is silent");
  }
  return measured;
}

}  // namespace echofield::io
