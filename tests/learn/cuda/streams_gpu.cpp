// Needs one GPU. Several are compared with one by the GPU check, which starts ranks.

#include "learn/cuda/runtime.hpp"
#include "learn/tensor/operations.hpp"
#include "learn/train/nccl.hpp"
#include "tests/support/catch.hpp"

using namespace echofield;
using namespace echofield::learn;

namespace {

/// Large enough that the host runs well ahead of the kernels.
constexpr Shape kLarge{1, 1, 1, 1 << 24};

void double_often(Tensor& values, int times) {
  for (int i = 0; i < times; ++i) operations::add(values, values, values);
}

}  // namespace

TEST_CASE("a side stream follows and leads the kernels when told to") {
  Tensor values, copied;
  values.assign(kLarge, std::vector<float>(kLarge.size(), 1));
  copied.reshape(kLarge);
  cuda::SideStream side;
  double_often(values, 20);
  side.follow_kernels();
  for (int i = 0; i < 20; ++i) {
    cuda::check(cudaMemcpyAsync(copied.data(), values.data(), kLarge.size() * sizeof(float),
                                cudaMemcpyDeviceToDevice, side.get()),
                "copy");
  }
  side.lead_kernels();
  double_often(copied, 2);
  CHECK(std::ranges::count(copied.to_host(), float{1 << 22}) == kLarge.size());
}

#ifdef ECHOFIELD_NCCL
TEST_CASE("NCCL connects a team of one, whose sums change nothing") {
  Team team;
  std::size_t id_bytes = 0;
  team.broadcast = [&](std::span<char> id) { id_bytes = id.size(); };
  const auto allreduce = cuda::nccl_allreduce(team);
  CHECK(id_bytes > 0);
  const std::vector<float> values{1, 2, 3, 4, 5};
  DeviceArray<float> on_device("values", values);
  allreduce->start(on_device, 3, 2);
  allreduce->start(on_device, 0, 3);
  allreduce->finish();
  allreduce->wait();
  CHECK(on_device.to_host() == values);
}
#endif
