#include "sim/core/random.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rooms.hpp"
#include "tests/support/simulate.hpp"

using namespace echofield;
using namespace echofield::sim;
using namespace echofield::test;

namespace {

using Arrival = std::pair<double, double>;  // metres, energy

/// Allen and Berkley's sum, for a box whose floor, ceiling and walls reflect these shares.
std::vector<Arrival> lattice(Vec3d size, Vec3d source, Vec3d receiver, int order,
                             std::array<double, 3> reflects) {
  struct Image {
    double offset_m, gain;
    int reflections;
  };
  std::array<std::vector<Image>, 3> axes;
  for (int axis = 0; axis < 3; ++axis) {
    for (int n = -order; n <= order; ++n) {
      for (const int q : {0, 1}) {
        const int low = std::abs(n - q), high = std::abs(n);
        const double gain = axis == 2 ? std::pow(reflects[0], low) * std::pow(reflects[1], high)
                                      : std::pow(reflects[2], low + high);
        axes[axis].push_back(
            {(1 - 2 * q) * source[axis] + 2 * n * size[axis] - receiver[axis], gain, low + high});
      }
    }
  }
  std::vector<Arrival> arrivals;
  for (const Image& x : axes[0]) {
    for (const Image& y : axes[1]) {
      for (const Image& z : axes[2]) {
        if (x.reflections + y.reflections + z.reflections > order) continue;
        const double length_m = std::hypot(x.offset_m, y.offset_m, z.offset_m);
        arrivals.emplace_back(length_m, x.gain * y.gain * z.gain / (length_m * length_m));
      }
    }
  }
  return arrivals;
}

std::vector<Arrival> arrivals_of(const Traced& traced, std::size_t row) {
  std::vector<Arrival> arrivals;
  for (const StoredPath& path : paths_of(traced, row)) {
    arrivals.emplace_back(path.delay_ms * kSpeedOfSound / 1000, path.levels.energy()[2]);
  }
  return arrivals;
}

void check_same(std::vector<Arrival> found, const std::vector<Arrival>& expected) {
  REQUIRE(found.size() == expected.size());
  for (const Arrival& arrival : expected) {
    const auto match = std::ranges::find_if(found, [&](const Arrival& other) {
      return std::abs(other.first - arrival.first) < 2e-4 &&
             std::abs(other.second / arrival.second - 1) < 1e-3;
    });
    REQUIRE(match != found.end());
    found.erase(match);
  }
}

Scene box_with_three_materials(Vec3d size, Vec3d source, Vec3d receiver) {
  return {shoebox_mesh(size),
          {uniform_material(0.3, 0), uniform_material(0.5, 0), uniform_material(0.1, 0.2)},
          {source},
          {receiver}};
}
constexpr std::array kThreeReflect{0.7, 0.5, 0.9 * 0.8};

}  // namespace

TEST_CASE("a box gives the lattice, as a shoebox and as any mesh") {
  Random random(5);
  for (int trial = 0; trial < 6; ++trial) {
    const Vec3d size{random.uniform(2, 9), random.uniform(2, 9), random.uniform(2, 4)};
    const auto inside = [&] {
      return Vec3d{size.x * random.uniform(), size.y * random.uniform(), size.z * random.uniform()};
    };
    Scene scene = box_with_three_materials(size, inside(), inside());
    const auto expected = [&](int order) {
      return lattice(size, scene.sources[0], scene.receivers[0], order, kThreeReflect);
    };
    check_same(arrivals_of(trace(scene, with_few_rays(trial + 2)), 0), expected(trial + 2));
    // Turned, it is no longer recognised as a box.
    scene.mesh = flipped(scene.mesh, trial + 1);
    check_same(arrivals_of(trace(turned(scene), with_few_rays()), 0), expected(3));
  }
}

TEST_CASE("paths through edges and corners count once") {
  // On the diagonals of a cube, reflection points fall on the triangles' shared edges and the
  // room's.
  const Vec3d size{4, 4, 4};
  const auto [source, receiver] =
      GENERATE(std::pair(Vec3d{1, 1, 1}, Vec3d{3, 3, 3}), std::pair(Vec3d{1, 1, 2}, Vec3d{2, 2, 2}),
               std::pair(Vec3d{2, 2, 1}, Vec3d{2, 2, 3}));
  Scene scene = box_with_three_materials(size, source, receiver);
  const std::vector<Arrival> expected = lattice(size, source, receiver, 3, kThreeReflect);
  check_same(arrivals_of(trace(turned(scene), with_few_rays()), 0), expected);
  // With a second name for one triangle's material, it is an upright mesh and not a shoebox.
  scene.materials.push_back(scene.materials[0]);
  scene.mesh.triangles[0].surface = 3;
  check_same(arrivals_of(trace(scene, with_few_rays()), 0), expected);
}

TEST_CASE("points that all but touch a wall have every path") {
  const Vec3d size{5, 4, 3}, source{1e-6, 1.3, 1.1}, receiver{3.1, 4 - 1e-6, 1e-6};
  const Scene scene = box_with_three_materials(size, source, receiver);
  check_same(arrivals_of(trace(turned(scene), with_few_rays(2)), 0),
             lattice(size, source, receiver, 2, kThreeReflect));
}

TEST_CASE("paths are reciprocal, and none is louder than direct sound") {
  Random random(6);
  for (int trial = 0; trial < 5; ++trial) {
    const Vec3d a{random.uniform(0.2, 5.8), random.uniform(0.2, 2.3), random.uniform(0.2, 2.8)};
    const Vec3d b{random.uniform(0.2, 2.3), random.uniform(0.2, 5.8), random.uniform(0.2, 2.8)};
    const Mesh mesh = l_shaped_mesh(6, 2.5, 3);
    const auto forth = arrivals_of(
        trace(scene_of(mesh, uniform_material(0.01, 0), {a}, {b}), geometrical(with_few_rays())),
        0);
    check_same(forth, arrivals_of(trace(scene_of(mesh, uniform_material(0.01, 0), {b}, {a}),
                                        geometrical(with_few_rays())),
                                  0));
    REQUIRE(forth.size() > 3);
    for (const Arrival& arrival : forth) CHECK(arrival.second <= 1.001 / dot(a - b, a - b));
  }
}

TEST_CASE("order ten in a room that is not convex extends order three") {
  const Scene scene = scene_of(l_shaped_mesh(6, 2.5, 3), uniform_material(0.2, 0), {{5, 1.1, 1.2}},
                               {{1.3, 5, 1.7}});
  const Traced high = trace(scene, with_few_rays(10));
  const auto low_order = std::ranges::count_if(
      paths_of(high, 0), [](const StoredPath& path) { return path.reflections <= 3; });
  CHECK(low_order == std::ssize(paths_of(trace(scene, with_few_rays(3)), 0)));
  CHECK(std::ranges::max(paths_of(high, 0), {}, &StoredPath::reflections).reflections == 10);
}
