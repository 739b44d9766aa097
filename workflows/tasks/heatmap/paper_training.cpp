#include "workflows/tasks/heatmap/paper_training.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/model/paper_file.hpp"
#include "learn/paper/spectrogram.hpp"
#include "sim/core/error.hpp"
#include "workflows/tasks/heatmap/microphone.hpp"
#include "workflows/tasks/training/reading.hpp"
#include "workflows/tasks/training/team.hpp"
#include "workflows/tasks/training/waveforms.hpp"

namespace echofield::workflows {
namespace {

namespace paper = learn::paper;

io::RowRange rows_of(const CorpusSource& source) {
  return source.dataset->rows(source.scene, source.number);
}

bool has_labels(const CorpusSource& source) {
  return !std::ranges::all_of(Microphone(*source.dataset).figures(rows_of(source)),
                              learn::is_undefined);
}

class PaperExamples {
 public:
  struct Draw {
    const CorpusSource* source;
    Random random;
  };

  PaperExamples(paper::Inputs inputs, learn::Directional directional)
      : inputs_(inputs), directional_(directional) {}

  /// Renders the references, each at any of its source's receivers.
  paper::PaperTask::Finish begin(std::vector<Draw> draws) {
    std::vector<DatasetRow> rows;
    rows.reserve(draws.size());
    for (auto& [source, random] : draws) {
      rows.push_back(
          {source->dataset, rows_of(*source).first + random.below(rows_of(*source).count)});
    }
    std::vector<std::vector<float>> pressures(draws.size());
    if (inputs_ != paper::Inputs::no_rir) {
      reader_.read(rows, Helpers::none(), [&](std::size_t place, std::span<const float> samples) {
        pressures[place].assign(samples.begin(), samples.end());
      });
    }
    return [this, draws = std::move(draws), rows, pressures = std::move(pressures)](std::size_t i) {
      return finish(draws[i], rows[i].row, pressures[i]);
    };
  }

 private:
  paper::TrainingExample finish(const Draw& draw, std::int64_t row,
                                std::span<const float> pressure) const {
    const CorpusSource& source = *draw.source;
    const io::Dataset& dataset = *source.dataset;
    const sim::Scene scene = reading([&] { return dataset.scene(source.scene); });
    paper::Sample sample{{scene.mesh, learn::plan_height_m(scene.receivers)},
                         scene.sources[source.number],
                         scene.receivers[row - rows_of(source).first],
                         {},
                         draw_beam(directional_, draw.random.stream('b'))};
    if (inputs_ != paper::Inputs::no_rir)
      sample.spectrogram =
          paper::mel_spectrogram(pressure, dataset.settings().response.sample_rate);
    std::vector<learn::Figures> labels = paper::labels(
        sample.plan, scene.receivers, Microphone(dataset, sample.beam).figures(rows_of(source)));
    return {std::move(sample), std::move(labels)};
  }

  paper::Inputs inputs_;
  learn::Directional directional_;
  WaveformReader reader_{WaveformReader::Channels::first};
};

/// Every pair of a source and a receiver is as likely as any other.
paper::PaperTask::Draw drawing_from(std::span<const CorpusSource> sources,
                                    PaperExamples& examples) {
  std::vector<std::int64_t> ends;
  for (const CorpusSource& source : sources) {
    ends.push_back((ends.empty() ? 0 : ends.back()) + rows_of(source).count);
  }
  return [sources, &examples, ends = std::move(ends)](std::span<const Random> randoms) {
    std::vector<PaperExamples::Draw> draws;
    for (Random random : randoms) {
      const auto end = std::ranges::upper_bound(ends, random.below(ends.back()));
      draws.push_back({&sources[end - ends.begin()], random});
    }
    return examples.begin(std::move(draws));
  };
}

/// The training loss without dropout or augmentation, and with the same references each time.
learn::Moments validate(paper::ResNet& net, learn::Backend& backend,
                        std::span<const CorpusSource> sources, PaperExamples& examples,
                        Helpers& helpers, const Ranks& ranks) {
  learn::Moments losses;
  for (std::size_t next = ranks.rank(); next < sources.size();) {
    std::vector<PaperExamples::Draw> draws;
    for (; next < sources.size() && draws.size() < at_once(16); next += ranks.size())
      draws.push_back({&sources[next], Random(0).stream(next)});
    auto made = helpers.collect(draws.size(), examples.begin(draws));
    std::vector<paper::Sample> samples;
    samples.reserve(made.size());
    for (paper::TrainingExample& example : made) samples.push_back(std::move(example.sample));
    const std::vector<float> outputs = paper::infer(net, backend, samples, helpers);
    const float* output = outputs.data();
    for (const paper::TrainingExample& example : made) {
      for (const learn::Figures& pixel : example.labels) {
        for (const float label : pixel) {
          if (!std::isnan(label)) losses.add(std::abs(*output - label));
          ++output;
        }
      }
    }
  }
  return losses;
}

std::unique_ptr<learn::Backend> checked_backend(const Corpus& corpus, const Training& training,
                                                int ranks) {
  if (ranks > training.batch) {
    throw InputError(fmt::format(
        "--preset paper needs a sample for every rank, but there are {} ranks and --batch is {}",
        ranks, training.batch));
  }
  if (!std::ranges::any_of(corpus.training, has_labels)) {
    throw InputError(corpus.names + ": no receiver has a decay time, C50 or DRR to learn");
  }
  return backend_for(training.precision);
}

}  // namespace

TrainingSummary train_paper(const Corpus& corpus, const Training& training,
                            const PaperOptions& options, const TrainingFiles& files,
                            const Ranks& ranks, std::FILE* log) {
  const auto backend =
      ranks.together([&] { return checked_backend(corpus, training, ranks.size()); });
  const Random random(training.seed);
  paper::ResNet net(options.inputs, training.precision);
  net.initialise(random.stream(1).key());
  Helpers helpers(batch_helpers(ranks));
  PaperExamples examples(options.inputs, training.directional);
  paper::PaperTask task(
      net, training.batch, random.stream(0), drawing_from(corpus.training, examples),
      [&](const auto& work) {
        std::array<std::int64_t, 1> total{ranks.together(work)};
        ranks.allreduce(total);
        return total[0];
      },
      helpers);
  const auto allreduce = learn::make_allreduce(team_of(ranks));
  net.regime.sum_over_ranks = [&](DeviceArray<float>& values, std::size_t count) {
    allreduce->start(values, 0, count);
    allreduce->finish();
  };

  const auto score = [&] {
    return validate(net, *backend, corpus.validation, examples, helpers, ranks);
  };
  const auto keep = [&](std::int64_t steps) {
    ranks.on_root([&] {
      learn::TrainingRecord record = training.record;
      record.options += fmt::format("kept_step = {}\n", steps);
      record.rooms = corpus.seen_rooms;
      io::write_paper_model(files.checkpoint(),
                            {options.inputs, net.to_host(), record, training.directional});
    });
  };
  return run_training(
      {net.network, *backend, task, score, keep, options.validate_every, options.minutes,
       paper::training_options(training.steps, training.learning_rate), allreduce.get(),
       &net.regime.statistics.values},
      training, files, ranks, log);
}

}  // namespace echofield::workflows
