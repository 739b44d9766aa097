"""The source keeps the shape that docs/architecture.md gives it."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FLOORS = ["sim", "learn", "io", "workflows", "python"]
INCLUDES = [
    (source.relative_to(ROOT), Path(header))
    for floor in FLOORS
    for source in (ROOT / floor).rglob("*.[ch]pp")
    for header in re.findall(r'^#include ["<](.+)[">]', source.read_text(), re.MULTILINE)
]


def test_includes_run_one_way_among_the_parts_of_every_folder():
    """A folder's own files are one of its parts, beside its subfolders."""
    needs = defaultdict(set)
    for source, header in INCLUDES:
        if header.parts[0] not in FLOORS or source.parent == header.parent:
            continue
        own, other = (*source.parent.parts, "*"), (*header.parent.parts, "*")
        depth = next(i for i, (a, b) in enumerate(zip(own, other, strict=False)) if a != b) + 1
        needs["/".join(own[:depth])].add("/".join(other[:depth]))
    assert "sim/core" in needs["sim/trace"]
    TopologicalSorter(needs).prepare()  # CycleError names the folders


@pytest.mark.parametrize(
    ("folder", "unknown"),
    [
        ("sim", "learn/|io/|workflows/|mpi|hdf5|filesystem|fstream"),
        ("learn", "io/|workflows/|mpi|hdf5|filesystem|fstream"),
        ("io", "workflows/|sim/render/|sim/motion/|sim/geometry/(geometry|spaces|bvh)"),
        ("workflows/library", "workflows/(?!library/)|mpi"),
        ("workflows/runtime", "workflows/(?!runtime/)|sim/(?!core/)|learn/"),
        ("workflows/datasets", "workflows/(tasks|cli)/|mpi"),
        ("workflows/tasks", "workflows/cli/|mpi"),
        ("python", "(sim|learn|io)/|workflows/(?!library/echofield)"),
    ],
)
def test_a_folder_includes_only_what_it_may_know(folder, unknown):
    own = [(source, header) for source, header in INCLUDES if source.is_relative_to(folder)]
    assert own
    assert [(source, header) for source, header in own if re.match(unknown, str(header))] == []
