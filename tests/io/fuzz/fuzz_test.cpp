// Damages good files at random: a reader may accept or refuse the result, and do nothing else.
// ECHOFIELD_FUZZ sets the number of trials for each; long runs belong in the preset `sanitize`.

#include <array>
#include <functional>

#include "io/job/job_file.hpp"
#include "io/labels/labels.hpp"
#include "io/materials/materials.hpp"
#include "io/text/text.hpp"
#include "sim/core/random.hpp"
#include "sim/geometry/spaces.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/input_files.hpp"
#include "tests/support/mesh_samples.hpp"

using namespace echofield;
using namespace std::string_literals;

namespace {

std::string mutated(std::string text, Random& random) {
  constexpr std::array kWords{"\n",
                              "\r",
                              " ",
                              ",",
                              ";",
                              "\t",
                              "\"",
                              "'",
                              "-",
                              "\\",
                              "#",
                              "/",
                              ".",
                              "0",
                              "-1",
                              "1e308",
                              "1e-320",
                              "nan",
                              "inf",
                              "%",
                              "dB",
                              "k",
                              "[",
                              "]",
                              "{",
                              "=",
                              "\xff",
                              "1e14",
                              "1e-7",
                              "4294967296",
                              "99999999999999999999",
                              "\xef\xbb\xbf"};
  for (std::int64_t change = random.below(4); change >= 0 && !text.empty(); --change) {
    const std::int64_t at = random.below(std::ssize(text)),
                       length = 1 + random.below(1 << random.below(6));
    const char* word = kWords[random.below(kWords.size())];
    switch (random.below(8)) {
      case 0:
        text.erase(at, length);
        break;
      case 1:
        text.insert(at, word);
        break;
      case 2:
        text.replace(at, 1, word);
        break;
      case 3:
        text.insert(random.below(std::ssize(text)), text.substr(at, length));
        break;
      case 4:
        text[at] = static_cast<char>(random.bits());
        break;
      case 5:
        text.resize(at + text.size() / 2, '0');
        break;
      default:
        text[std::min(text.find_first_of("0123456789", at), text.size() - 1)] =
            static_cast<char>('0' + random.below(10));
    }
  }
  return text;
}

void fuzz(const std::string& name, const std::string& sample,
          const std::function<void(const std::filesystem::path&)>& read) {
  const char* asked = std::getenv("ECHOFIELD_FUZZ");
  const std::int64_t trials = asked != nullptr ? std::stoll(asked) : 300;
  const test::InputFiles files;
  REQUIRE(test::refusal([&] { read(files.write(name, sample)); }) == "(accepted)");
  for (std::int64_t trial = 0; trial < trials; ++trial) {
    Random random = Random(7).stream(trial);
    const std::string text = mutated(sample, random);
    CAPTURE(name, trial, text);
    const std::string outcome = test::refusal([&] { read(files.write(name, text)); });
    if (outcome != "(accepted)") REQUIRE_THAT(outcome, ContainsSubstring(name));
  }
}

void read_room(const std::filesystem::path& path) {
  const sim::Geometry geometry(io::read_mesh(path));
  if (norm(geometry.bounds().size()) < 20) sim::Spaces(geometry).place({1, 1, 1});
}

}  // namespace

TEST_CASE("damaged meshes are read or refused") {
  const std::string corners = "0 0 0\n2 0 0\n2 2 0\n0 2 0\n0 0 1.5\n2 0 1.5\n2 2 1.5\n0 2 1.5\n";
  fuzz("room.obj",
       "o room\nv 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\nv 0 0 1.5\nv 2 0 1.5\nv 2 2 1.5\nv 0 2 1.5\nv "
       "1.9 0 1.5\nusemtl a\n"
       "f 1 2 3 4\ng side\nf 1/1 2/1 9/1 5/1\nusemtl b c\nf 2//1 3//1 7//1 6//1\nf 3 4 \\\n8 7\nf "
       "4 1 5 8\nf -5 -1 -4 -3 -2\nf 3 2 1\n",
       read_room);
  const auto header = [](const std::string& format, int vertices, int faces) {
    return "ply\nformat " + format + " 1.0\nelement vertex " + std::to_string(vertices) +
           "\nproperty uchar x\nproperty char y\nproperty float z\nelement face " +
           std::to_string(faces) + "\nproperty list uchar uchar vertex_indices\nend_header\n";
  };
  fuzz("room.ply", header("ascii", 8, 4) + corners + "4 0 1 2 3\n4 0 1 5 4\n3 1 2 6\n4 4 5 6 7\n",
       read_room);
  fuzz("room.ply",
       header("binary_little_endian", 4, 2) +
           "\0\0\0\0\0\0\2\0\0\0\0\0\2\2\0\0\0\0\0\2\0\0\0\x40\4\0\1\2\3\3\0\1\3"s,
       read_room);
}

TEST_CASE("damaged STL, glTF and COLLADA files are read or refused") {
  fuzz("room.stl",
       "solid a\n"s + test::kTextFacet + "endsolid\nsolid b c\n" + test::kTextFacet + "endsolid",
       read_room);
  fuzz("room.stl", test::binary_stl("solid"), read_room);
  const std::string gltf = test::gltf(
      R"({"mesh":0,"children":[1],"rotation":[0,1,0,1]},{"mesh":1,"translation":[1,0,1],
      "extensions":{"EXT_mesh_gpu_instancing":{"attributes":{"TRANSLATION":2}}}})");
  fuzz("room.gltf", gltf, read_room);
  const auto length = static_cast<std::uint32_t>(gltf.size());
  fuzz("room.glb", "glTF" + test::raw_bytes(std::array{2U, 20 + length, length}) + "JSON" + gltf,
       read_room);
  fuzz("room.dae",
       test::collada(R"(<node id="a"><rotate>0 0 1 30</rotate><instance_geometry url="#g"/></node>
         <node><matrix>1 0 0 2 0 1 0 0 0 0 1 0 0 0 0 1</matrix><instance_node url="#a"/></node>)",
                     R"(<asset><unit meter="0.5"/></asset>)"),
       read_room);
}

TEST_CASE("damaged tables are read or refused") {
  Warnings warnings;
  fuzz("materials.csv",
       "Title\n\nMaterial;Kind;125;250 "
       "Hz;500;1k;2000;4000\n\"a;b\";absorption;0,1;0,2;30%;0,4;0,5;0,6\n"
       "\"A;b\";transmission;20 dB;0,01;0;0;0;0\ndefault;scattering;1;1;1;1;1;1\n",
       [&](const auto& path) { io::read_materials(path, warnings); });
  fuzz("materials.csv",
       "name,type,63,125,160,200,250,315,400,500,630,800,1k,1250,1600,2k,2500,3150,scattering (%)\n"
       "Tür,absorption,1,.1,.1,.2,.2,.2,.3,.3,.3,.4,.4,.4,.5,,.5,.6,30\n",
       [&](const auto& path) { io::read_materials(path, warnings); });
  fuzz("positions.csv",
       "role,name,x (m),y,z,yaw\n,,m,m,m,\nsource,\"a\nb\",1.5 m,2,3,4\nreceiver,,1,2,1e0,90°\n",
       [&](const auto& path) { io::read_positions(path, true, warnings); });
  fuzz("labels.csv",
       "file,azimuth_deg,elevation_deg,distance_m\nlabels.csv,-30,0,1.5\n./labels.csv,45,,\n",
       [&](const auto& path) { io::read_labels(path, warnings); });
}

TEST_CASE("damaged jobs are read or refused, and what is read is itself a job") {
  const auto read = [](const std::filesystem::path& path) {
    const io::JobFile job = io::parse_job(io::read_text(path, io::kMaxJobBytes), path.string());
    REQUIRE(io::parse_job(job.text, "again").text == job.text);
  };
  fuzz("job.toml",
       "seed = 1\n[scene]\nmesh = 'a.glb'\nunits = \"mm\"\nexclude = [\"b*\"]\n[materials]\nfloor "
       "= \"carpet_thin\"\n"
       "\"w 1\" = { absorption = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6], transmission = 0.01 "
       "}\n[fit]\nt30_s = 0.5\nsource = [1, 1, 1]\n"
       "[source]\ndirectivity = 'omni'\nyaw_deg = [10]\n[positions]\nsources = [[1, 2, 1.5]]\ngrid "
       "= { spacing_m = 0.5 }\n"
       "[solver]\nrays = 2e4\n[response]\nformat = 'ambisonic'\norder = 2\n",
       read);
  fuzz("job.toml",
       "[scene]\ngenerator = 'apartments'\ncount = 10\nroom_size_m = [2.5, 4]\nwalls = "
       "['brickwork']\n",
       read);
}
