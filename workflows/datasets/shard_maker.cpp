#include "workflows/datasets/shard_maker.hpp"

#include <algorithm>

#include "workflows/runtime/timings.hpp"

namespace echofield::workflows {

ShardMaker::ShardMaker(const ShardTarget& target, Ranks group, Tick tick)
    : target_(target),
      group_(std::move(group)),
      tick_(std::move(tick)),
      next_unit_(group_),
      source_(target) {}

void ShardMaker::make(std::int64_t number) {
  const PlannedShard& shard = target_.plan.shards()[number];
  ShardShare mine = group_.together([&] { return trace_share(shard); });
  if (group_.is_root()) next_unit_.set(0);

  const Timed timed(Activity::io);
  ShardFile file(target_, number, std::move(mine), group_);
  group_.together([&] {
    if (target_.job.store() != Store::waveforms) return file.write_echograms();
    if (!renderer_) renderer_.emplace(target_.job.settings().response);
    file.render(*renderer_, [&](const ShardFile::Piece& piece) {
      file.write(piece);
      tick_(shard.rows.count);
    });
  });
  file.close();
}

ShardShare ShardMaker::trace_share(const PlannedShard& shard) {
  if (!tracer_) tracer_.emplace(target_.job.settings(), directions_for(target_.job));
  const auto step = std::clamp<std::int64_t>(
      shard.units / group_.size(), 1, static_cast<std::int64_t>(sim::Tracer::preferred_units()));
  ShardShare share;
  for (std::int64_t taken = 0; (taken = next_unit_.add(step)) < shard.units;) {
    const std::int64_t first_unit = shard.first_unit + taken;
    tick_(target_.plan.unit(first_unit).rows.first - shard.rows.first);
    const auto units = source_.units(first_unit, std::min(step, shard.units - taken));
    share.add(target_, shard, first_unit, units, tracer_->trace(units));
  }
  return share;
}

}  // namespace echofield::workflows
