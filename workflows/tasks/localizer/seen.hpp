#pragma once

#include <span>

#include "learn/localizer/model.hpp"
#include "workflows/tasks/localizer/sources.hpp"

/// Which scenes a localizer has seen. To it a scene is a room and the head's place in it.
namespace echofield::workflows {

/// Makes the rooms and heads of these responses the model's.
void record_scenes(learn::LocalizerModel& model, std::span<const ResponseKey> seen);

/// A model of version 0.2.0 names only its datasets. This records its scenes from those of them
/// that are among `datasets`, or were made by the recipes of the shipped localizers. Returns
/// whether the model now knows all of its scenes.
bool recover_scenes(learn::LocalizerModel& model, std::span<const io::Dataset> datasets);

/// Whether it trained or validated on this response's scene. Of a model that had a single scene,
/// the pairs that were held out count as unseen.
bool has_seen(const learn::LocalizerModel& model, const ResponseKey& response);
/// Likewise where the room is not known, so that the head's place has to decide.
bool may_have_seen(const learn::LocalizerModel& model, const ResponseKey& response);

}  // namespace echofield::workflows
