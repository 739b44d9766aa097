#include "io/hdf5/hdf5.hpp"

#include "sim/core/error.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/input_files.hpp"

using namespace echofield;
namespace hdf5 = io::hdf5;

TEST_CASE("HDF5 arrays and attributes read back as they were written") {
  const test::InputFiles scratch;
  const std::vector<float> values{1, 2, 3, 4, 5, 6};
  auto out = hdf5::File::create(scratch / "a.h5");
  out.write("deep/down/values", values, {3, 2});
  out.write("empty", std::vector<double>{});
  out.set_attribute("text", "Küche \"1\"\n");
  out.set_attribute("seed", ~std::uint64_t{0});
  out.close();

  const auto in = hdf5::File::open(scratch / "a.h5");
  CHECK(in.names() == std::vector<std::string>{"deep", "empty"});
  CHECK(in.read<float>("deep/down/values") == values);
  CHECK(in.array("deep/down/values").read<double>(1, 2) == std::vector<double>{3, 4, 5, 6});
  CHECK(in.read<double>("empty").empty());
  CHECK(in.attribute<std::string>("text") == "Küche \"1\"\n");
  CHECK(in.attribute<std::uint64_t>("seed") == ~std::uint64_t{0});
  CHECK_FALSE(in.has("no/such/array"));

  CHECK_THROWS_WITH(in.array("deep/up"), ContainsSubstring("a.h5: /deep/up: it is missing"));
  CHECK_THROWS_AS(in.array("deep/down/values").read<float>(2, 2), InputError);
  CHECK_THROWS_AS(in.attribute<int>("text"), InputError);
  CHECK_THROWS_AS(in.attribute<std::string>("seed"), InputError);
}

TEST_CASE("a missing, foreign or cut-off HDF5 file is bad input") {
  const test::InputFiles scratch;
  CHECK_THROWS_WITH(hdf5::File::open(scratch / "none.h5"),
                    ContainsSubstring("none.h5") && ContainsSubstring("No such file"));
  CHECK_THROWS_AS(hdf5::File::open(scratch.write("text.h5", "hello")), InputError);

  auto out = hdf5::File::create(scratch / "cut.h5");
  out.write("values", std::vector<float>(10000));
  out.close();
  std::filesystem::resize_file(scratch / "cut.h5", 20000);
  CHECK_THROWS_WITH(hdf5::File::open(scratch / "cut.h5"),
                    ContainsSubstring("cut.h5") && ContainsSubstring("cut off"));
}
