#include "io/dataset/index.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "io/dataset/head.hpp"
#include "io/dataset/layout.hpp"
#include "io/dataset/scenes.hpp"
#include "io/staging/seal.hpp"

namespace echofield::io {
namespace {

namespace fs = std::filesystem;
using hdf5::Type;

/// A virtual array that shows the shards' arrays of one name, one after another.
struct View {
  std::string name;
  Type type;
  /// What a missing shard reads as in other programs: where possible, nothing that could be data.
  double fill;
  hdf5::Shape shape{};
  std::vector<hdf5::Mapping> mappings{};

  void append(const std::string& file, const hdf5::Shape& part) {
    const hdf5::Shape origin(part.size(), 0);
    if (shape.empty()) shape = origin;
    hdf5::Shape start = origin;
    start[0] = shape[0];
    shape[0] += part[0];
    for (std::size_t axis = 1; axis < part.size(); ++axis)
      shape[axis] = std::max(shape[axis], part[axis]);
    if (std::ranges::count(part, 0) > 0) return;
    mappings.push_back({start, part, file, "/" + name, part, origin, part});
  }
};

View view_of(const std::string& name, Type type) {
  const bool is_real = type == Type::f32 || type == Type::f64;
  return {name, type, is_real ? std::nan("") : type == Type::i64 ? -1 : 0};
}

/// Builds the index from each shard in turn.
class Index {
 public:
  explicit Index(const Provenance& provenance) : provenance_(provenance) {
    for (const char* name : {"scene", "length"}) rows_.push_back(view_of(name, Type::i64));
    for (const char* name : {"source", "receiver", "orientation", "direction"})
      rows_.push_back(view_of(name, Type::f64));
    for (const auto& column : kParameterColumns) rows_.push_back(view_of(column.name, Type::f32));
    for (const char* name : {"traces/first_row", "traces/rays", "traces/leaked_rays"}) {
      traces_.push_back(view_of(name, Type::i64));
    }
    traces_.push_back(view_of("traces/leaked_energy_share", Type::f64));
    for (const char* name : {"traces/converged", "traces/decayed"}) {
      traces_.push_back(view_of(name, Type::u8));
    }
    for (const auto& [group, type] : kSceneParts) {
      scene_parts_.push_back(view_of(std::string(group) + "/values", type));
      scene_offsets_.push_back({0});
    }
    if (provenance.store == Store::echograms) payload_ = view_of("echograms/values", Type::u8);
    if (provenance.store == Store::waveforms) {
      payload_ = View{"rir", Type::f32, provenance.settings.response.seconds ? std::nan("") : 0};
    }
  }

  void add(const fs::path& folder, std::int64_t number) {
    const std::string name = shard_name(provenance_.fingerprint, number);
    const hdf5::File shard = hdf5::File::open(folder / name);
    if (shard.attribute<std::int64_t>("first_row") != first_rows_.back()) {
      shard.place().fail("it does not start where the shard before it ends");
    }
    // The parts of a job array may have begun together, on different kinds of node.
    if (const auto reason = other_maker(read_provenance(shard), provenance_))
      shard.place().fail(*reason);
    const auto rows = shard.attribute<std::int64_t>("rows");
    const auto longest = shard.attribute<std::int64_t>("longest");
    const TraceTotals totals = read_totals(shard);
    for (View& view : rows_) {
      const std::int64_t columns = view.type == Type::f32 ? kReportedBands : 3;
      view.append(name, view.type == Type::i64 ? hdf5::Shape{rows} : hdf5::Shape{rows, columns});
    }
    for (View& view : traces_) view.append(name, {totals.traces});
    if (provenance_.store == Store::waveforms) {
      payload_->append(name, {rows, provenance_.settings.response.channels(), longest});
    } else if (payload_) {
      payload_->append(name, shard.array(payload_->name).shape());
    }
    if (shard.has("scenes")) add_scenes(shard, name);

    totals_ += totals;
    longest_ = std::max(longest_, longest);
    first_rows_.push_back(first_rows_.back() + rows);
    first_scenes_.push_back(std::ssize(geometries_));
    bytes_.push_back(static_cast<std::int64_t>(fs::file_size(folder / name)));
  }

  void write(hdf5::File& file, const fs::path& folder) const {
    write_provenance(file, provenance_);
    write_totals(file, totals_);
    if (const auto& hrtf = provenance_.settings.response.hrtf) write_hrtf(file, *hrtf);
    file.set_attribute("longest", longest_);
    file.write("shards/first_row", first_rows_);
    file.write("shards/first_scene", first_scenes_);
    file.write("shards/bytes", bytes_);
    file.write("scenes/first_row", scene_rows_);
    file.write("scenes/geometry", geometries_);
    for (std::size_t part = 0; part < kSceneParts.size(); ++part) {
      file.write(std::string(kSceneParts[part].group) + "/offsets", scene_offsets_[part]);
    }
    const auto show = [&](const View& view) {
      file.create_virtual(view.name, view.type, view.shape, view.mappings, view.fill);
    };
    for (const auto* views : {&rows_, &traces_, &scene_parts_}) std::ranges::for_each(*views, show);
    if (payload_) show(*payload_);
    if (provenance_.store == Store::echograms) copy_echogram_offsets(file, folder);
  }

 private:
  void add_scenes(const hdf5::File& shard, const std::string& name) {
    std::ranges::copy(shard.read<std::int64_t>("scenes/first_row"),
                      std::back_inserter(scene_rows_));
    std::ranges::copy(shard.read<std::int64_t>("scenes/geometry"), std::back_inserter(geometries_));
    for (std::size_t part = 0; part < kSceneParts.size(); ++part) {
      const hdf5::Group group = shard.group(kSceneParts[part].group);
      scene_parts_[part].append(name, group.array("values").shape());
      const auto local = group.read<std::int64_t>("offsets");
      std::vector<std::int64_t>& offsets = scene_offsets_[part];
      const std::int64_t before = offsets.back();
      for (std::size_t i = 1; i < local.size(); ++i) offsets.push_back(before + local[i]);
    }
  }

  /// A shard's offsets count from its own start, so they cannot be shown as they are.
  void copy_echogram_offsets(hdf5::File& file, const fs::path& folder) const {
    hdf5::Array all = file.create_array("echograms/offsets", Type::i64, {first_rows_.back() + 1});
    std::int64_t before = 0;
    for (std::int64_t number = 0; number < std::ssize(bytes_); ++number) {
      auto offsets = hdf5::File::open(folder / shard_name(provenance_.fingerprint, number))
                         .read<std::int64_t>("echograms/offsets");
      for (std::int64_t& offset : offsets) offset += before;
      all.write<std::int64_t>(first_rows_[number], offsets);
      before = offsets.back();
    }
  }

  const Provenance& provenance_;
  std::vector<View> rows_;
  std::vector<View> traces_;
  std::vector<View> scene_parts_;
  std::optional<View> payload_;
  std::vector<std::vector<std::int64_t>> scene_offsets_;
  std::vector<std::int64_t> scene_rows_;
  std::vector<std::int64_t> geometries_;
  std::vector<std::int64_t> first_rows_{0};
  std::vector<std::int64_t> first_scenes_{0};
  std::vector<std::int64_t> bytes_;
  TraceTotals totals_;
  std::int64_t longest_ = 0;
};

}  // namespace

void write_index(const fs::path& folder, const Provenance& provenance, std::int64_t shard_count) {
  Index index(provenance);
  for (std::int64_t number = 0; number < shard_count; ++number) index.add(folder, number);

  const fs::path unfinished = unfinished_path(folder / kShardFolder / kIndexName);
  try {
    hdf5::File file = hdf5::File::create(unfinished, {}, kSealBytes);
    index.write(file, folder);
    file.close();
    seal(unfinished);
    fs::rename(unfinished, folder / kIndexName);
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove(unfinished, ignored);
    throw;
  }
}

}  // namespace echofield::io
