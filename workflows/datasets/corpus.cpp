#include "workflows/datasets/corpus.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/sound/sound.hpp"
#include "io/staging/claim.hpp"
#include "io/staging/output_file.hpp"
#include "io/staging/staged_file.hpp"
#include "io/text/faults.hpp"
#include "io/text/text.hpp"
#include "sim/scene/settings.hpp"
#include "workflows/runtime/counters.hpp"
#include "workflows/runtime/progress.hpp"
#include "workflows/runtime/stop.hpp"
#include "workflows/runtime/wait.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

constexpr const char *kCorpusJob = "job.toml", *kCorpusTable = "mixtures.jsonl", *kAbout = "about";
constexpr std::array kTalkerParts{std::pair{"image", &Mixture::images},
                                  std::pair{"direct", &Mixture::direct},
                                  std::pair{"early", &Mixture::early}};

fs::path file_of(const fs::path& folder, const std::string& part, std::int64_t number) {
  return folder / part / fmt::format("{:07}.{}", number, part == kAbout ? "json" : "wav");
}

std::string talker_part(std::int64_t talker, const char* name) {
  return fmt::format("talker{}_{}", talker + 1, name);
}

/// Makes the folder this corpus's, unless it holds anything else.
void prepare_corpus(const Mixer& mixer, const fs::path& folder, std::optional<io::Claim>& claim) {
  const std::string heading = fmt::format("# echofield mix, solver {}, fingerprint {}\n",
                                          sim::kSolverVersion, mixer.fingerprint());
  const auto check_is_ours = [&] {
    const auto is_hidden = [](const fs::directory_entry& entry) {
      return entry.path().filename().string().starts_with('.');
    };
    if (std::all_of(fs::directory_iterator(folder), {}, is_hidden)) return false;
    const std::string found = is_regular_file(folder / kCorpusJob)
                                  ? io::read_text(folder / kCorpusJob, io::kMaxJobBytes)
                                  : "";
    if (!found.starts_with("# echofield mix"))
      io::fail(folder, "it holds other files; give a new folder");
    if (!found.starts_with(heading)) {
      io::fail(folder, found.ends_with(mixer.job().text())
                           ? "its mixtures were made from another list of recordings, or by "
                             "another solver; give a new folder"
                           : "it holds the mixtures of another job, whose settings are in its "
                             "job.toml; give a new folder");
    }
    return true;
  };
  try {
    create_directories(folder);
    check_is_ours();
    claim.emplace(folder, folder, "");
    if (!check_is_ours())
      io::write_whole(folder / kCorpusJob, heading + mixer.job().text(), io::Replaces::nothing());
    for (const char* part : {kAbout, "mixture"}) create_directory(folder / part);
    if (mixer.job().file().mixing.noise) create_directory(folder / "noise");
    for (std::int64_t talker = 0;
         talker < static_cast<int>(mixer.job().file().rooms.value().sources.high); ++talker) {
      for (const auto& [name, part] : kTalkerParts)
        create_directory(folder / talker_part(talker, name));
    }
  } catch (const fs::filesystem_error& error) {
    io::fail(error.path1().empty() ? folder : error.path1(), error.code().message());
  }
}

/// Whether its description is there, which is written last, and its sounds are not cut short, as a
/// crash of the machine can leave them.
bool is_written(const Job& job, const fs::path& folder, std::int64_t number) {
  const sim::Response& response = job.settings().response;
  const auto has = [&](const std::string& part, std::uintmax_t least_bytes) {
    std::error_code error;
    return file_size(file_of(folder, part, number), error) >= least_bytes && !error;
  };
  const std::uintmax_t bytes = sizeof(float) * response.channels() *
                               std::llround(job.file().mixing.seconds * response.sample_rate);
  bool is_whole =
      has(kAbout, 1) && has("mixture", bytes) && (!job.file().mixing.noise || has("noise", bytes));
  for (std::int64_t talker = 0; is_whole && talker < sim::talker_count(job.file().rooms.value(),
                                                                       job.settings().seed, number);
       ++talker) {
    for (const auto& [name, part] : kTalkerParts) is_whole &= has(talker_part(talker, name), bytes);
  }
  return is_whole;
}

void write_mixture(const Job& job, const fs::path& folder, std::int64_t number,
                   const Mixture& made) {
  const auto write = [&](const std::string& part, std::span<const float> samples) {
    io::write_wav(file_of(folder, part, number), samples, static_cast<int>(made.mixture.shape[0]),
                  job.settings().response.sample_rate);
  };
  const fs::path about = file_of(folder, kAbout, number), unfinished = fs::path(about) += ".part";
  remove(about);
  write("mixture", made.mixture.values);
  if (job.file().mixing.noise) write("noise", made.noise.values);
  const std::size_t each = made.mixture.values.size();
  for (std::int64_t talker = 0; talker < made.images.shape[0]; ++talker) {
    for (const auto& [name, part] : kTalkerParts)
      write(talker_part(talker, name), std::span((made.*part).values).subspan(talker * each, each));
  }
  io::OutputFile file(unfinished);
  file.print("{}\n", made.description);
  file.close();
  rename(unfinished, about);
}

void join_descriptions(const fs::path& folder, std::int64_t count) {
  io::StagedFile(folder / kCorpusTable,
                 io::Replaces::starting_with("{\"number\":0,", "a table of mixtures"))
      .write([&](const fs::path& path) {
        io::OutputFile table(path);
        for (std::int64_t number = 0; number < count; ++number)
          table.write(io::read_text(file_of(folder, kAbout, number), io::kMaxJobBytes));
        table.close();
      });
}

}  // namespace

CorpusWritten write_corpus(const Mixer& mixer, const fs::path& folder, const Ranks& ranks,
                           std::FILE* stream) {
  const Job& job = mixer.job();
  ranks.together([&] {
    for (const Recordings* recordings : mixer.recordings()) {
      if (const fs::path within =
              weakly_canonical(absolute(folder)).lexically_relative(recordings->folder());
          *within.begin() != "..")
        io::fail(folder, fmt::format("it is within {}, so its mixtures would count as recordings; "
                                     "give a folder elsewhere",
                                     recordings->folder().string()));
      for (std::size_t file = ranks.rank(); file < recordings->size(); file += ranks.size()) {
        throw_if_stop_requested();
        recordings->check(file);
      }
    }
  });
  std::optional<io::Claim> claim;
  ranks.on_root([&] { prepare_corpus(mixer, folder, claim); });
  WorkQueue queue(ranks, job.scene_count(),
                  ranks.node().size() == ranks.size() ? WorkQueue::Through::memory
                                                      : WorkQueue::Through::messages);
  Progress progress("mixtures", job.scene_count(), ranks.is_root() ? stream : nullptr);
  const auto tick = [&] {
    if (stop_requested()) queue.close();
    queue.serve();
    if (ranks.is_root()) progress.update(queue.work_done());
  };
  CorpusWritten written;
  std::array<std::int64_t, 2> counts{};
  std::int64_t &whole = counts[0], &made = counts[1];
  ranks.together([&] {
    const std::optional<Failure> failure = attempt([&] {
      for (std::optional number = queue.take(0); number; number = queue.take(1)) {
        if (!is_written(job, folder, *number)) {
          const Mixture mixture = mixer.mixture(*number);
          write_mixture(job, folder, *number, mixture);
          if (written.warnings.empty()) written.warnings = mixture.warnings;
          ++made;
        }
        ++whole;
        tick();
        if (stop_requested()) return queue.cancel(1);
      }
    });
    if (failure) queue.cancel();
    if (ranks.is_root()) {
      wait_until([&] {
        tick();
        return queue.ranks_finished() >= ranks.size();
      });
    }
    if (failure) failure->raise();
  });
  ranks.allreduce(std::span<std::int64_t>(counts));
  if (whole < job.scene_count())
    throw Interrupted(
        fmt::format("{}: stopped on request; the same command goes on from here", folder.string()));
  ranks.on_root([&] { join_descriptions(folder, job.scene_count()); });
  written.made = made;
  return written;
}

}  // namespace echofield::workflows
