"""Damage is refused by name, in both formats, and never reads as data."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from small_jobs import box_job, digests, settings, shards

import echofield as ef

STORED = Path(__file__).parent / "stored" / "datasets-0.2.0"
STORES = {
    "samples": (),
    "rir": ("response.seconds=0.1",),
    "echograms/values": ("response.store=echograms",),
}


@pytest.fixture(scope="module")
def made(echofield, tmp_path_factory):
    """A dataset of two shards for each array that can hold the responses."""
    folder = tmp_path_factory.mktemp("damage")
    job = box_job(folder, sources=2, receivers=260, rays=200)
    for array, changes in STORES.items():
        echofield("simulate", job, "-o", folder / array, *settings(*changes))
    return folder


def spoil(path, array):
    """Changes one bit in the middle of an array."""
    with h5py.File(path) as file:
        place = file[array].id.get_offset() + file[array].nbytes // 2
    data = bytearray(path.read_bytes())
    data[place] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("array", STORES)
def test_a_damaged_row_is_refused_and_the_others_are_read(echofield, made, tmp_path, array):
    out = shutil.copytree(made / array, tmp_path / "out")
    shard = shards(out)[1]
    spoil(shard, array)
    before, after, refused = ef.open(made / array), ef.open(out), []
    for row in range(len(after)):
        try:
            assert np.array_equal(after[row].rir, before[row].rir)
        except ValueError as error:
            assert f"{shard}: this shard is damaged in row {row};" in str(error)
            refused.append(row)
    assert len(refused) == 1
    assert str(shard) in echofield.refuses("info", out)
    words = ("export", out, "--to", "wav", "--rows", "260:520", "-o", tmp_path / "wavs")
    assert str(shard) in echofield.refuses(*words)
    assert echofield("verify", out, check=False).stdout == f"{shard}: damaged\n"

    job = ("simulate", made / "job.toml", "-o", out, *settings(*STORES[array]))
    assert "other parts" in echofield(*job, "--part", "0/2").stdout
    echofield(*job)
    assert digests(out) == digests(made / array)


@pytest.mark.parametrize(
    "array", ["parameters/t30", "source", "sample_offsets", "checksums", "scenes/vertices/values"]
)
def test_a_damaged_table_is_refused(made, tmp_path, array):
    out = shutil.copytree(made / "samples", tmp_path / "out")
    spoil(shards(out)[0], array)
    with pytest.raises(ValueError, match=f"{shards(out)[0].name}: this shard is damaged"):
        ef.open(out)[0]


@pytest.mark.parametrize("array", ["shards/first_row", "scenes/geometry", "parameters/c50"])
def test_a_damaged_index_is_refused(made, tmp_path, array):
    out = shutil.copytree(made / "samples", tmp_path / "out")
    spoil(out / "dataset.h5", array)
    with pytest.raises(ValueError, match="dataset.h5: it is damaged"):
        ef.open(out)


def old_job(name, folder):
    """A copy of a stored dataset, and the command that would make it."""
    out = shutil.copytree(STORED / name, folder / "out")
    with h5py.File(out / "dataset.h5") as file:
        (folder / "job.toml").write_text(file.attrs["job"])
    return out, ("simulate", folder / "job.toml", "-o", out)


@pytest.mark.parametrize(
    ("name", "array"), [("waveforms", "samples"), ("echograms", "echograms/values")]
)
def test_damage_to_another_builds_dataset_is_refused_untouched(echofield, tmp_path, name, array):
    out, words = old_job(name, tmp_path)
    spoil(shards(out)[0], array)
    before = digests(out)
    with pytest.raises(ValueError, match="this shard is damaged"):
        ef.open(out)[0]
    assert f"{shards(out)[0]}: it is damaged, but" in echofield.refuses(*words, ranks=2)
    assert digests(out) == before


def test_another_builds_index_is_written_again(echofield, tmp_path):
    out, words = old_job("waveforms", tmp_path)
    with h5py.File(out / "dataset.h5", "r+") as file:
        file["split"] = [0, 1]
    assert "added to" in echofield.refuses("info", out)
    echofield(*words)
    assert (out / "dataset.h5.old").exists()
    assert digests(out / "shards") == digests(STORED / "waveforms" / "shards")
    assert np.array_equal(ef.open(out)[1].rir, ef.open(STORED / "waveforms")[1].rir)


def arrays(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(
            lambda name, item: found.update({name: item[:]} if hasattr(item, "shape") else {})
        )
    return found


@pytest.mark.parametrize("array", STORES)
def test_in_h5py_only_the_responses_need_the_shards(made, tmp_path, array):
    out = shutil.copytree(made / array, tmp_path / "out")
    whole = arrays(out / "dataset.h5")
    assert whole["scenes/transmission/values"].shape == (3, 8)
    shutil.rmtree(out / "shards")
    left = arrays(out / "dataset.h5")
    if "rir" in whole:
        assert np.isfinite(whole.pop("rir")).all()
        within = np.arange(left["rir"].shape[2]) < left["length"][:, None]
        assert np.isnan(left["rir"][:, 0][within]).all()
    else:
        assert (left[array] == 255).all() and (whole.pop(array) != 255).any()
    for name, values in whole.items():
        np.testing.assert_array_equal(left[name], values, err_msg=name)


def test_h5py_without_file_handles_reads_no_silence(echofield, tmp_path):
    out = tmp_path / "out"
    echofield("simulate", box_job(tmp_path, sources=12, receivers=256, rays=100), "-o", out)
    script = """import sys, h5py, numpy as np
peaks = np.abs(h5py.File(sys.argv[1])["rir"][:]).max(axis=(1, 2))
print((peaks > 0).sum(), np.isnan(peaks).sum())"""
    done = subprocess.run(
        [sys.executable, "-c", script, out / "dataset.h5"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (10, 10)),
        capture_output=True,
        check=True,
    )
    read, lost = map(int, done.stdout.split())
    assert read > 0 and lost > 0 and read + lost == 12 * 256


@pytest.mark.parametrize("name", ["samples", "waveforms"])
def test_a_shard_that_is_cut_off_while_it_is_open_is_refused(made, tmp_path, name):
    out = shutil.copytree((made if name in STORES else STORED) / name, tmp_path / "out")
    data = ef.open(out)
    assert data[0].rir.any()
    os.truncate(shards(out)[0], 5000)
    with pytest.raises(ef.InputError, match="cut off"):
        data[1]
