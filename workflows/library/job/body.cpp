#include "workflows/library/job/body.hpp"

#include <algorithm>
#include <list>

#include "io/hdf5/hdf5.hpp"
#include "io/sofa/directivity.hpp"
#include "io/sofa/sofa.hpp"
#include "sim/head/rigid_sphere.hpp"
#include "workflows/library/job/faults.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

/// A file as it is now.
struct FileState {
  fs::path path;
  fs::file_time_type written;
  std::uintmax_t bytes = 0;

  FileState() = default;
  explicit FileState(const fs::path& given) : path(absolute(given)) {
    std::error_code ignored;
    written = last_write_time(path, ignored);
    bytes = file_size(path, ignored);
  }
  bool operator==(const FileState&) const = default;
};

/// Each place that calls this keeps its own last results.
template <class Key, class Make>
auto remembered(const Key& key, const Make& make) {
  constexpr std::size_t kMostKept = 4;
  using Made = std::shared_ptr<const std::invoke_result_t<Make>>;
  static std::list<std::pair<Key, Made>> kept;  // the last used first
  const auto lock = io::hdf5::lock();
  const auto found = std::ranges::find(kept, key, &std::pair<Key, Made>::first);
  if (found != kept.end()) {
    kept.splice(kept.begin(), kept, found);
  } else {
    kept.emplace_front(key, std::make_shared<typename Made::element_type>(make()));
    if (kept.size() > kMostKept) kept.pop_back();
  }
  return kept.front().second;
}

}  // namespace

sim::Response response_of(const io::JobFile& job) {
  sim::Response response = job.settings.response;
  if (!response.needs_hrtf()) return response;
  const int rate = response.sample_rate;
  if (!response.capsules.empty()) {
    response.hrtf = remembered(std::tuple(response.capsules, rate, response.speed_m_s), [&] {
      return sim::rigid_sphere(response.capsules, rate, response.speed_m_s);
    });
    return response;
  }
  const bool is_head = response.binaural;
  const fs::path path =
      job.hrtf ? existing(*job.hrtf, job, is_head ? "response.hrtf" : "response.capsules")
               : io::kemar_path();
  response.hrtf = remembered(std::tuple(FileState(path), rate, is_head), [&] {
    return sim::prepare_hrtf(is_head ? io::read_sofa(path) : io::read_sofa_array(path), rate);
  });
  if (!is_head) response.body_channels = response.hrtf->ears;
  return response;
}

std::shared_ptr<const sim::Directivity> directivity_of(const io::JobFile& job) {
  if (!job.directivity_file) return job.settings.directivity;
  const fs::path& path = existing(*job.directivity_file, job, "source.directivity");
  return remembered(FileState(path), [&] { return sim::interpolate(io::read_directivity(path)); });
}

double radius_m(const sim::Response& response) {
  constexpr double kHeadM = 0.1;
  double radius_m = response.needs_hrtf() && response.capsules.empty() ? kHeadM : 0;
  for (const sim::Capsule& capsule : response.capsules)
    radius_m = max<double>(radius_m, norm(capsule.position_m));
  return radius_m;
}

}  // namespace echofield::workflows
