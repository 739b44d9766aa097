/// Datasets and models record kSolverVersion, so it must change whenever the solver's output does.

#include <fmt/format.h>

#include <map>

#include "sim/core/random.hpp"
#include "sim/generate/apartment.hpp"
#include "sim/generate/boxes.hpp"
#include "sim/source/directivity.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/heads.hpp"
#include "tests/support/rooms.hpp"
#include "tests/support/simulate.hpp"

using namespace echofield;
using namespace echofield::sim;
using namespace echofield::test;

namespace {

/// By the solver's version, and the lanes of a build that fuses multiplications and additions. When
/// the test fails, raise kSolverVersion and add its rows. A released version's rows never change.
const std::map<std::pair<int, int>, std::string> kDigests{
    {{7, 1}, "aafb0bec067d1fa2"},
    {{7, 8}, "42f84a013f60429e"},
    {{7, 16}, "919ddca6584fcecb"},
};

class Digest {
 public:
  void add_outputs(const Scene& scene, const Settings& settings, int sources_at_once = 1) {
    const Unit unit{std::make_shared<const Scene>(scene),
                    0,
                    0,
                    0,
                    min(static_cast<int>(scene.receivers.size()), 40),
                    sources_at_once};
    const Traced traced = Tracer(settings, Directions::kept).trace({&unit, 1});
    add(std::span(traced.echograms.bytes));
    add(std::span(traced.parameters));
    for (const Response& response :
         {Response{.ambisonic_order = 1},
          Response{.sample_rate = 16000, .capsules = {{{0, 0.1F, 0}}}}, ears_}) {
      const std::vector<float> samples = render(traced.echograms, 0, response);
      add(std::span(samples));
    }
  }
  std::string text() const { return fmt::format("{:016x}", state_.key()); }

 private:
  template <class T>
  void add(std::span<const T> values) {
    for (const std::byte byte : std::as_bytes(values))
      state_ = state_.stream(std::to_integer<std::uint64_t>(byte));
  }

  Random state_{0};
  Response ears_ = binaural_response(two_point_head(0.3, 45));
};

}  // namespace

TEST_CASE("the solver's output is that of its version") {
  Digest digest;
  Scene box = scene_of(shoebox_mesh({6, 5, 3}), uniform_material(0.3, 0.2),
                       {{1, 1, 1}, {2, 4, 2}, {5, 1, 2}, {3, 3, 1}}, {{6, 3, 1.5}});
  box.materials[0].absorption = {0.1, 0.2, 0.3, 0.5, 0.6, 0.7, 0.8, 0.8};
  digest.add_outputs(box, {});
  digest.add_outputs(box, {}, 4);
  Settings few_rays, talking;
  few_rays.solver.rays = 2000;
  talking.directivity = std::make_shared<const Directivity>(talker());
  digest.add_outputs(generate_apartment({}, 1, 0), few_rays);

  Scene parted = box;
  parted.mesh.surfaces.emplace_back("partition");
  parted.materials.push_back(uniform_material(0.4, 0.3));
  parted.materials.back().transmission.fill(0.01);
  parted.mesh.add_quad({{{2.5, 0, 0}, {2.5, 4, 0}, {2.5, 4, 3}, {2.5, 0, 3}}}, 3);
  digest.add_outputs(parted, talking);

  REQUIRE(kDigests.contains({kSolverVersion, 16}));
#ifdef __FP_FAST_FMAF
  const auto known = kDigests.find({kSolverVersion, kLanes});
  if (known != kDigests.end()) CHECK(digest.text() == known->second);
#endif
}
