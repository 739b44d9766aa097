// Runs its arguments as a command if there is a GPU, and otherwise exits as a skipped test does.

#include <cuda_runtime_api.h>
#include <unistd.h>

#include <cstdio>

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  if (argc < 2) return 2;
  int gpus = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&gpus); status != cudaSuccess || gpus == 0) {
    std::printf("skipped, since there is no GPU: %s\n", cudaGetErrorString(status));
    return kSkipped;
  }
  execv(argv[1], argv + 1);
  std::perror(argv[1]);
  return 1;
}
