#include "io/pictures/page.hpp"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <cairo.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <stdexcept>

#include "io/pictures/signature.hpp"
#include "io/staging/installed.hpp"
#include "sim/core/portable.hpp"

#ifdef ECHOFIELD_OWN_FONTS
#include <fontconfig/fontconfig.h>
#endif

namespace echofield::io {
namespace {

/// 216 dots an inch.
constexpr double kPixelsPerPoint = 3;

using Format = PictureFormat;

void choose_fonts() {
#ifdef ECHOFIELD_OWN_FONTS
  [[maybe_unused]] static const bool chosen = [] {
    FcConfig* config = FcConfigCreate();
    for (const auto& font : std::filesystem::directory_iterator(installed("fonts")))
      FcConfigAppFontAddFile(config, reinterpret_cast<const FcChar8*>(font.path().c_str()));
    return FcConfigSetCurrent(config);
  }();
#endif
}

cairo_status_t append_to(void* bytes, const unsigned char* more, unsigned count) {
  static_cast<std::string*>(bytes)->append(more, more + count);
  return CAIRO_STATUS_SUCCESS;
}

cairo_surface_t* make_surface(Format format, std::string& bytes, double width, double height) {
  if (format == Format::pdf)
    return cairo_pdf_surface_create_for_stream(append_to, &bytes, width, height);
  if (format == Format::svg)
    return cairo_svg_surface_create_for_stream(append_to, &bytes, width, height);
  return cairo_image_surface_create(CAIRO_FORMAT_RGB24,
                                    static_cast<int>(std::ceil(width * kPixelsPerPoint)),
                                    static_cast<int>(std::ceil(height * kPixelsPerPoint)));
}

void set_colour(cairo_t* cairo, Colour c) { cairo_set_source_rgb(cairo, c.red, c.green, c.blue); }

void stroke(cairo_t* cairo, double width, Colour colour) {
  set_colour(cairo, colour);
  cairo_set_line_width(cairo, width);
  cairo_stroke(cairo);
}

void fill_and_outline(cairo_t* cairo, Colour colour, double outline) {
  set_colour(cairo, colour);
  cairo_fill_preserve(cairo);
  stroke(cairo, outline, kInk);
}

}  // namespace

/// Cairo's errors stick to its objects, and `save` checks them.
struct Page::State {
  State(const std::filesystem::path& destination, double width, double height)
      : path(destination),
        format(picture_format(destination)),
        surface(make_surface(format, bytes, width, height), cairo_surface_destroy),
        cairo(cairo_create(surface.get()), cairo_destroy) {}

  std::filesystem::path path;
  Format format;
  std::string bytes;
  std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)> surface;
  std::unique_ptr<cairo_t, decltype(&cairo_destroy)> cairo;
};

void check_picture_name(const std::filesystem::path& path) { picture_format(path); }

Replaces earlier_picture() { return {"a picture as echofield drew it", is_signed_picture}; }

Page::Page(const std::filesystem::path& path, double width, double height)
    : state_(std::make_unique<State>(path, width, height)) {
  choose_fonts();
  cairo_t* cairo = state_->cairo.get();
  if (state_->format == Format::png) cairo_scale(cairo, kPixelsPerPoint, kPixelsPerPoint);
  set_colour(cairo, kWhite);
  cairo_paint(cairo);
  cairo_set_line_cap(cairo, CAIRO_LINE_CAP_SQUARE);
  cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
  // A desktop's settings for its screen would leave coloured fringes in print.
  const std::unique_ptr<cairo_font_options_t, decltype(&cairo_font_options_destroy)> options(
      cairo_font_options_create(), cairo_font_options_destroy);
  cairo_font_options_set_antialias(options.get(), CAIRO_ANTIALIAS_GRAY);
  cairo_font_options_set_hint_metrics(options.get(), CAIRO_HINT_METRICS_OFF);
  cairo_set_font_options(cairo, options.get());
}

Page::~Page() = default;

void Page::fill(Box box, Colour colour) {
  cairo_t* cairo = state_->cairo.get();
  // Neighbours overlap against rounding, and more where a viewer will blend their edges.
  const double overlap = state_->format == Format::png ? 0.02 : 0.2;
  cairo_set_antialias(cairo, CAIRO_ANTIALIAS_NONE);
  cairo_rectangle(cairo, box.left - overlap, box.top - overlap, box.width + 2 * overlap,
                  box.height + 2 * overlap);
  set_colour(cairo, colour);
  cairo_fill(cairo);
  cairo_set_antialias(cairo, CAIRO_ANTIALIAS_DEFAULT);
}

void Page::frame(Box box, double width) {
  cairo_rectangle(state_->cairo.get(), box.left, box.top, box.width, box.height);
  stroke(state_->cairo.get(), width, kInk);
}

void Page::line(std::span<const Spot> spots, double width, Colour colour) {
  for (const Spot& spot : spots) cairo_line_to(state_->cairo.get(), spot.x, spot.y);
  stroke(state_->cairo.get(), width, colour);
}

void Page::line(Spot from, Spot to, double width, Colour colour) {
  line(std::array{from, to}, width, colour);
}

void Page::polygon(std::span<const Spot> corners, Colour colour) {
  for (const Spot& corner : corners) cairo_line_to(state_->cairo.get(), corner.x, corner.y);
  cairo_close_path(state_->cairo.get());
  fill_and_outline(state_->cairo.get(), colour, 0.6);
}

void Page::disc(Spot centre, double radius, Colour colour, double outline) {
  cairo_arc(state_->cairo.get(), centre.x, centre.y, radius, 0, 2 * kPi);
  fill_and_outline(state_->cairo.get(), colour, outline);
}

double Page::text_width(const std::string& words, const TextStyle& style) {
  cairo_t* cairo = state_->cairo.get();
  cairo_select_font_face(cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                         style.bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(cairo, style.size);
  cairo_text_extents_t extents;
  cairo_text_extents(cairo, words.c_str(), &extents);
  return extents.x_advance;
}

void Page::text(Spot spot, const std::string& words, const TextStyle& style) {
  constexpr double kCapitalHeight = 0.73;
  cairo_t* cairo = state_->cairo.get();
  const double width = text_width(words, style);
  cairo_save(cairo);
  cairo_translate(cairo, spot.x, spot.y);
  if (style.upwards) cairo_rotate(cairo, -kPi / 2);
  cairo_move_to(cairo, -style.anchor * width, kCapitalHeight * style.size / 2);
  set_colour(cairo, kInk);
  cairo_show_text(cairo, words.c_str());
  cairo_new_path(cairo);
  cairo_restore(cairo);
}

void Page::save() {
  const auto check = [&](cairo_status_t status) {
    if (status == CAIRO_STATUS_SUCCESS) return;
    throw std::runtime_error(fmt::format("{}: cannot draw it: {}", state_->path.string(),
                                         cairo_status_to_string(status)));
  };
  cairo_surface_t* surface = state_->surface.get();
  check(cairo_status(state_->cairo.get()));
  if (state_->format == Format::png) {
    check(cairo_surface_write_to_png_stream(surface, append_to, &state_->bytes));
  }
  cairo_surface_finish(surface);
  check(cairo_surface_status(surface));
  write_whole(state_->path, signed_picture(std::move(state_->bytes), state_->format),
              earlier_picture());
}

}  // namespace echofield::io
