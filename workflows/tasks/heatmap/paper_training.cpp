#include "workflows/tasks/heatmap/paper_training.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "io/model/paper_file.hpp"
#include "learn/paper/spectrogram.hpp"
#include "sim/core/error.hpp"
#include "workflows/tasks/heatmap/microphone.hpp"
#include "workflows/tasks/training/team.hpp"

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

/// Its reference is at any of the source's receivers.
paper::TrainingExample example_of(const CorpusSource& source, paper::Inputs inputs,
                                  learn::Directional directional, Random random) {
  const io::Dataset& dataset = *source.dataset;
  const sim::Scene scene = dataset.scene(source.scene);
  const std::int64_t receiver = random.below(std::ssize(scene.receivers));
  paper::Sample sample{{scene.mesh, learn::plan_height_m(scene.receivers)},
                       scene.sources[source.number],
                       scene.receivers[receiver],
                       {},
                       draw_beam(directional, random.stream('b'))};
  if (inputs != paper::Inputs::no_rir) {
    sample.spectrogram =
        paper::mel_spectrogram(Microphone(dataset).signal(rows_of(source).first + receiver),
                               dataset.settings().response.sample_rate);
  }
  std::vector<learn::Figures> labels = paper::labels(
      sample.plan, scene.receivers, Microphone(dataset, sample.beam).figures(rows_of(source)));
  return {std::move(sample), std::move(labels)};
}

/// Every pair of a source and a receiver is as likely as any other.
paper::PaperTask::Draw drawing_from(std::span<const CorpusSource> sources, paper::Inputs inputs,
                                    learn::Directional directional) {
  std::vector<std::int64_t> ends;
  for (const CorpusSource& source : sources) {
    ends.push_back((ends.empty() ? 0 : ends.back()) + rows_of(source).count);
  }
  return [sources, inputs, directional, ends = std::move(ends)](Random random) {
    const auto end = std::ranges::upper_bound(ends, random.below(ends.back()));
    return example_of(sources[end - ends.begin()], inputs, directional, random);
  };
}

/// The training loss without dropout or augmentation, and with the same references each time.
learn::Moments validate(paper::ResNet& net, learn::Backend& backend,
                        std::span<const CorpusSource> sources, learn::Directional directional,
                        const Ranks& ranks) {
  learn::Moments losses;
  for (std::size_t i = ranks.rank(); i < sources.size(); i += ranks.size()) {
    const paper::TrainingExample example =
        example_of(sources[i], net.inputs(), directional, Random(0).stream(i));
    const std::vector<float> output = paper::infer(net, backend, example.sample);
    for (std::size_t at = 0; at < output.size(); ++at) {
      const float label = example.labels[at / learn::kMapChannels][at % learn::kMapChannels];
      if (!std::isnan(label)) losses.add(std::abs(output[at] - label));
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
  paper::PaperTask task(net, training.batch, random.stream(0),
                        drawing_from(corpus.training, options.inputs, training.directional),
                        [&](const auto& work) {
                          std::array<std::int64_t, 1> total{ranks.together(work)};
                          ranks.allreduce(total);
                          return total[0];
                        });
  const auto allreduce = learn::make_allreduce(team_of(ranks));
  net.regime.sum_over_ranks = [&](DeviceArray<float>& values, std::size_t count) {
    allreduce->start(values, 0, count);
    allreduce->finish();
  };

  const auto score = [&] {
    return validate(net, *backend, corpus.validation, training.directional, ranks);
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
