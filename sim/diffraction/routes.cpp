#include "sim/diffraction/routes.hpp"

#include <algorithm>
#include <queue>

namespace echofield::sim {
namespace {

constexpr float kStopSpacingM = 0.4F;
constexpr float kMostStops = 768;
constexpr std::size_t kMostRoutes = 256;

/// Whether sound from this point can be hidden by the wedge from anywhere.
bool casts_shadow(const Wedge& wedge, Vec3f point) {
  constexpr float kRounding = 0.02F;
  const float cosine = dot(point - wedge.start, wedge.out) / wedge.distance_m(point);
  const float face_cosine = std::cos(wedge.half_air);
  // In the plane of a sheet, there is no telling which side of it a point is on.
  return cosine < kRounding - face_cosine && cosine > max(face_cosine - kRounding, -0.99999F);
}

}  // namespace

WedgeGraph::WedgeGraph(std::vector<Wedge> wedges, BvhView bvh)
    : wedges_(std::move(wedges)), bvh_(bvh) {
  float total_m = 0;
  for (const Wedge& wedge : wedges_) total_m += wedge.length_m;
  const float spacing_m = max(kStopSpacingM, total_m / kMostStops);
  for (int number = 0; number < std::ssize(wedges_); ++number) {
    const Wedge& wedge = wedges_[number];
    const int gaps = static_cast<int>(wedge.length_m / spacing_m) + 1;
    for (int i = 0; i <= gaps; ++i) {
      const float along_m = wedge.length_m * static_cast<float>(i) / static_cast<float>(gaps);
      stops_.push_back({number, along_m, wedge.beside(along_m)});
    }
  }
  for (int i = 0; i < std::ssize(stops_); ++i) {
    const Wedge& first = wedges_[stops_[i].wedge];
    for (int j = 0; stops_[j].wedge < stops_[i].wedge; ++j) {
      const Wedge& second = wedges_[stops_[j].wedge];
      if (!casts_shadow(first, second.at(stops_[j].along_m)) ||
          !casts_shadow(second, first.at(stops_[i].along_m)) ||
          bvh_.blocked(stops_[i].point, stops_[j].point))
        continue;
      stops_[i].neighbours.push_back(j);
      stops_[j].neighbours.push_back(i);
    }
  }
}

std::vector<Route> WedgeGraph::routes_from(Vec3f source) const {
  // Dijkstra (1959).
  using Entry = std::pair<float, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> front;
  std::vector<float> lengths_m(stops_.size(), kFar);
  std::vector<Route> to_stop(stops_.size());
  for (int i = 0; i < std::ssize(stops_); ++i) {
    if (casts_shadow(wedges_[stops_[i].wedge], source) && !bvh_.blocked(source, stops_[i].point))
      front.emplace(lengths_m[i] = norm(stops_[i].point - source), i);
  }
  std::vector<Route> routes;
  while (!front.empty() && routes.size() < kMostRoutes) {
    const auto [length_m, index] = front.top();
    front.pop();
    if (length_m > lengths_m[index]) continue;
    const Stop& stop = stops_[index];
    Route& route = to_stop[index];
    const int last = route.count++;
    route.wedges[last] = static_cast<std::uint8_t>(stop.wedge);
    route.along_m[last] = stop.along_m;
    const auto same = [&](const Route& other) {
      return other.count == route.count && std::ranges::equal(other.wedges, route.wedges);
    };
    if (std::ranges::none_of(routes, same)) routes.push_back(route);
    if (route.count == kMaxBends) continue;

    const Vec3f before =
        last == 0 ? source : wedges_[route.wedges[last - 1]].at(route.along_m[last - 1]);
    for (const int next : stop.neighbours) {
      const float through_m = length_m + norm(stops_[next].point - stop.point);
      const Vec3f after = wedges_[stops_[next].wedge].at(stops_[next].along_m);
      if (through_m >= lengths_m[next] || wedges_[stop.wedge].bend_sine(before, after) < -0.1F)
        continue;
      to_stop[next] = route;
      front.emplace(lengths_m[next] = through_m, next);
    }
  }
  std::ranges::stable_sort(routes, {}, &Route::count);
  return routes;
}

}  // namespace echofield::sim
