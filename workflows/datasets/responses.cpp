#include "io/hdf5/hdf5.hpp"
#include "sim/core/device.hpp"
#include "workflows/datasets/simulate.hpp"
#include "workflows/library/read_job.hpp"

namespace echofield {

// The one part of the installed interface that writes a dataset.
Responses Responses::simulate(const JobSource& job, const std::filesystem::path& folder) {
  const auto device_lock = device::lock();
  const auto lock = io::hdf5::lock();
  workflows::simulate(workflows::Job(workflows::read_job(job)).fitted(), folder);
  return open(folder);
}

}  // namespace echofield
