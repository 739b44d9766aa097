#include "io/dataset/index.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "io/dataset/head.hpp"
#include "io/dataset/layout.hpp"
#include "io/dataset/scenes.hpp"
#include "io/staging/checksums.hpp"
#include "io/staging/temporary.hpp"

namespace echofield::io {
namespace {

namespace fs = std::filesystem;
using hdf5::Type;

/// The shards' small arrays of one name, which the index holds one after another.
struct Table {
  std::string name;
  Type type;
  hdf5::Shape shape{};
};

std::vector<Table> empty_tables() {
  std::vector<Table> tables{{"scene", Type::i64},
                            {"length", Type::i64},
                            {"source", Type::f64},
                            {"receiver", Type::f64},
                            {"orientation", Type::f64},
                            {"direction", Type::f64},
                            {"traces/first_row", Type::i64},
                            {"traces/rays", Type::i64},
                            {"traces/leaked_rays", Type::i64},
                            {"traces/leaked_energy_share", Type::f64},
                            {"traces/converged", Type::u8},
                            {"traces/decayed", Type::u8}};
  for (const auto& column : kParameterColumns) tables.push_back({column.name, Type::f32});
  for (const auto& [group, type] : kSceneParts)
    tables.push_back({std::string(group) + "/values", type});
  return tables;
}

/// Builds the index in two passes over the shards: one for the sizes, and one to copy.
class Index {
 public:
  Index(const fs::path& folder, const Provenance& provenance, std::int64_t shard_count)
      : folder_(folder), provenance_(provenance) {
    for (std::int64_t number = 0; number < shard_count; ++number) add(number);
  }

  /// What Dataset reads.
  void write_contents(hdf5::File& file) const {
    write_provenance(file, provenance_);
    write_totals(file, totals_);
    if (const auto& hrtf = provenance_.settings.response.hrtf) write_hrtf(file, *hrtf);
    file.set_attribute("longest", std::ranges::max(longest_));
    file.write("shards/first_row", first_rows_);
    file.write("shards/first_scene", first_scenes_);
    file.write("shards/bytes", bytes_);
    file.write("scenes/first_row", scene_rows_);
    file.write("scenes/geometry", geometries_);
    for (const auto& [name, offsets] : scene_offsets_) file.write(name, offsets);
  }

  /// What other programs read. It grows with the rows.
  void write_arrays(hdf5::File& file) const {
    copy_tables(file);
    if (provenance_.store == Store::waveforms) show_waveforms(file);
    if (provenance_.store == Store::echograms) show_echograms(file);
  }

 private:
  std::int64_t shard_count() const { return std::ssize(bytes_); }
  std::string name_of(std::int64_t number) const {
    return shard_name(provenance_.fingerprint, number);
  }
  hdf5::File open(std::int64_t number) const { return hdf5::File::open(folder_ / name_of(number)); }

  void add(std::int64_t number) {
    const hdf5::File shard = open(number);
    if (shard.attribute<std::int64_t>("first_row") != first_rows_.back()) {
      shard.place().fail("it does not start where the shard before it ends");
    }
    // The parts of a job array may have begun together, on different kinds of node.
    if (const auto reason = other_maker(read_provenance(shard), provenance_))
      shard.place().fail(*reason);
    for (Table& table : tables_) {
      if (!shard.has(table.name)) continue;
      const std::int64_t before = table.shape.empty() ? 0 : table.shape[0];
      table.shape = shard.array(table.name).shape();
      table.shape.at(0) += before;
    }
    if (shard.has("scenes")) add_scenes(shard);

    totals_ += read_totals(shard);
    longest_.push_back(shard.attribute<std::int64_t>("longest"));
    first_rows_.push_back(first_rows_.back() + shard.attribute<std::int64_t>("rows"));
    first_scenes_.push_back(std::ssize(geometries_));
    bytes_.push_back(static_cast<std::int64_t>(fs::file_size(folder_ / name_of(number))));
  }

  void add_scenes(const hdf5::File& shard) {
    std::ranges::copy(shard.read<std::int64_t>("scenes/first_row"),
                      std::back_inserter(scene_rows_));
    std::ranges::copy(shard.read<std::int64_t>("scenes/geometry"), std::back_inserter(geometries_));
    for (const ScenePart& part : kSceneParts) {
      const std::string name = std::string(part.group) + "/offsets";
      const auto local = shard.read<std::int64_t>(name);
      std::vector<std::int64_t>& offsets = scene_offsets_.try_emplace(name, 1, 0).first->second;
      const std::int64_t before = offsets.back();
      for (std::size_t i = 1; i < local.size(); ++i) offsets.push_back(before + local[i]);
    }
  }

  void copy_tables(hdf5::File& file) const {
    std::vector<hdf5::Array> copies;
    copies.reserve(tables_.size());
    for (const auto& [name, type, shape] : tables_)
      copies.push_back(file.create_array(name, type, shape));
    std::vector<std::int64_t> filled(tables_.size());
    for (std::int64_t number = 0; number < shard_count(); ++number) {
      const hdf5::File shard = open(number);
      for (std::size_t i = 0; i < tables_.size(); ++i) {
        if (!shard.has(tables_[i].name)) continue;
        const hdf5::Array part = shard.array(tables_[i].name);
        copies[i].copy_from(filled[i], part, tables_[i].type);
        filled[i] += part.rows();
      }
    }
  }

  /// HDF5 gives the fill value for a shard that it cannot open, and no error. That value is NaN,
  /// so the zeros past a shard's longest row have to come from an array of their own.
  void show_waveforms(hdf5::File& file) const {
    const hdf5::Shape shape{first_rows_.back(), provenance_.settings.response.channels(),
                            std::ranges::max(longest_)};
    std::vector<hdf5::Mapping> mappings;
    for (std::int64_t number = 0; number < shard_count(); ++number) {
      const std::int64_t first = first_rows_[number], length = longest_[number];
      const hdf5::Shape part{first_rows_[number + 1] - first, shape[1], length};
      if (length > 0)
        mappings.push_back({{first, 0, 0}, part, name_of(number), "/rir", part, {0, 0, 0}, part});
      if (length == shape[2]) continue;
      const hdf5::Shape start{first, 0, length}, rest{part[0], shape[1], shape[2] - length};
      mappings.push_back({start, rest, ".", "/shards/padding", shape, start, rest});
    }
    if (std::ranges::min(longest_) < shape[2])
      file.create_virtual("shards/padding", Type::f32, shape, {}, 0);
    file.create_virtual("rir", Type::f32, shape, mappings, std::nan(""));
  }

  /// A shard's offsets count from its own start. Zeros would be silence, so the fill value is 255.
  void show_echograms(hdf5::File& file) const {
    hdf5::Array all = file.create_array("echograms/offsets", Type::i64, {first_rows_.back() + 1});
    std::vector<hdf5::Mapping> mappings;
    std::int64_t before = 0;
    for (std::int64_t number = 0; number < shard_count(); ++number) {
      auto offsets = open(number).read<std::int64_t>("echograms/offsets");
      const hdf5::Shape part{offsets.back()};
      mappings.push_back({{before}, part, name_of(number), "/echograms/values", part, {0}, part});
      for (std::int64_t& offset : offsets) offset += before;
      all.write<std::int64_t>(first_rows_[number], offsets);
      before = offsets.back();
    }
    file.create_virtual("echograms/values", Type::u8, {before}, mappings, 255);
  }

  const fs::path& folder_;
  const Provenance& provenance_;
  std::vector<Table> tables_ = empty_tables();
  std::map<std::string, std::vector<std::int64_t>> scene_offsets_;
  std::vector<std::int64_t> scene_rows_;
  std::vector<std::int64_t> geometries_;
  std::vector<std::int64_t> first_rows_{0};
  std::vector<std::int64_t> first_scenes_{0};
  std::vector<std::int64_t> bytes_;
  std::vector<std::int64_t> longest_;
  TraceTotals totals_;
};

}  // namespace

void write_index(const fs::path& folder, const Provenance& provenance, std::int64_t shard_count) {
  const Index index(folder, provenance, shard_count);
  const Temporary unfinished(unfinished_path(folder / kShardFolder / kIndexName));
  const auto size = [&] { return static_cast<std::int64_t>(fs::file_size(unfinished.path())); };

  // Closing the file in between puts the arrays at its end, where they are the checksums' payload.
  // A reader can then check the contents alone.
  hdf5::File file = hdf5::File::create(unfinished.path(), {}, kChecksumBlockBytes);
  index.write_contents(file);
  file.close();
  const std::int64_t contents_end = size();
  file = hdf5::File::extend(unfinished.path());
  index.write_arrays(file);
  file.close();
  write_checksums(unfinished.path(), {contents_end, size() - contents_end});
  fs::rename(unfinished.path(), folder / kIndexName);
}

}  // namespace echofield::io
