#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "workflows/runtime/driver.hpp"

/// A program linked to CUDA Kokkos cannot start without a driver. So `echofield` is always a CPU
/// build, and a CUDA build puts the same program, built for the GPU, beside it as `echofield-cuda`.
namespace echofield::workflows {

/// For exec and spawn: pointers to the words, and then null.
std::vector<char*> argv_of(std::vector<std::string>& words);

/// Whether this process is the worker. An emulated build stands in for one if it has that name.
bool is_worker();

/// Why there can be no GPU, if that is plain without starting the worker.
std::optional<GpuSurvey> plain_lack_of_gpus();

/// What the worker finds. It is asked in a process of its own, which proves that its libraries
/// load and keeps CUDA out of this one, and only once: the processes that follow inherit the
/// answer.
GpuSurvey survey_gpus();

/// The command line that asks, and the worker's side of it.
inline constexpr const char* kSurveyWord = "--survey-gpus";
void print_survey();

/// Replaces this process with the worker. Returns only if it cannot, with the reason.
GpuSurvey become_worker(std::span<const std::string> words);

}  // namespace echofield::workflows
