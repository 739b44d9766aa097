#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/text/numbers.hpp"
#include "learn/localizer/interaural.hpp"
#include "sim/core/error.hpp"
#include "workflows/tasks/localizer/responses.hpp"
#include "workflows/tasks/localizer/training.hpp"
#include "workflows/tasks/training/batches.hpp"
#include "workflows/tasks/training/team.hpp"

namespace echofield::workflows {
namespace {

constexpr int kAnechoicComponents = 8, kRoomComponents = 100;
/// With fewer sources for each, components would fit the noise.
constexpr std::size_t kFewestForAComponent = 20;

bool is_anechoic(const sim::Scene& scene) {
  return std::ranges::all_of(scene.materials, [](const sim::Material& material) {
    return std::ranges::min(material.absorption) >= 1;
  });
}

std::pair<learn::GllimFit, learn::LagLine> fit(std::span<const SourceRow> sources, int components,
                                               std::uint64_t seed, learn::Backend& backend,
                                               BinauralReader& reader, const Ranks& ranks,
                                               std::FILE* log) {
  std::vector<learn::Coordinates> positions;
  std::vector<double> azimuths_deg;
  for (const SourceRow& source : sources) {
    positions.push_back(learn::coordinates_of(source.bearing));
    azimuths_deg.push_back(source.bearing.azimuth_deg);
  }
  const std::int64_t first = ranks.share_start(std::ssize(sources), ranks.rank());
  std::vector<float> features;  // of this rank's share
  features.reserve((sources.size() / ranks.size() + 1) * learn::kInterauralFeatures);
  Progress progress("responses prepared", std::ssize(sources), log);
  const auto describe = [](const SourceRow& /*source*/, const learn::Binaural& response) {
    return std::pair(learn::interaural_features(response), learn::tdoa_lag(response, true));
  };
  const std::vector<double> lags = ranks.allgather(ranks.together([&] {
    const std::int64_t end = ranks.share_start(std::ssize(sources), ranks.rank() + 1);
    std::vector<double> own;
    in_batches(
        sources.subspan(first, end - first), BinauralReader::kAtOnce, reader.helpers(),
        [&](std::span<const SourceRow> some) { return reader.read(some, describe); },
        [&](std::size_t /*place*/, const auto& described) {
          std::ranges::copy(described.first, std::back_inserter(features));
          own.push_back(described.second);
          progress.update(std::ssize(own) * ranks.size());
          return true;
        });
    return own;
  }));
  progress.clear();
  const auto most = static_cast<int>(
      std::clamp<std::size_t>(sources.size() / kFewestForAComponent, 1, components));
  return {learn::fit_gllim(positions, first, features, learn::kInterauralFeatures, most, seed,
                           backend, [&](std::span<double> values) { ranks.allreduce(values); }),
          learn::LagLine::fit(lags, azimuths_deg)};
}

}  // namespace

PaperFit fit_paper_localizers(const LocalizerCorpus& corpus, std::uint64_t seed, const Ranks& ranks,
                              std::FILE* log) {
  std::vector<SourceRow> anechoic, rooms;
  const auto backend = ranks.together([&] {
    const SourceRow* last = nullptr;
    bool was_anechoic = false;
    for (const SourceRow& source : corpus.sources) {
      if (!learn::is_in_papers_sector(learn::coordinates_of(source.bearing))) continue;
      if (last == nullptr || source.dataset != last->dataset || source.scene != last->scene)
        was_anechoic = is_anechoic(source.dataset->scene(source.scene));
      last = &source;
      (was_anechoic ? anechoic : rooms).push_back(source);
    }
    if (last == nullptr) {
      throw InputError(corpus.names +
                       ": no source is in front, within 45° of level and 1 to 3 m away");
    }
    return learn::default_backend();
  });

  Helpers helpers(batch_helpers(ranks));
  BinauralReader reader(helpers);
  PaperFit made{corpus.blank, ""};
  learn::PaperLocalizers methods;
  const auto add = [&](const char* name, std::span<const SourceRow> sources, int components,
                       std::optional<learn::Gllim>& model) {
    if (sources.empty()) return;
    auto [gllim, line] = fit(sources, components, seed, *backend, reader, ranks, log);
    made.report += fmt::format("GLLiM ({}): {} sources, {} components, {} iterations\n", name,
                               io::with_commas(std::ssize(sources)), gllim.model.components.size(),
                               gllim.log_likelihoods.size());
    model = std::move(gllim.model);
    methods.line = line;
  };
  // The anechoic line comes last, and so is the one that is kept.
  add("rooms", rooms, kRoomComponents, methods.rooms);
  add("anechoic", anechoic, kAnechoicComponents, methods.anechoic);
  made.report += fmt::format("TDOA: azimuth = {:.3f}° × lag {:+.3f}°\n",
                             methods.line.degrees_per_sample, methods.line.offset_deg);
  made.model.method = std::move(methods);
  return made;
}

}  // namespace echofield::workflows
