#include "workflows/heatmap/shipped.hpp"

#include <filesystem>

#include "io/model/model_file.hpp"

asm(".pushsection .rodata\n"
    "echofield_heatmap_model: .incbin \"" ECHOFIELD_HEATMAP_MODEL
    "\"\n"
    "echofield_heatmap_model_end:\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const char echofield_heatmap_model[],
    echofield_heatmap_model_end[];

namespace echofield::workflows {

learn::HeatmapModel load_model(const std::string& name) {
  if (name != kShippedModel || std::filesystem::is_regular_file(name)) return io::read_model(name);
  return io::read_model({echofield_heatmap_model, echofield_heatmap_model_end},
                        "the shipped model");
}

}  // namespace echofield::workflows
