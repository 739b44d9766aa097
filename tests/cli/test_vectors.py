"""The choice between AVX2 and AVX-512, which give different bits."""

import os
import subprocess
import sys

import h5py
import pytest
from conftest import ROOT
from small_jobs import box_job, digests, shards

AVX2 = {"ECHOFIELD_VECTORS": "avx2"}


@pytest.fixture(scope="module")
def made(echofield, tmp_path_factory):
    """A job, and the digests of its dataset by the number of lanes."""
    lanes = [echofield("devices", env=env).stdout for env in (AVX2, {})]
    if "8 lanes" not in lanes[0] or "16 lanes" not in lanes[1]:
        pytest.skip("this build or this processor has only one kind of vectors")
    folder = tmp_path_factory.mktemp("vectors")
    job = box_job(folder, 5, 260)
    echofield("simulate", job, "-o", folder / "8", env=AVX2)
    echofield("simulate", job, "-o", folder / "16")
    return job, {count: digests(folder / str(count)) for count in (8, 16)}


def test_one_older_rank_makes_all_use_avx2(echofield, made, tmp_path):
    job, expected = made
    older = '[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 1 ] && export ECHOFIELD_VECTORS=avx2'
    wrapper = ["sh", "-c", older + '; exec "$@"', "sh"]
    echofield("simulate", job, "-o", tmp_path, ranks=3, wrapper=wrapper)
    assert digests(tmp_path) == expected[8] != expected[16]
    with h5py.File(tmp_path / "dataset.h5") as file:
        assert "8 lanes" in file.attrs["solver"]


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_resumed_run_uses_the_vectors_that_began_it(echofield, made, tmp_path, ranks):
    job, expected = made
    echofield("simulate", job, "-o", tmp_path, "--part", "1/2", env=AVX2)
    echofield("simulate", job, "-o", tmp_path, ranks=ranks)
    assert digests(tmp_path) == expected[8]


def test_an_older_processor_adds_nothing_to_a_newer_ones_dataset(echofield, made, tmp_path):
    echofield("simulate", made[0], "-o", tmp_path, "--part", "1/2")
    before = shards(tmp_path)
    assert "AVX-512" in echofield.refuses("simulate", made[0], "-o", tmp_path, env=AVX2)
    assert shards(tmp_path) == before


def test_python_chooses_as_the_program_does(echofield, made, tmp_path):
    script = """
import sys, echofield, numpy
rows = echofield.simulate(sys.argv[1])[7], echofield.simulate(sys.argv[1], sys.argv[2])[7]
assert numpy.array_equal(rows[0].rir, rows[1].rir)
print(hash(tuple(rows[0].rir[0].tolist())))
"""
    sums = {
        subprocess.check_output(
            [sys.executable, "-c", script, made[0], tmp_path / name],
            env={**os.environ, "ECHOFIELD_VECTORS": name, "PYTHONPATH": str(ROOT / "build/python")},
        )
        for name in ("avx2", "avx512")
    }
    assert len(sums) == 2
    assert "avx2 or avx512" in echofield.refuses("devices", env={"ECHOFIELD_VECTORS": "sse"})
