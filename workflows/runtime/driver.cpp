#include "workflows/runtime/driver.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>

namespace echofield::workflows {
namespace {

// From cuda.h, which a CPU build does not have. The driver's interface keeps them for good.
constexpr const char* kLibrary = "libcuda.so.1";
constexpr int kStubLibrary = 34;
constexpr int kNoDevice = 100;
constexpr int kComputeMode = 20;
constexpr int kProhibited = 2;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

constexpr int kToolkitMajor = ECHOFIELD_CUDA_MAJOR;
constexpr int kArchitecture = ECHOFIELD_CUDA_ARCHITECTURE;  ///< 90 for sm_90

/// It stays loaded, since a driver that has started has threads of its own.
class Driver {
 public:
  Driver() : library_(dlopen(kLibrary, RTLD_LAZY)) {
    if (library_ == nullptr) throw std::runtime_error(dlerror());
  }

  template <class... Values>
  int attempt(const char* name, Values... values) const {
    const auto function = reinterpret_cast<int (*)(Values...)>(dlsym(library_, name));
    if (function == nullptr) throw std::runtime_error(fmt::format("it lacks {}", name));
    return function(values...);
  }

  void check(const char* name, int status) const {
    if (status == 0) return;
    const char* text = nullptr;
    attempt("cuGetErrorString", status, &text);
    throw std::runtime_error(
        fmt::format("{} gave error {}, {}", name, status, text != nullptr ? text : "unknown"));
  }

  template <class... Values>
  void call(const char* name, Values... values) const {
    check(name, attempt(name, values...));
  }

  /// Calls a function that gives a number through its first argument.
  template <class... Values>
  int get(const char* name, Values... values) const {
    int result = 0;
    call(name, &result, values...);
    return result;
  }

 private:
  void* library_;
};

GpuSurvey none_visible() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return {.cause = visible == nullptr
                       ? "no GPU is visible"
                       : fmt::format("no GPU is visible with CUDA_VISIBLE_DEVICES={}", visible),
          .remedy = "ask for one (in Slurm, --gpus=1)"};
}

GpuSurvey list_gpus(const Driver& driver) {
  GpuSurvey survey = none_visible();
  std::vector<Gpu> usable;
  const int count = driver.get("cuDeviceGetCount");
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    const int device = driver.get("cuDeviceGet", ordinal);
    std::array<char, 256> name{};
    driver.call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    Gpu gpu{ordinal, {}, name.data()};
    driver.call("cuDeviceGetUuid_v2", gpu.uuid.data(), device);

    // Machine code runs on its own major version, from its minor version up.
    const int major = driver.get("cuDeviceGetAttribute", kCapabilityMajor, device);
    const int minor = driver.get("cuDeviceGetAttribute", kCapabilityMinor, device);
    if (major != kArchitecture / 10 || minor < kArchitecture % 10) {
      survey = passed_over(fmt::format("the {} is sm_{}{}, and this build is for sm_{}", gpu.name,
                                       major, minor, kArchitecture),
                           fmt::format("build with a Kokkos for sm_{}{}", major, minor));
    } else if (driver.get("cuDeviceGetAttribute", kComputeMode, device) == kProhibited) {
      survey = passed_over(fmt::format("the {} is set to prohibit computing", gpu.name),
                           "have its compute mode changed");
    } else {
      usable.push_back(std::move(gpu));
    }
  }
  return usable.empty() ? survey : GpuSurvey{std::move(usable)};
}

}  // namespace

bool has_driver() {
  void* library = dlopen(kLibrary, RTLD_LAZY);
  return library != nullptr && dlclose(library) == 0;
}

GpuSurvey ask_driver() {
  try {
    const Driver driver;
    const int status = driver.attempt("cuInit", 0U);
    if (status == kNoDevice) return none_visible();
    if (status == kStubLibrary) {
      return {.cause = fmt::format("{} is the toolkit's stub, and no NVIDIA driver", kLibrary),
              .remedy = "run on a GPU node, with no stubs folder in LD_LIBRARY_PATH"};
    }
    driver.check("cuInit", status);
    // Machine code from any toolkit of a major version runs on any driver of that version.
    if (const int version = driver.get("cuDriverGetVersion"); version / 1000 < kToolkitMajor) {
      return passed_over(
          fmt::format("the NVIDIA driver is for CUDA {}.{}, and this build needs {}.0",
                      version / 1000, version % 1000 / 10, kToolkitMajor),
          fmt::format("update the driver or build with CUDA {}", version / 1000));
    }
    return list_gpus(driver);
  } catch (const std::runtime_error& error) {
    return passed_over(fmt::format("the NVIDIA driver does not work: {}", error.what()),
                       "see what nvidia-smi says");
  }
}

}  // namespace echofield::workflows
