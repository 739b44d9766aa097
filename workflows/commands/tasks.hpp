#pragma once

#include <vector>

#include "io/dataset/dataset.hpp"
#include "workflows/program/command.hpp"
#include "workflows/training/monitor.hpp"
#include "workflows/training/training.hpp"

/// The halves of `train` and `evaluate` for each task, and what they share.
namespace echofield::workflows {

void train_heatmap_command(const Call& call);
void train_localizer_command(const Call& call);
void evaluate_heatmap_command(const Call& call);
void evaluate_localizer_command(const Call& call);

/// Throws InputError if one of the options was given.
void refuse_options(const Arguments& arguments, std::initializer_list<const char*> names,
                    const char* needs);

bool is_paper_preset(const Arguments& arguments);
Training training_of(const Arguments& arguments, Training defaults);
/// Opens the datasets, and checks that the model can be written.
std::vector<io::Dataset> open_for_training(const Call& call, const TrainingFiles& files);
/// Makes the checkpoint the model, and says how it went. `split` is a line on the data.
void finish_training(const Call& call, const TrainingFiles& files, const TrainingSummary& summary,
                     int batch, double seconds, const std::string& split);

}  // namespace echofield::workflows
