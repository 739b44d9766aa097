#include "io/plan/floor_plan.hpp"

#include <cairo.h>
#include <fmt/format.h>

#include <array>
#include <fstream>
#include <memory>

#include "io/text/faults.hpp"
#include "sim/core/error.hpp"
#include "sim/mesh/raster_plan.hpp"
#include "sim/scene/settings.hpp"

namespace echofield::io {
namespace {

using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

/// Finer pixels are merged: they would add triangles, and nothing that can be heard.
constexpr double kFinestCellM = 0.025;
/// Above half, so that a thin line that was smoothed over two pixels is still a wall.
constexpr double kDarkBelow = 0.65;

/// From the header, before any memory is spent on the pixels.
void check_size(const std::filesystem::path& path) {
  std::array<char, 24> header{};
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("it cannot be opened");
  file.read(header.data(), header.size());
  if (!file || std::string_view(header.data(), 4) != "\x89PNG")
    throw InputError("it is not a PNG file");
  for (const int at : {16, 20}) {
    std::int64_t side = 0;
    for (int i = 0; i < 4; ++i) side = 256 * side + static_cast<unsigned char>(header[at + i]);
    if (side > kMaxPlanSide)
      throw InputError(fmt::format("a side has {} pixels; the limit is {}", side, kMaxPlanSide));
  }
}

/// In eight-bit colour on white, whatever the file's depth, palette and transparency.
Surface read_png(const std::filesystem::path& path) {
  check_size(path);
  const Surface file(cairo_image_surface_create_from_png(path.c_str()), cairo_surface_destroy);
  if (cairo_surface_status(file.get()) != CAIRO_STATUS_SUCCESS)
    throw InputError("it is damaged or cut off");
  Surface white(
      cairo_image_surface_create(CAIRO_FORMAT_RGB24, cairo_image_surface_get_width(file.get()),
                                 cairo_image_surface_get_height(file.get())),
      cairo_surface_destroy);
  const std::unique_ptr<cairo_t, decltype(&cairo_destroy)> pen(cairo_create(white.get()),
                                                               cairo_destroy);
  cairo_set_source_rgb(pen.get(), 1, 1, 1);
  cairo_paint(pen.get());
  cairo_set_source_surface(pen.get(), file.get(), 0, 0);
  cairo_paint(pen.get());
  cairo_surface_flush(white.get());
  if (cairo_status(pen.get()) != CAIRO_STATUS_SUCCESS) throw std::bad_alloc();
  return white;
}

sim::RasterPlan walls_of(cairo_surface_t* picture, double metres_per_pixel) {
  const int width = cairo_image_surface_get_width(picture),
            height = cairo_image_surface_get_height(picture);
  if (const double side_m = max(width, height) * metres_per_pixel;
      side_m < 1 || side_m > sim::kMaxSceneSizeM) {
    throw InputError(fmt::format(
        "at this scale it is {:g} m long; the scale is the metres of one pixel", side_m));
  }
  const int merged = max(static_cast<int>(kFinestCellM / metres_per_pixel), 1);
  sim::RasterPlan plan{
      divide_up(height, merged), divide_up(width, merged), merged * metres_per_pixel, {}};
  plan.walls.resize(static_cast<std::size_t>(plan.rows) * plan.columns);
  const unsigned char* bytes = cairo_image_surface_get_data(picture);
  const std::ptrdiff_t stride = cairo_image_surface_get_stride(picture);
  for (int y = 0; y < height; ++y) {
    const auto* row = reinterpret_cast<const std::uint32_t*>(bytes + (height - 1 - y) * stride);
    for (int x = 0; x < width; ++x) {
      const double luma =
          (0.299 * (row[x] >> 16 & 255) + 0.587 * (row[x] >> 8 & 255) + 0.114 * (row[x] & 255)) /
          255;
      if (luma < kDarkBelow) plan.walls[y / merged * plan.columns + x / merged] = 1;
    }
  }
  return plan;
}

}  // namespace

sim::Mesh read_floor_plan(const std::filesystem::path& path, const PlanFrame& frame, Vec3d start) {
  return naming_place(path, [&] {
    return sim::raise_plan(walls_of(read_png(path).get(), frame.metres_per_pixel), start,
                           frame.ceiling_m);
  });
}

}  // namespace echofield::io
