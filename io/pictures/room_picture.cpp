#include "io/pictures/room_picture.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/pictures/axes.hpp"
#include "learn/heatmap/floor_map.hpp"

namespace echofield::io {
namespace {

constexpr Colour kOwnAir{0.72, 0.85, 0.95}, kOtherAir = grey(0.88), kLeak{0.9, 0.15, 0.15};
constexpr double kLongestSide = 300, kMargin = 44, kTop = 52, kCell = 1.5;

/// The room's axes that run across the page, up it, and out of it.
struct View {
  int across, up, out;

  Vec3d on_page(Vec3d point) const { return {point[across], point[up], point[out]}; }
  Vec3d in_room(Vec3d seen) const {
    const auto along = [&](int axis) { return seen[axis == across ? 0 : axis == up ? 1 : 2]; };
    return {along(0), along(1), along(2)};
  }
};

void shade_air(Page& page, const Axes& axes, View view, const SpaceAt& space_at, Vec3d through) {
  const std::optional<int> own = space_at(through);
  for (int row = 0; row < axes.box.height / kCell; ++row) {
    for (int column = 0; column < axes.box.width / kCell; ++column) {
      const double x = axes.x.low + axes.x.length() * (column + 0.5) * kCell / axes.box.width;
      const double y = axes.y.high - axes.y.length() * (row + 0.5) * kCell / axes.box.height;
      if (const auto space = space_at(view.in_room({x, y, through[view.out]}))) {
        page.fill({axes.box.left + column * kCell, axes.box.top + row * kCell, kCell, kCell},
                  space == own ? kOwnAir : kOtherAir);
      }
    }
  }
}

void draw_cut(Page& page, const Axes& axes, View view, const sim::Scene& scene,
              const sim::Survey& survey, Vec3d through) {
  sim::Mesh mesh = scene.mesh;
  for (Vec3d& vertex : mesh.vertices) vertex = view.on_page(vertex);
  for (const auto& [from, to] : learn::slice(mesh, through[view.out]))
    page.line(axes.at(from.x, from.y), axes.at(to.x, to.y), 0.7);
  for (const auto& [position, area_m2, in_largest] : survey.leaks) {
    if (!in_largest && std::abs(position[view.out] - through[view.out]) > 1) continue;
    const double radius = std::sqrt(area_m2 / kPi) * axes.box.width / axes.x.length();
    page.disc(axes.at(position[view.across], position[view.up]), std::clamp(radius, 1.5, 7.0),
              kLeak, 0.3);
  }
  for (const Vec3d& point : scene.receivers)
    page.disc(axes.at(point[view.across], point[view.up]), 1.5, kInk);
  for (const Vec3d& point :
       scene.sources.empty() && scene.receivers.empty() ? std::vector{through} : scene.sources)
    page.disc(axes.at(point[view.across], point[view.up]), 2.6, kWhite);
  axes.draw(page, fmt::format("{} (m)", "xyz"[view.across]), fmt::format("{} (m)", "xyz"[view.up]));
  page.text({axes.box.centre().x, axes.box.top - 7},
            fmt::format("{} at {} = {:.2f} m", view.out == 2 ? "plan" : "section", "xyz"[view.out],
                        through[view.out]));
}

}  // namespace

void draw_room(const std::filesystem::path& path, const std::string& title, const sim::Scene& scene,
               const sim::Survey& survey, const SpaceAt& space_at) {
  const Bounds box = scene.mesh.bounds();
  const Vec3d through = !scene.sources.empty()  ? scene.sources.front()
                        : survey.spaces.empty() ? box.centre()
                                                : survey.spaces.front().spot;
  const double longest_m = std::max({box.size().x, box.size().y, box.size().z});
  const auto axes_of = [&](View view, double left, double top) {
    const auto span = [&](int axis) {
      return Interval{box.low[axis] - 0.04 * longest_m, box.high[axis] + 0.04 * longest_m};
    };
    const Interval x = span(view.across), y = span(view.up);
    return Axes{
        {left, top, x.length() / longest_m * kLongestSide, y.length() / longest_m * kLongestSide},
        x,
        y};
  };
  constexpr std::array<View, 3> kViews{{{0, 1, 2}, {0, 2, 1}, {1, 2, 0}}};
  const Axes plan = axes_of(kViews[0], kMargin, kTop);
  const Axes first = axes_of(kViews[1], plan.box.right() + kMargin + 10, kTop);
  const Axes second = axes_of(kViews[2], first.box.left, first.box.bottom() + kMargin + 6);

  Page page(path, std::max({first.box.right(), second.box.right(), 460.0}) + 14,
            std::max(plan.box.bottom(), second.box.bottom()) + 32);
  page.text({10, 12}, title, {.size = 9.5, .anchor = 0, .bold = true});
  double x = 15;
  for (const auto& [colour, words] : {std::pair{kWhite, "source"}, std::pair{kOwnAir, "its air"},
                                      std::pair{kOtherAir, "air shut off from it"},
                                      std::pair{kLeak, "leak"}, std::pair{kInk, "receiver"}}) {
    if (words == std::string_view("receiver") && scene.receivers.empty()) continue;
    page.disc({x, 27}, 3, colour, 0.3);
    page.text({x + 8, 27}, words, {.anchor = 0});
    x += page.text_width(words) + 26;
  }
  const std::array all{plan, first, second};
  for (std::size_t i = 0; i < all.size(); ++i) {
    shade_air(page, all[i], kViews[i], space_at, through);
    draw_cut(page, all[i], kViews[i], scene, survey, through);
  }
  page.save();
}

}  // namespace echofield::io
