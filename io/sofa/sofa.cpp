#include "io/sofa/sofa.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "io/sofa/variable.hpp"
#include "io/staging/installed.hpp"
#include "io/text/text.hpp"
#include "sim/head/impulse_responses.hpp"
#include "sim/scene/capsule.hpp"

namespace echofield::io {
namespace {

/// How a convention holds its filters.
struct HeadConvention {
  std::string_view name;
  const char* data;
};
constexpr const char *kFir = "Data.IR", *kTf = "Data.Real", *kSos = "Data.SOS";
constexpr HeadConvention kHeadConventions[] = {
    {"SimpleFreeFieldHRIR", kFir}, {"FreeFieldHRIR", kFir},        {"GeneralFIR", kFir},
    {"GeneralFIR-E", kFir},        {"GeneralFIRE", kFir},          {"SimpleFreeFieldHRTF", kTf},
    {"SimpleFreeFieldTF", kTf},    {"FreeFieldHRTF", kTf},         {"GeneralTF", kTf},
    {"GeneralTF-E", kTf},          {"SimpleFreeFieldHRSOS", kSos}, {"SimpleFreeFieldSOS", kSos},
    {"GeneralSOS", kSos}};

const HeadConvention& head_convention(const hdf5::File& file) {
  const std::string name = sofa::convention_of(file);
  const auto* found = std::ranges::find(kHeadConventions, name, &HeadConvention::name);
  if (found == std::end(kHeadConventions)) {
    file.place().fail(
        fmt::format("its SOFA convention is {}; a head needs SimpleFreeFieldHRIR, or another "
                    "FreeField or General convention of FIR, TF or SOS data",
                    quote(name)));
  }
  const std::string room = lower_case(sofa::text_of(file, "RoomType"));
  if (name.starts_with("General") && !room.empty() && room != "free field") {
    file.place().fail(fmt::format(
        "its RoomType is {}, so it holds a room's responses; a head's are in a \"free field\"",
        quote(room)));
  }
  return *found;
}

/// Each emitter of each measurement is one source for the head.
struct Sizes {
  std::int64_t measurements, emitters;
  int ears;

  /// Calls `visit(measurement, ear, emitter)` in the order of MeasuredHrtf.
  template <class Visit>
  void each_response(const Visit& visit) const {
    for (std::int64_t source = 0; source < measurements * emitters; ++source) {
      for (int ear = 0; ear < ears; ++ear) visit(source / emitters, ear, source % emitters);
    }
  }
  /// The dimension N of every response, end to end.
  std::vector<float> rows_of(sofa::Variable& data) const {
    data.read();
    const std::int64_t length = data.size('N');
    std::vector<float> rows(measurements * emitters * ears * length);
    float* next = rows.data();
    each_response([&](std::int64_t m, int ear, std::int64_t e) {
      for (std::int64_t n = 0; n < length; ++n) *next++ = data(m, ear, n, e);
    });
    return rows;
  }
};

std::vector<Vec3d> sources_in_own_axes(const hdf5::File& file, Sizes sizes) {
  const sofa::Pose listener(file, "Listener", sizes.measurements);
  const sofa::Pose source(file, "Source", sizes.measurements);
  const sofa::Points emitters(file, "EmitterPosition", 'E', sizes.emitters, sizes.measurements,
                              Vec3d{});
  std::vector<Vec3d> sources;
  for (std::int64_t m = 0; m < sizes.measurements; ++m) {
    for (std::int64_t e = 0; e < sizes.emitters; ++e) {
      Vec3d place = source.position(m);
      if (norm(emitters(m, e)) > 0) place = place + source.axes(m).in_room(emitters(m, e));
      sources.push_back(listener.axes(m).own(place - listener.position(m)));
      if (norm(sources.back()) > 0) continue;
      file.place().fail(fmt::format(
          "measurement {} has no direction: see SourcePosition and ListenerPosition", m));
    }
  }
  return sources;
}

void check_rate(const sofa::Variable& origin, double sample_rate) {
  if (sample_rate < 4000 || sample_rate > 768'000)
    origin.fail(fmt::format("the sample rate is {:g}; it must be 4000 to 768000 Hz", sample_rate));
}

double sample_rate_of(const hdf5::File& file) {
  sofa::Variable rates(file, "Data.SamplingRate", "M");
  rates.read();
  for (std::int64_t m = 1; m < rates.size('M'); ++m) {
    if (rates(m) != rates(0)) rates.fail("the measurements of a head must have one sample rate");
  }
  check_rate(rates, rates(0));
  return rates(0);
}

std::vector<float> delays_of(const hdf5::File& file, Sizes sizes, double sample_rate) {
  constexpr double kLongestDelayS = 0.1;
  if (!file.has("Data.Delay"))
    return std::vector<float>(sizes.measurements * sizes.emitters * sizes.ears);
  sofa::Variable given(file, "Data.Delay",
                       file.array("Data.Delay").shape().size() > 2 ? "MRE" : "MR");
  given.expect('M', sizes.measurements);
  given.expect('R', sizes.ears);
  if (given.array().shape().size() > 2) given.expect('E', sizes.emitters);
  given.read();
  std::vector<float> delays;
  sizes.each_response([&](std::int64_t m, int ear, std::int64_t e) {
    if (std::abs(delays.emplace_back(given(m, ear, e))) <= kLongestDelayS * sample_rate) return;
    given.fail(fmt::format("that of measurement {} is {:g} samples, more than {:g} s", m,
                           delays.back(), kLongestDelayS));
  });
  return delays;
}

void read_transfer_functions(const hdf5::File& file, sofa::Variable& real, Sizes sizes,
                             sim::MeasuredHrtf& head) {
  sofa::Variable imaginary(file, "Data.Imag", "MRNE"), hz(file, "N", "N");
  for (const char letter : {'M', 'R', 'N', 'E'}) {
    if (imaginary.size(letter) != real.size(letter))
      imaginary.fail("it must have the shape of Data.Real");
  }
  const std::int64_t count = real.size('N');
  if (hz.size('N') != count) hz.fail("it must have one frequency for each value of Data.Real");
  hz.read();
  const bool has_zero = hz(0) == 0;
  const std::int64_t top = count - (has_zero ? 1 : 0);
  const double step_hz = hz(count - 1) / static_cast<double>(top);
  for (std::int64_t n = 0; n < count; ++n) {
    if (std::abs(hz(n) / step_hz - static_cast<double>(has_zero ? n : n + 1)) < 0.05) continue;
    hz.fail("a head's frequencies must rise from 0 Hz in even steps, as those of a DFT do");
  }
  head.sample_rate = 2.0 * hz(count - 1);
  check_rate(hz, head.sample_rate);
  head.taps = static_cast<int>(2 * top);
  head.samples = sim::responses_of_spectra(sizes.rows_of(real), sizes.rows_of(imaginary),
                                           static_cast<int>(top), has_zero);
}

void read_sections(sofa::Variable& data, Sizes sizes, sim::MeasuredHrtf& head) {
  constexpr std::int64_t kMostSections = 256;
  const std::int64_t width = data.size('N');
  if (width % sim::kSectionSize != 0 || width > kMostSections * sim::kSectionSize)
    data.fail(fmt::format("it must have six numbers for each of up to {} sections", kMostSections));
  head.taps = static_cast<int>(sim::kLongestHrirS * head.sample_rate);
  if (std::ssize(head.sources) * sizes.ears * head.taps > sofa::kMaxValues)
    data.fail(fmt::format("its responses have more than {} samples, the limit", sofa::kMaxValues));
  const std::vector<float> rows = sizes.rows_of(data);
  for (std::size_t first = 0; first < rows.size(); first += width) {
    const auto response =
        sim::response_of_sections(std::span(rows).subspan(first, width), head.taps);
    if (!response) data.fail("it holds a filter that is not stable");
    head.samples.insert(head.samples.end(), response->begin(), response->end());
  }
}

/// Many files have the signs of ReceiverPosition the wrong way round, so the sound must agree: the
/// first ear is the right one only if it is also the louder for sources on the right.
bool right_ear_is_first(const hdf5::File& file, Sizes sizes, const sim::MeasuredHrtf& head) {
  const auto energy = [&](std::size_t response) {
    const float* first = &head.samples[response * head.taps];
    return std::inner_product(first, first + head.taps, first, 1e-60);
  };
  constexpr std::size_t kEnough = 500;
  const std::size_t step = divide_up(head.sources.size(), kEnough);
  double agreement = 0, weights = 0;
  for (std::size_t i = 0; i < head.sources.size(); i += step) {
    const double left = normalized(head.sources[i]).y;
    agreement += left * 10 * std::log10(energy(sim::kEars * i) / energy(sim::kEars * i + 1));
    weights += std::abs(left);
  }
  constexpr double kClearDb = 1;
  if (agreement >= -kClearDb * weights) return false;
  const sofa::Points ears(file, "ReceiverPosition", 'R', sim::kEars, sizes.measurements, Vec3d{});
  return ears(0, 0).y < ears(0, 1).y;
}

void swap_ears(sim::MeasuredHrtf& head) {
  for (std::size_t left = 0; left < head.delays.size(); left += sim::kEars) {
    std::swap(head.delays[left], head.delays[left + 1]);
    float* samples = &head.samples[left * head.taps];
    std::swap_ranges(samples, samples + head.taps, samples + head.taps);
  }
}

sim::MeasuredHrtf read_body(const std::filesystem::path& path, bool is_head) {
  const hdf5::File file = hdf5::File::open(path);
  const HeadConvention& convention = head_convention(file);
  sofa::Variable data(file, convention.data, "MRNE");
  if (!is_head && data.size('R') > sim::kMaxCapsules)
    data.fail(
        fmt::format("it has {} receivers, and the limit is {}", data.size('R'), sim::kMaxCapsules));
  if (is_head && data.size('R') != sim::kEars)
    data.fail(fmt::format("a head has 2 receivers, its ears, and not {}", data.size('R')));
  const Sizes sizes{data.size('M'), data.size('E'), static_cast<int>(data.size('R'))};
  if (sizes.measurements * sizes.emitters > sim::kMaxHrtfSources)
    data.fail(fmt::format("it has more than {} measurements, the limit", sim::kMaxHrtfSources));

  sim::MeasuredHrtf head;
  head.ears = sizes.ears;
  head.is_head = is_head;
  head.sources = sources_in_own_axes(file, sizes);
  if (convention.data == kTf) {
    read_transfer_functions(file, data, sizes, head);
  } else if (head.sample_rate = sample_rate_of(file); convention.data == kSos) {
    read_sections(data, sizes, head);
  } else {
    head.taps = static_cast<int>(data.size('N'));
    head.samples = sizes.rows_of(data);
  }
  head.delays = delays_of(file, sizes, head.sample_rate);
  if (std::ranges::all_of(head.samples, [](float sample) { return sample == 0; }))
    data.fail("it is silent");
  if (is_head && right_ear_is_first(file, sizes, head)) swap_ears(head);
  return head;
}

}  // namespace

std::filesystem::path kemar_path() { return installed(ECHOFIELD_KEMAR); }

sim::MeasuredHrtf read_sofa(const std::filesystem::path& path) { return read_body(path, true); }

sim::MeasuredHrtf read_sofa_array(const std::filesystem::path& path) {
  return read_body(path, false);
}

}  // namespace echofield::io
