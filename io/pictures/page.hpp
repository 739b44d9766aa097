#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "io/pictures/colour.hpp"
#include "io/staging/staged_file.hpp"

namespace echofield::io {

/// In typographic points from the page's top left corner.
struct Spot {
  double x = 0, y = 0;
};

struct Box {
  double left = 0, top = 0, width = 0, height = 0;

  double right() const { return left + width; }
  double bottom() const { return top + height; }
  Spot centre() const { return {left + width / 2, top + height / 2}; }
};

struct TextStyle {
  double size = 8;
  double anchor = 0.5;  ///< the share of the text's length that lies before the spot
  bool bold = false;
  bool upwards = false;
};

/// Throws InputError unless the name ends in .png, .pdf or .svg.
void check_picture_name(const std::filesystem::path& path);
/// What a Page may replace.
Replaces earlier_picture();

/// A white page that Cairo draws, in the format of the file's extension.
class Page {
 public:
  Page(const std::filesystem::path& path, double width, double height);
  ~Page();

  /// Boxes that share an edge leave no seam.
  void fill(Box box, Colour colour);
  void frame(Box box, double width);
  void line(std::span<const Spot> spots, double width, Colour colour = kInk);
  void line(Spot from, Spot to, double width, Colour colour = kInk);
  /// Both are outlined in ink.
  void polygon(std::span<const Spot> corners, Colour colour);
  void disc(Spot centre, double radius, Colour colour, double outline = 0.7);
  /// Its capitals are centred on the spot's level.
  void text(Spot spot, const std::string& words, const TextStyle& style = {});
  double text_width(const std::string& words, const TextStyle& style = {});

  /// Writes the file. Throws InputError if anything but an earlier picture has its name.
  void save();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace echofield::io
