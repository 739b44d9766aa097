#include "learn/train/nccl.hpp"

#include <fmt/format.h>
#include <nccl.h>

#include <stdexcept>
#include <thread>

#include "learn/cuda/runtime.hpp"

namespace echofield::learn::cuda {
namespace {

void check_nccl(ncclResult_t result, const char* action) {
  if (result == ncclSuccess) return;
  // The result names only a kind of error. NCCL keeps the cause apart, for all communicators.
  throw std::runtime_error(fmt::format("NCCL could not {}: {} ({}); NCCL_DEBUG=WARN tells more",
                                       action, ncclGetErrorString(result),
                                       ncclGetLastError(nullptr)));
}

class Nccl final : public Allreduce {
 public:
  explicit Nccl(const Team& team) : abort_(team.abort) {
    ncclUniqueId id{};
    if (team.rank == 0) check_nccl(ncclGetUniqueId(&id), "make an id");
    team.broadcast(id.internal);
    ncclComm_t communicator = nullptr;
    check_nccl(ncclCommInitRank(&communicator, team.size, id, team.rank), "connect the GPUs");
    communicator_.reset(communicator);
  }

  std::string_view name() const override { return "NCCL"; }

  void start(DeviceArray<float>& values, std::size_t first, std::size_t count) override {
    stream_.follow_kernels();
    float* stretch = values.data() + first;
    check_nccl(ncclAllReduce(stretch, stretch, count, ncclFloat, ncclSum, communicator_.get(),
                             stream_.get()),
               "start a sum");
  }

  void finish() override { stream_.lead_kernels(); }

  /// A sum whose connection has broken never ends, so a plain wait would hang.
  void wait() override {
    cudaError_t status = cudaSuccess;
    while ((status = cudaStreamQuery(stream_.get())) == cudaErrorNotReady) {
      ncclResult_t state = ncclSuccess;
      check_nccl(ncclCommGetAsyncError(communicator_.get(), &state), "report its state");
      check_nccl(state, "sum the gradients");
      std::this_thread::yield();
    }
    check(status, "finish a step");
  }

  /// The others wait inside NCCL for sums that this rank will never start, and releasing the
  /// communicator needs all ranks. So the job ends here.
  void abandon(const std::exception_ptr& error) override { abort_(error); }

 private:
  std::function<void(const std::exception_ptr&)> abort_;
  SideStream stream_;  ///< making it selects the GPU, as NCCL needs
  Owned<ncclComm_t, ncclCommDestroy> communicator_;
};

}  // namespace

std::unique_ptr<Allreduce> nccl_allreduce(const Team& team) { return std::make_unique<Nccl>(team); }

}  // namespace echofield::learn::cuda
