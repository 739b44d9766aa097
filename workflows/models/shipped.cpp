#include "workflows/models/shipped.hpp"

#include <filesystem>

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ECHOFIELD_EMBED(symbol, file)                                                          \
  asm(".pushsection .rodata\n" #symbol ": .incbin \"" ECHOFIELD_MODELS "/" file "\"\n" #symbol \
      "_end:\n.popsection");                                                                   \
  extern "C" __attribute__((visibility("hidden"))) const char symbol[], symbol##_end[]
// NOLINTEND(bugprone-macro-parentheses)

ECHOFIELD_EMBED(echofield_heatmaps, "heatmap.h5");
ECHOFIELD_EMBED(echofield_localizer, "localizer.h5");
ECHOFIELD_EMBED(echofield_paper_localizers, "vast.h5");

namespace echofield::workflows {

bool names_shipped(const std::string& typed, const char* name) {
  return typed == name && !std::filesystem::is_regular_file(typed);
}

std::span<const char> shipped_heatmaps() { return {echofield_heatmaps, echofield_heatmaps_end}; }
std::span<const char> shipped_localizer() { return {echofield_localizer, echofield_localizer_end}; }
std::span<const char> shipped_paper_localizers() {
  return {echofield_paper_localizers, echofield_paper_localizers_end};
}

}  // namespace echofield::workflows
