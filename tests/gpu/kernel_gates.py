#!/usr/bin/env python3
"""Compiles kernels with nvcc, prints what each needs of a GPU, and fails if that is too much.

It needs no GPU. Kokkos_ROOT names a Kokkos with CUDA; without one, the status is 77, for skipped.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SKIPPED = 77
RAY_KERNEL = "RayTracer"
MOST_RAY_REGISTERS = 128
MOST_STACK_BYTES = 1024


@dataclass
class Kernel:
    name: str
    registers: int
    stack_bytes: int
    spilled_bytes: int
    swaps: int
    is_an_argument: bool

    def follows_rays(self) -> bool:
        return re.search(rf"\b{RAY_KERNEL}\b", self.name) is not None

    def faults(self) -> Iterator[str]:
        if self.follows_rays() and self.swaps:
            yield "compare-and-swap"
        if self.follows_rays() and self.registers > MOST_RAY_REGISTERS:
            yield f"over {MOST_RAY_REGISTERS} registers"
        if self.spilled_bytes:
            yield "spills"
        if self.stack_bytes > MOST_STACK_BYTES:
            yield f"over {MOST_STACK_BYTES} bytes of stack"
        if not self.is_an_argument:
            yield "not passed as an argument: see without_waiting"


def kokkos_options(prefix: Path) -> list[str] | None:
    """What Kokkos's CMake target would add; None unless it is for CUDA."""
    headers = list(prefix.glob("include/**/KokkosCore_config.h"))
    settings = "".join(p.read_text() for p in prefix.glob("lib*/**/KokkosConfigCommon.cmake"))
    found = re.search(r"Kokkos_CUDA_ARCHITECTURES (\d+)", settings)
    if not headers or not found:
        return None
    options = [f"-arch=sm_{found[1]}", "-isystem", str(headers[0].parent)]
    options += ["-extended-lambda", "-expt-relaxed-constexpr"]
    if re.search(r"^#define KOKKOS_ENABLE_OPENMP$", headers[0].read_text(), re.MULTILINE):
        options += ["-Xcompiler", "-fopenmp"]
    return options


def project_options() -> list[str]:
    lines = (ROOT / "cmake" / "nvcc-options.txt").read_text().splitlines()
    own = [word for line in lines if not line.startswith("#") for word in line.split()]
    return [
        *own,
        "-std=c++20",
        "-DNDEBUG",
        "-DECHOFIELD_CUDA",
        "-DECHOFIELD_GPU_LAYOUT",
        f"-I{ROOT}",
    ]


def short_name(full: str) -> str:
    """The functor, with the pattern if it is not a plain loop, and the launch bounds."""
    name = full.replace("(anonymous namespace)::", "")
    pattern = re.search(r"Impl::Parallel(\w+)<", name)
    bounds = re.search(r"LaunchBounds<(\d+)u, (\d+)u>", name)
    start = name.index("echofield::")
    depth, end = 0, start
    while end < len(name) and (depth > 0 or name[end] not in ",>("):
        depth += {"<": 1, ">": -1}.get(name[end], 0)
        end += 1
    name = re.sub(r"\w+::", "", name[start:end]).replace(" >", ">").strip()
    if pattern and pattern[1] != "For":
        name += f" ({pattern[1].lower()})"
    if bounds and bounds.groups() != ("128", "1"):
        name += f" [{bounds[1]} x {bounds[2]}]"
    return name


def reached_from(entry: str, bodies: dict[str, str]) -> set[str]:
    """The entry and the functions that were not inlined into it."""
    reached, waiting = set(), [entry]
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting += [word for word in set(re.findall(r"[\w$]+", bodies[name])) if word in bodies]
    return reached


def kernels_of(report: str, ptx: str) -> Iterator[Kernel]:
    head = r"^(?:\.\w+ )*\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)[^;{]*\{(.*?)^\}"
    bodies = dict(re.findall(head, ptx, re.MULTILINE | re.DOTALL))
    # Each part also covers the functions that its entry calls.
    for part in report.split("Compiling entry function '")[1:]:
        entry = part.split("'")[0]
        full = subprocess.check_output(["c++filt", "--no-recurse-limit", entry], text=True).strip()
        if "echofield::" not in full:  # Kokkos's own
            continue
        yield Kernel(
            name=short_name(full),
            registers=int(re.findall(r"Used (\d+) registers", part)[0]),
            stack_bytes=max(map(int, re.findall(r"(\d+) bytes (?:cumulative )?stack", part))),
            spilled_bytes=sum(map(int, re.findall(r"(\d+) bytes spill stores", part))),
            swaps=sum(
                len(re.findall(r"\batom(?:\.[\w:]+)*\.cas\b", bodies[name]))
                for name in reached_from(entry, bodies)
            ),
            is_an_argument=not re.search(r"launch_(constant|global)_memory", entry),
        )


def compile_file(source: Path, options: list[str]) -> list[Kernel]:
    with tempfile.TemporaryDirectory() as folder:
        command = ["nvcc", "-x", "cu", "-c", "--keep", "-Xptxas", "-v", *options, str(source)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{done.stdout}{done.stderr}nvcc could not compile {source}")
        (ptx,) = Path(folder).glob("*.ptx")
        return list(kernels_of(done.stdout + done.stderr, ptx.read_text()))


def print_row(*cells: object) -> None:
    print("{:>9} {:>6} {:>7} {:>5}  {}".format(*cells), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="by default, every *_kernels.cpp")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()

    prefix = os.environ.get("Kokkos_ROOT")
    kokkos = kokkos_options(Path(prefix).resolve()) if prefix else None
    if kokkos is None or not shutil.which("nvcc"):
        cause = "nvcc is not in PATH" if kokkos else "Kokkos_ROOT names no Kokkos with CUDA"
        print(f"Skipped, since {cause}. No kernel was compiled for a GPU.")
        return SKIPPED

    every = [path for top in ("sim", "learn") for path in (ROOT / top).rglob("*_kernels.cpp")]
    sources = [path.resolve() for path in arguments.files] or sorted(every)
    options = kokkos + project_options()
    kernels = []
    print_row("registers", "stack", "spilled", "swaps", "kernel")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for found in pool.map(lambda source: compile_file(source, options), sources):
            kernels += found
            for k in sorted(found, key=lambda kernel: kernel.name):
                verdict = "".join(f"  FAILED: {fault}" for fault in k.faults())
                print_row(k.registers, k.stack_bytes, k.spilled_bytes, k.swaps, k.name + verdict)
    if not arguments.files and not any(kernel.follows_rays() for kernel in kernels):
        sys.exit(f"No kernel is named {RAY_KERNEL}, so its gates were not applied.")
    failed = sum(any(kernel.faults()) for kernel in kernels)
    print(f"{failed} of {len(kernels)} kernels failed, for {kokkos[0].removeprefix('-arch=')}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
