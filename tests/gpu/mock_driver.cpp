// The few calls of NVIDIA's libcuda.so.1 that list GPUs, over a made-up machine:
//   MOCK_GPUS=90,90,80     each GPU's architecture; one that ends in "p" prohibits computing
//   MOCK_DRIVER=13000      the driver's CUDA version
//   MOCK_INIT_ERROR=803    what cuInit returns
//   MOCK_LOG=FILE          gets a line for each cuInit
// As in the real one, CUDA_VISIBLE_DEVICES picks and orders them, up to its first bad entry.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace {

constexpr int kInvalidValue = 1;
constexpr int kNotInitialized = 3;
constexpr int kNoDevice = 100;

struct MockGpu {
  int number;
  int architecture;
  bool is_prohibited;
};
std::vector<MockGpu> visible;

std::string variable(const char* name, const char* preset) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : preset;
}

std::vector<std::string> split(const std::string& list) {
  std::vector<std::string> items;
  std::istringstream stream(list);
  for (std::string item; std::getline(stream, item, ',');) items.push_back(item);
  return items;
}

std::vector<MockGpu> find_visible() {
  std::vector<MockGpu> all;
  for (const std::string& item : split(variable("MOCK_GPUS", "90"))) {
    all.push_back({static_cast<int>(all.size()), std::stoi(item), item.ends_with('p')});
  }
  if (std::getenv("CUDA_VISIBLE_DEVICES") == nullptr) return all;
  std::vector<MockGpu> picked;
  for (const std::string& item : split(variable("CUDA_VISIBLE_DEVICES", ""))) {
    const int number = std::stoi(item);
    if (number < 0 || number >= std::ssize(all)) break;
    picked.push_back(all[number]);
  }
  return picked;
}

}  // namespace

extern "C" {

int cuInit(unsigned flags) {
  std::ofstream(variable("MOCK_LOG", "/dev/null"), std::ios::app) << "cuInit\n";
  if (flags != 0) return kInvalidValue;
  if (const int error = std::stoi(variable("MOCK_INIT_ERROR", "0")); error != 0) return error;
  visible = find_visible();
  return visible.empty() ? kNoDevice : 0;
}

int cuGetErrorString(int /*error*/, const char** text) {
  *text = "a mock error";
  return 0;
}

int cuDriverGetVersion(int* version) {
  *version = std::stoi(variable("MOCK_DRIVER", "13000"));
  return 0;
}

int cuDeviceGetCount(int* count) {
  *count = static_cast<int>(visible.size());
  return visible.empty() ? kNotInitialized : 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return ordinal >= 0 && ordinal < std::ssize(visible) ? 0 : kInvalidValue;
}

int cuDeviceGetName(char* name, int bytes, int device) {
  std::snprintf(name, bytes, "Mock GPU %d", visible.at(device).number);
  return 0;
}

int cuDeviceGetUuid_v2(unsigned char* uuid, int device) {
  std::fill_n(uuid, 16, 0xA0);
  uuid[15] = static_cast<unsigned char>(visible.at(device).number);
  return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const MockGpu& gpu = visible.at(device);
  switch (attribute) {
    case 20:
      *value = gpu.is_prohibited ? 2 : 0;
      return 0;
    case 75:
      *value = gpu.architecture / 10;
      return 0;
    case 76:
      *value = gpu.architecture % 10;
      return 0;
    default:
      return kInvalidValue;
  }
}

}  // extern "C"
