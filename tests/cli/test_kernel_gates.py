"""The gates of tests/gpu/kernel_gates.py, on small kernels that need nvcc but no Kokkos."""

import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

KERNELS = """
template <class Kernel> __global__ void run(Kernel kernel) { kernel(); }
template <class Kernel>
__global__ void __launch_bounds__(1024, 2) squeeze(Kernel kernel) { kernel(); }
template <class Kernel> __global__ void launch_constant_memory(Kernel kernel) { kernel(); }

namespace echofield {
template <class Work> struct RayTracer : Work {};
struct Adds {
  unsigned long long* total;
  __device__ void operator()() const { atomicAdd(total, threadIdx.x); }
};
struct Swaps {
  int* value;
  __device__ __noinline__ void swap() const { atomicCAS(value, 0, 1); }
  __device__ void operator()() const { swap(); }
};
template <int N> struct Holds {
  volatile float* values;
  __device__ void operator()() const {
    float held[N];
#pragma unroll
    for (int i = 0; i < N; ++i) held[i] = values[i];
#pragma unroll
    for (int i = 0; i < N; ++i) values[i] = held[N - 1 - i];
  }
};
struct Stacks {
  int* values;
  __device__ void operator()() const {
    int held[300];
    for (int i = 0; i < values[0]; ++i) held[i] = values[i];
    values[0] = held[values[1]];
  }
};
struct Waits : Adds {};
}

using namespace echofield;
template __global__ void run(RayTracer<Adds>);
template __global__ void run(RayTracer<Swaps>);
template __global__ void run(Swaps);
template __global__ void run(RayTracer<Holds<160>>);
template __global__ void run(Holds<160>);
template __global__ void squeeze(Holds<60>);
template __global__ void run(Stacks);
template __global__ void launch_constant_memory(Waits);
"""


def gates(kokkos, *files):
    return subprocess.run(
        [sys.executable, ROOT / "tests" / "gpu" / "kernel_gates.py", *files],
        env=os.environ | {"Kokkos_ROOT": str(kokkos)},
        capture_output=True,
        text=True,
        check=False,
    )


def test_the_gates_are_skipped_without_a_cuda_kokkos(tmp_path):
    done = gates(tmp_path)
    assert done.returncode == 77 and done.stdout.startswith("Skipped")


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not in PATH")
def test_each_gate_stops_the_kernel_that_it_is_for(tmp_path):
    for name, text in {
        "include/KokkosCore_config.h": "",
        "lib/KokkosConfigCommon.cmake": "set(Kokkos_CUDA_ARCHITECTURES 90)",
        "kernels.cpp": KERNELS,
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    done = gates(tmp_path, tmp_path / "kernels.cpp")
    assert done.returncode == 1
    rows = [line.split(None, 4)[4].split("  FAILED: ") for line in done.stdout.splitlines()[1:-1]]
    assert {name: faults for name, *faults in rows} == {
        "RayTracer<Adds>": [],
        "RayTracer<Swaps>": ["compare-and-swap"],
        "Swaps": [],
        "RayTracer<Holds<160>>": ["over 128 registers"],
        "Holds<160>": [],
        "Holds<60>": ["spills"],
        "Stacks": ["over 1024 bytes of stack"],
        "Waits": ["not passed as an argument: see without_waiting"],
    }, done.stderr
