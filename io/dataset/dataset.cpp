#include "io/dataset/dataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <optional>

#include "io/dataset/condition.hpp"
#include "io/dataset/head.hpp"
#include "io/dataset/layout.hpp"
#include "io/dataset/scenes.hpp"
#include "io/dataset/shard_reader.hpp"
#include "io/staging/checksums.hpp"
#include "io/text/faults.hpp"
#include "sim/head/rigid_sphere.hpp"

namespace echofield::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kOpenShards = 16;
/// A check of no more than this takes a few milliseconds, or about a second.
constexpr std::int64_t kSmallIndexBytes = 16 << 20, kSmallDatasetBytes = std::int64_t{4} << 30;

fs::path find_index(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) fail(path, error.message());
  if (!fs::is_directory(status)) return path;
  if (fs::exists(path / kIndexName, error)) return path / kIndexName;
  if (fs::is_directory(path / kShardFolder, error))
    fail(path, fmt::format("it is unfinished, with no {} yet; {}", kIndexName, kRemedy));
  fail(path, fmt::format("it is not a dataset: it has no {}", kIndexName));
}

[[noreturn]] void fail_damaged_index(const fs::path& path) {
  fail(path, fmt::format("it is damaged, or has been added to; {}", kRemedy));
}

/// Of a large index it checks only what Dataset reads.
hdf5::File open_index(const fs::path& path) {
  hdf5::File index = hdf5::File::open(path);
  if (verify_checksums(path, kSmallIndexBytes) != Integrity::broken) return index;
  if (!has_checksum_block(path) && !index.has("settings"))
    return index;  // It is another kind of file.
  refuse_later_format(index);
  fail_damaged_index(path);
}

/// The part that holds `index`, given where each part starts.
std::int64_t part_of(const std::vector<std::int64_t>& starts, std::int64_t index) {
  return std::ranges::upper_bound(starts, index) - starts.begin() - 1;
}

std::vector<SceneEntry> read_entries(const hdf5::File& index, std::int64_t rows) {
  const auto first_rows = index.read<std::int64_t>("scenes/first_row");
  const auto geometries = index.read<std::int64_t>("scenes/geometry");
  const auto sources = index.read<std::int64_t>("scenes/sources/offsets");
  const auto receivers = index.read<std::int64_t>("scenes/receivers/offsets");
  const std::size_t count = first_rows.size();
  bool is_whole =
      geometries.size() == count && is_offsets(sources, count) && is_offsets(receivers, count);
  std::vector<SceneEntry> entries;
  std::int64_t row = 0;
  for (std::size_t i = 0; is_whole && i < count; ++i) {
    const SceneEntry entry{first_rows[i], sources[i + 1] - sources[i],
                           receivers[i + 1] - receivers[i], geometries[i]};
    is_whole = entry.first_row == row && entry.sources > 0 && entry.receivers > 0 &&
               entry.sources <= (rows - row) / entry.receivers;
    if (is_whole) row += entry.sources * entry.receivers;
    entries.push_back(entry);
  }
  if (!is_whole || row != rows) index.place().child("scenes").fail("it is damaged");
  return entries;
}

struct OpenShard : ShardReader {
  OpenShard(std::int64_t index, const fs::path& path, const Provenance& provenance)
      : ShardReader(path, provenance), number(index) {}

  std::int64_t number;
};

/// How much of a shard has passed its checksums.
enum class Checked : std::uint8_t { nothing, tables, all };

}  // namespace

struct Dataset::State {
  fs::path folder, index;
  Provenance provenance;
  TraceTotals totals;
  std::int64_t bytes = 0;
  std::int64_t longest = 0;
  std::vector<std::int64_t> first_rows;    ///< of each shard, and then the end
  std::vector<std::int64_t> first_scenes;  ///< likewise
  std::vector<SceneEntry> entries;
  std::vector<Checked> checked;
  std::vector<std::int64_t> sizes;          ///< of each shard, in bytes
  std::vector<fs::file_time_type> written;  ///< when each was last changed, as `checked` knows it
  std::list<OpenShard> open;                ///< the last used first

  fs::path shard_path(std::int64_t number) const {
    return folder / shard_name(provenance.fingerprint, number);
  }

  void check_size(std::int64_t number) const {
    const std::int64_t expected_bytes = sizes[number];
    const std::string path = shard_path(number).string();
    std::error_code error;
    const auto found = static_cast<std::int64_t>(fs::file_size(path, error));
    if (error == std::errc::no_such_file_or_directory)
      fail(path, fmt::format("this shard is missing; {}", kRemedy));
    if (error) fail(path, error.message());
    if (found != expected_bytes) {
      fail(path, fmt::format("this shard {}: it has {} bytes, not {}; {}",
                             found < expected_bytes ? "is cut off" : "has changed", found,
                             expected_bytes, kRemedy));
    }
  }

  void check_place(std::int64_t number, const hdf5::File& file) const {
    if (file.attribute<std::string>("fingerprint") != provenance.fingerprint ||
        file.attribute<std::int64_t>("first_row") != first_rows[number]) {
      file.place().fail(fmt::format("another shard has been put in its place; {}", kRemedy));
    }
  }

  /// HDF5 reads zeros past the end of a file, so one that changes while it is open is checked anew.
  void forget_if_changed(std::int64_t number) {
    std::error_code ignored;
    const fs::file_time_type now = fs::last_write_time(shard_path(number), ignored);
    if (now == written[number]) return;
    std::erase_if(open, [&](const OpenShard& shard) { return shard.number == number; });
    checked[number] = Checked::nothing;
    check_size(number);
    written[number] = now;
  }

  /// The first time, it checks all but the payload before HDF5 sees any of it.
  OpenShard& shard(std::int64_t number) {
    forget_if_changed(number);
    if (const auto found = std::ranges::find(open, number, &OpenShard::number);
        found != open.end()) {
      open.splice(open.begin(), open, found);
      return open.front();
    }
    const fs::path path = shard_path(number);
    if (checked[number] == Checked::nothing) {
      const Integrity state = verify_checksums(path, 0);
      if (state == Integrity::broken) fail_damaged_shard(path);
      check_place(number, hdf5::File::open(path));
      checked[number] = state == Integrity::intact_but_for_payload ? Checked::tables : Checked::all;
    }
    if (open.size() == kOpenShards) open.pop_back();
    return open.emplace_front(number, path, provenance);
  }

  /// A shard without row checksums has its whole payload checked first.
  template <class T>
  StoredRows<T> read_rows(OpenShard& shard, RowRange rows) {
    if (checked[shard.number] != Checked::all && !shard.has_row_checksums()) {
      const fs::path path = shard_path(shard.number);
      if (verify_checksums(path) != Integrity::intact) fail_damaged_shard(path);
    }
    checked[shard.number] = Checked::all;
    return shard.read_rows<T>(rows);
  }

  /// Calls `visit(shard, rows)` for each shard in `range`, with rows counted from the shard's
  /// first.
  template <class Visit>
  void for_each_shard(RowRange range, Visit visit) {
    if (range.first < 0 || range.count < 0 || range.count > first_rows.back() - range.first) {
      fail(folder, fmt::format("it has {} rows, not {} from row {}", first_rows.back(), range.count,
                               range.first));
    }
    for (std::int64_t row = range.first; row < range.end();) {
      const std::int64_t number = part_of(first_rows, row);
      const std::int64_t end = std::min(range.end(), first_rows[number + 1]);
      visit(shard(number), RowRange{row - first_rows[number], end - row});
      row = end;
    }
  }

  /// An array with three numbers in each row. One that a shard lacks reads as zeros.
  template <class Triple>
  std::vector<Triple> triples(const std::string& name, RowRange range) {
    std::vector<Triple> all;
    for_each_shard(range, [&](OpenShard& shard, RowRange rows) {
      std::vector<double> values(3 * rows.count);
      if (shard.has(name)) shard.array(name).read_into<double>(rows.first, values);
      for (std::size_t i = 0; i < values.size(); i += 3) {
        if (!std::isfinite(values[i] + values[i + 1] + values[i + 2]))
          shard.array(name).place().fail("it is damaged");
        all.push_back({values[i], values[i + 1], values[i + 2]});
      }
    });
    return all;
  }

  /// The shard that holds a scene, and the scene's index there.
  std::pair<const hdf5::File&, std::int64_t> scene_home(std::int64_t scene) {
    const std::int64_t number = part_of(first_scenes, scene);
    return {shard(number).file(), scene - first_scenes[number]};
  }

  std::vector<std::string> names(const char* part, std::int64_t scene, std::int64_t count) {
    const auto [file, index] = scene_home(scene);
    auto found = read_names(file, part, index);
    found.resize(count);
    return found;
  }

  void require_store(Store store) const {
    if (provenance.store == store) return;
    fail(folder, fmt::format("it stores {0}, and has no {1}; simulate it with store = \"{1}\"",
                             store_name(provenance.store), store_name(store)));
  }
};

Dataset::Dataset(const fs::path& path) : state_(std::make_unique<State>()) {
  State& state = *state_;
  const fs::path index_path = find_index(path);
  const hdf5::File index = open_index(index_path);
  state.index = index_path;
  state.folder = index_path.has_parent_path() ? index_path.parent_path() : ".";
  state.provenance = read_provenance(index);
  if (!index.has("shards")) index.place().fail("it is one shard; give the dataset's folder");
  if (sim::Response& response = state.provenance.settings.response; response.needs_hrtf()) {
    response.hrtf = std::make_shared<const sim::Hrtf>(
        response.capsules.empty()
            ? read_hrtf(index, response.channels())
            : sim::rigid_sphere(response.capsules, response.sample_rate, response.speed_m_s));
  }
  state.totals = read_totals(index);
  state.longest = index.attribute<std::int64_t>("longest");
  state.first_rows = index.read<std::int64_t>("shards/first_row");
  state.first_scenes = index.read<std::int64_t>("shards/first_scene");
  const auto& sizes = state.sizes = index.read<std::int64_t>("shards/bytes");
  const hdf5::Place shards = index.place().child("shards");
  for (const auto* starts : {&state.first_rows, &state.first_scenes}) {
    if (sizes.empty() || !is_offsets(*starts, sizes.size()) || starts->front() != 0) {
      shards.fail("it is damaged");
    }
  }
  state.entries = read_entries(index, state.first_rows.back());
  if (state.first_scenes.back() != scene_count()) shards.fail("it is damaged");

  state.checked.resize(sizes.size());
  state.bytes = static_cast<std::int64_t>(fs::file_size(index_path));
  for (std::int64_t number = 0; number < std::ssize(sizes); ++number) {
    state.check_size(number);
    state.written.push_back(fs::last_write_time(state.shard_path(number)));
    state.bytes += sizes[number];
  }
}

Dataset::Dataset(Dataset&&) noexcept = default;
Dataset& Dataset::operator=(Dataset&&) noexcept = default;
Dataset::~Dataset() = default;

const fs::path& Dataset::folder() const { return state_->folder; }
const Provenance& Dataset::provenance() const { return state_->provenance; }
const TraceTotals& Dataset::totals() const { return state_->totals; }
std::int64_t Dataset::shard_count() const { return std::ssize(state_->first_rows) - 1; }
std::int64_t Dataset::bytes() const { return state_->bytes; }
std::int64_t Dataset::longest() const { return state_->longest; }
std::int64_t Dataset::row_count() const { return state_->first_rows.back(); }
std::int64_t Dataset::scene_count() const { return std::ssize(state_->entries); }

bool Dataset::check_if_small() const {
  if (bytes() > kSmallDatasetBytes) return false;
  if (verify_checksums(state_->index) == Integrity::broken) fail_damaged_index(state_->index);
  for (std::int64_t number = 0; number < shard_count(); ++number) {
    const fs::path path = state_->shard_path(number);
    if (!examine(path).is_usable()) fail_damaged_shard(path);
    state_->check_place(number, hdf5::File::open(path));
    state_->checked[number] = Checked::all;
  }
  return true;
}

const SceneEntry& Dataset::entry(std::int64_t scene) const {
  if (scene < 0 || scene >= scene_count()) {
    fail(folder(),
         fmt::format("it has no scene {}; its scenes are 0..{}", scene, scene_count() - 1));
  }
  return state_->entries[scene];
}

RowRange Dataset::rows(std::int64_t scene) const {
  const SceneEntry& found = entry(scene);
  return {found.first_row, found.sources * found.receivers};
}

RowRange Dataset::rows(std::int64_t scene, std::int64_t source) const {
  const SceneEntry& found = entry(scene);
  if (source < 0 || source >= found.sources) {
    fail(folder(), fmt::format("scene {} has no source {}; its sources are 0..{}", scene, source,
                               found.sources - 1));
  }
  return {found.first_row + source * found.receivers, found.receivers};
}

sim::Scene Dataset::scene(std::int64_t index) const {
  const SceneEntry& expected = entry(index);
  const auto [file, local] = state_->scene_home(index);
  sim::Scene found = read_scene(file, local);
  if (std::ssize(found.sources) != expected.sources ||
      std::ssize(found.receivers) != expected.receivers) {
    file.place().child("scenes").fail("its points are damaged");
  }
  return found;
}

std::vector<std::string> Dataset::source_names(std::int64_t scene) const {
  return state_->names("source_names", scene, entry(scene).sources);
}

std::vector<std::string> Dataset::receiver_names(std::int64_t scene) const {
  return state_->names("receiver_names", scene, entry(scene).receivers);
}

std::vector<sim::Parameters> Dataset::parameters(RowRange range) const {
  std::vector<sim::Parameters> all;
  state_->for_each_shard(range, [&](OpenShard& shard, RowRange rows) {
    const std::size_t first = all.size();
    all.resize(first + rows.count);
    std::vector<float> values(rows.count * kReportedBands);
    for (const auto& [name, bands] : kParameterColumns) {
      shard.array(name).read_into<float>(rows.first, values);
      for (std::int64_t row = 0; row < rows.count; ++row) {
        std::copy_n(&values[row * kReportedBands], kReportedBands, all[first + row].*bands);
      }
    }
  });
  return all;
}

std::vector<sim::Orientation> Dataset::orientations(RowRange range) const {
  return state_->triples<sim::Orientation>("orientation", range);
}

std::int64_t Dataset::scene_of(std::int64_t row) const {
  const std::vector<SceneEntry>& entries = state_->entries;
  return std::ranges::upper_bound(entries, row, {}, &SceneEntry::first_row) - entries.begin() - 1;
}

std::vector<std::pair<Vec3d, Vec3d>> Dataset::ends(RowRange range) const {
  const auto receivers = state_->triples<Vec3d>("receiver", range);
  std::vector<std::pair<Vec3d, Vec3d>> all;
  for (const Vec3d& source : state_->triples<Vec3d>("source", range))
    all.emplace_back(source, receivers[all.size()]);
  return all;
}

std::vector<sim::Bearing> Dataset::bearings(RowRange range) const {
  const std::vector<sim::Orientation> facing = orientations(range);
  std::vector<sim::Bearing> all;
  for (const auto& [source, receiver] : ends(range))
    all.push_back(sim::bearing_of(source, receiver, facing[all.size()]));
  return all;
}

sim::Echograms Dataset::echograms(RowRange range) const {
  state_->require_store(Store::echograms);
  sim::Echograms all;
  state_->for_each_shard(range, [&](OpenShard& shard, RowRange rows) {
    const auto found = state_->read_rows<std::uint8_t>(shard, rows);
    for (std::int64_t row = 0; row < rows.count; ++row) {
      if (!sim::is_valid_echogram(found[row])) fail_damaged_shard(shard.file().place().file);
      all.push_back(found[row]);
    }
  });
  return all;
}

Waveform Dataset::waveform(std::int64_t row) const {
  state_->require_store(Store::waveforms);
  Waveform found;
  found.channels = settings().response.channels();
  state_->for_each_shard({row, 1}, [&](OpenShard& shard, RowRange rows) {
    found.samples = state_->read_rows<float>(shard, rows).values;
  });
  found.length = std::ssize(found.samples) / found.channels;
  return found;
}

}  // namespace echofield::io
