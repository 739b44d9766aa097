#include "workflows/datasets/export/export.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/mesh/obj.hpp"
#include "io/model/onnx.hpp"
#include "io/sofa/writer.hpp"
#include "io/sound/sound.hpp"
#include "io/staging/output_file.hpp"
#include "io/staging/staged_file.hpp"
#include "io/text/numbers.hpp"
#include "sim/core/helpers.hpp"
#include "workflows/datasets/import/names.hpp"
#include "workflows/library/models/networks.hpp"
#include "workflows/library/simulate/trace_warnings.hpp"
#include "workflows/library/xyz.hpp"
#include "workflows/runtime/cores.hpp"
#include "workflows/runtime/progress.hpp"

namespace echofield::workflows {
namespace {

namespace fs = std::filesystem;

/// The rows of a task, and where their files go.
struct Rows {
  io::Dataset dataset;
  Responses responses;
  io::RowRange range;
  io::StagedFile staged;
  Progress progress;
  std::int64_t absent = 0;  ///< rows for which an import found no response
  int cores = allowed_cores();
  std::int64_t together = std::int64_t{32} * cores;
  Helpers helpers{cores - 1};

  Rows(const Export& task, bool needs_sound)
      : dataset(task.dataset),
        responses(Responses::open(task.dataset).rendered_as(task.changes)),
        range(checked_range(task, needs_sound)),
        staged(task.output, io::Replaces::nothing()),
        progress("responses", range.count, task.progress) {}

  /// Renders rows on every core, and gives each to `use` there. Then `in_order` gets what that
  /// returned.
  template <class Use, class InOrder>
  void each(io::RowRange some, const Use& use, const InOrder& in_order) {
    for (std::int64_t first = some.first; first < some.end(); first += together) {
      const auto work = [&](std::size_t i) {
        const std::int64_t row = first + static_cast<std::int64_t>(i);
        ImpulseResponse response = responses.at(row);
        const bool is_absent = response.rir.values.empty();
        return std::pair(is_absent, use(row, std::move(response)));
      };
      for (const auto& [is_absent, result] :
           helpers.collect(min(together, some.end() - first), work)) {
        absent += int{is_absent};
        in_order(result);
      }
      progress.update(first - range.first);
    }
  }
  template <class Use>
  void each(io::RowRange some, const Use& use) {
    each(
        some,
        [&](std::int64_t row, ImpulseResponse response) {
          use(row, std::move(response));
          return 0;
        },
        [](int) {});
  }
  Exported write(const std::function<void(const fs::path&)>& fill) {
    staged.write(fill);
    Exported done{range.count, warnings_of(dataset)};
    if (absent > 0) {
      done.warnings.push_back(fmt::format(
          "{} had no response to import, and so no samples to export", io::counted(absent, "row")));
    }
    return done;
  }

 private:
  io::RowRange checked_range(const Export& task, bool needs_sound) const {
    if (needs_sound && dataset.store() == io::Store::parameters)
      throw InputError(task.dataset.string() +
                       ": it stores parameters alone, which export to CSV only");
    const io::RowRange asked = task.rows.value_or(io::RowRange{0, dataset.row_count()});
    if (asked.end() > dataset.row_count())
      throw InputError(
          fmt::format("{}: it has only {} rows", task.dataset.string(), dataset.row_count()));
    if (!task.rows) dataset.check_if_small();
    return asked;
  }
};

std::string wav_name(std::int64_t row) { return fmt::format("{:07}.wav", row); }

void write_table(const fs::path& path, const Rows& rows, bool with_files) {
  io::OutputFile file(path);
  file.print(
      "{}row,scene,source_x,source_y,source_z,receiver_x,receiver_y,receiver_z,yaw_deg,pitch_deg,"
      "roll_deg,azimuth_deg,elevation_deg,distance_m",
      with_files ? "file," : "");
  for (const char* name : {"t30", "edt", "c50", "drr"}) {
    for (int band = 0; band < kReportedBands; ++band)
      file.print(",{}_{}", name, band_centre_hz(band));
  }
  for (std::int64_t row = rows.range.first; row < rows.range.end(); ++row) {
    const ImpulseResponse at = rows.responses.describe(row);
    const auto [yaw, pitch, roll] = at.orientation;
    const sim::Bearing bearing =
        sim::bearing_of(vec_of(at.source), vec_of(at.receiver), {yaw, pitch, roll});
    file.print("\n{}{},{},{},{},{},{:.4f},{:.4f},{:.4f}", with_files ? wav_name(row) + "," : "",
               row, at.scene, fmt::join(at.source, ","), fmt::join(at.receiver, ","),
               fmt::join(at.orientation, ","), bearing.azimuth_deg, bearing.elevation_deg,
               bearing.distance_m);
    for (const Octaves& values : {at.t30, at.edt, at.c50, at.drr}) {
      for (const double value : values)
        file.print(",{}", std::isnan(value) ? "" : fmt::format("{:.4f}", value));
    }
  }
  file.print("\n");
  file.close();
}

void write_wav(const fs::path& path, const ImpulseResponse& response) {
  io::write_wav(path, response.rir.values, static_cast<int>(response.rir.shape[0]),
                response.sample_rate);
}

void write_points(const fs::path& path, const char* role, const std::vector<Vec3d>& points) {
  io::OutputFile file(path);
  for (std::size_t i = 0; i < points.size(); ++i)
    file.print("{0} {1}_{0} {2} {3} {4}\n", i, role, points[i].x, points[i].y, points[i].z);
  file.close();
}

void scale_to_n3d(NdArray& rir) {
  for (std::size_t i = 0; i < rir.values.size(); ++i) {
    const std::size_t channel = i / rir.shape[1];
    rir.values[i] *= std::sqrt(2 * std::floor(std::sqrt(static_cast<float>(channel))) + 1);
  }
}

/// The authors' loader takes only folders named (line|grid)N_materials_K, and counts the geometries
/// of each kind from 0. What is not a line of rooms is called a grid.
std::vector<std::string> mras_names(const io::Dataset& dataset) {
  std::optional<sim::ApartmentSettings> apartments;
  if (const std::string& job = dataset.provenance().job; !job.starts_with("[import]"))
    apartments = io::parse_job(job, dataset.folder().string()).apartments;
  const sim::Pattern pattern = apartments ? apartments->pattern : sim::Pattern::grid;
  const int kinds = pattern == sim::Pattern::both ? 2 : 1;
  std::map<std::int64_t, int> variants;
  std::vector<std::string> names;
  for (std::int64_t scene = 0; scene < dataset.scene_count(); ++scene) {
    const std::int64_t geometry = dataset.entry(scene).geometry_id;
    const bool is_line = pattern != sim::Pattern::grid && geometry % kinds == 0;
    names.push_back(fmt::format("{}{}_materials_{}", is_line ? "line" : "grid", geometry / kinds,
                                variants[geometry]++));
  }
  return names;
}

void write_mras_scene(const fs::path& folder, std::int64_t index, Rows& rows) {
  const io::SceneEntry& entry = rows.dataset.entry(index);
  const std::int64_t first = std::max(entry.first_row, rows.range.first);
  const std::int64_t end = std::min(rows.dataset.rows(index).end(), rows.range.end());
  if (first >= end) return;
  create_directory(folder);
  create_directory(folder / "outputs");
  const sim::Scene scene = rows.dataset.scene(index);
  io::write_obj(folder / "combined.obj", scene.mesh);
  write_points(folder / "sources.txt", "sources", scene.sources);
  write_points(folder / "listeners.txt", "listener", scene.receivers);
  io::OutputFile number(folder / kSceneNumberFile);
  number.print("{}\n", index);
  number.close();
  rows.each({first, end - first}, [&](std::int64_t row, ImpulseResponse response) {
    if (response.rir.values.empty()) return;
    scale_to_n3d(response.rir);
    const auto [source, receiver] = std::lldiv(row - entry.first_row, entry.receivers);
    write_wav(folder / "outputs" / fmt::format("ir_T#0_L#{}_S#{}.wav", receiver, source), response);
  });
}

}  // namespace

Exported export_csv(const Export& task) {
  Rows rows(task, false);
  return rows.write([&](const fs::path& path) { write_table(path, rows, false); });
}

Exported export_wav(const Export& task) {
  Rows rows(task, true);
  return rows.write([&](const fs::path& folder) {
    create_directory(folder);
    rows.each(rows.range, [&](std::int64_t row, const ImpulseResponse& response) {
      write_wav(folder / wav_name(row), response);
    });
    write_table(folder / "responses.csv", rows, true);
  });
}

Exported export_sofa(const Export& task) {
  Rows rows(task, true);
  const auto [name, sample_rate, channels] = rows.responses.format();
  io::SofaWriter::Header header{
      rows.range.count,
      1,
      sample_rate,
      {},
      name == "ambisonic" ? "The receivers are ambisonic channels, ACN/SN3D" : name};
  std::ranges::transform(channels, std::back_inserter(header.channels_m), vec_of);
  rows.each(
      rows.range, [](std::int64_t, const ImpulseResponse& at) { return at.rir.shape[1]; },
      [&](std::int64_t length) { header.samples = std::max(header.samples, length); });
  rows.absent = 0;
  return rows.write([&](const fs::path& path) {
    io::SofaWriter writer(path, header);
    rows.each(
        rows.range, [](std::int64_t, ImpulseResponse at) { return at; },
        [&](const ImpulseResponse& at) {
          writer.add(at.rir.values, vec_of(at.source), vec_of(at.receiver),
                     {at.orientation[0], at.orientation[1], at.orientation[2]});
        });
    writer.close();
  });
}

Exported export_mras(const Export& task) {
  Rows rows(task, true);
  const std::string format = rows.responses.format().name;
  if (format != "mono" && format != "ambisonic") {
    throw InputError(fmt::format(
        "{}: MRAS holds mono or ambisonic responses, not {} ones; see --set response.format",
        task.dataset.string(), format));
  }
  const std::vector<std::string> names = mras_names(rows.dataset);
  return rows.write([&](const fs::path& root) {
    create_directory(root);
    for (std::int64_t scene = 0; scene < std::ssize(names); ++scene)
      write_mras_scene(root / names[scene], scene, rows);
  });
}

void export_onnx(const std::string& model, const fs::path& output) {
  const LoadedNetwork loaded = load_network(model);
  std::vector<learn::Graph::End> inputs;
  inputs.reserve(loaded.inputs.size());
  for (const auto& [name, node, side] : loaded.inputs) inputs.push_back({name, node.channels});
  io::write_whole(output, io::onnx_bytes(loaded.network->graph(inputs), fs::path(model).stem()),
                  io::Replaces::nothing());
}

}  // namespace echofield::workflows
