"""What simulate writes, as plain h5py sees it, and how it treats the output folder."""

import shutil
import tomllib

import h5py
import numpy as np
import pytest
from small_jobs import box_job, digests, settings, shards


@pytest.fixture(scope="module")
def made(echofield, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    job = box_job(folder, sources=3, receivers=260)
    echofield("simulate", job, "-o", folder / "out")
    return job, folder / "out"


@pytest.fixture
def copy(made, tmp_path):
    return shutil.copytree(made[1], tmp_path / "moved 100% é")


def test_a_moved_folder_opens_from_anywhere(made, copy, monkeypatch):
    job = tomllib.loads(made[0].read_text())
    sources, receivers = (np.array(job["positions"][key]) for key in ("sources", "receivers"))
    monkeypatch.chdir("/")
    with h5py.File(copy / "dataset.h5") as file:
        assert file.attrs["format_version"] == 2
        assert file.attrs["sample_rate"] == 8000
        assert tomllib.loads(file.attrs["job"])["air"]["temperature_c"] == 20
        assert np.array_equal(file["scene"], np.zeros(780))
        assert np.array_equal(file["source"], np.repeat(sources, 260, axis=0))
        assert np.array_equal(file["receiver"], np.tile(receivers, (3, 1)))
        assert np.array_equal(file["scenes/receivers/values"], receivers)
        assert file["scenes/surface_names/values"][:].tobytes() == b"floor\0ceiling\0walls\0"
        assert list(file["traces/first_row"]) == [0, 260, 520]
        for name in ("t30", "edt", "c50", "drr"):
            assert file["parameters"][name].shape == (780, 6)
            assert np.isfinite(file["parameters"][name]).mean() > 0.9
        rir = file["rir"][:, 0]
        distance_m = np.linalg.norm(file["source"][:] - file["receiver"][:], axis=1)
    # Each row's first arrival belongs to that row's positions.
    onset = (np.abs(rir) > 0.4 / distance_m[:, None]).argmax(axis=1)
    assert np.abs(onset - distance_m / 343.2 * 8000).max() < 1.5


def test_rows_are_zero_past_their_length_and_that_takes_no_space(echofield, tmp_path):
    job = settings("scene.count=4", "positions.max_sources=1", "positions.grid.spacing_m=0.5")
    job += settings("solver.rays=512", "response.sample_rate=8000", "response.order=1")
    out = tmp_path / "out"
    echofield("simulate", "mras-small", "-o", out, *job, *settings("response.store=waveforms"))
    with h5py.File(out / "dataset.h5") as file:
        length = file["length"][:]
        assert file["rir"].shape == (len(length), 4, length.max())
        assert length.mean() < 0.9 * length.max()
        assert list(np.unique(file["scene"])) == [0, 1, 2, 3]
        whole = file["rir"][:]
        for row in range(0, len(length), 7):
            assert np.array_equal(file["rir"][row], whole[row])
            assert whole[row, :, length[row] * 9 // 10 : length[row]].any(axis=1).all()
            assert not whole[row, :, length[row] :].any()
    assert sum(path.stat().st_size for path in out.rglob("*.h5")) < 1.02 * 16 * length.sum()


@pytest.mark.parametrize("store", ["echograms", "parameters"])
def test_every_store_has_the_same_tables(echofield, made, tmp_path, store):
    echofield("simulate", made[0], "-o", tmp_path / "out", *settings(f"response.store={store}"))
    with h5py.File(tmp_path / "out/dataset.h5") as file, h5py.File(made[1] / "dataset.h5") as full:
        assert "rir" not in file
        for name in (
            "length",
            "source",
            "receiver",
            *(f"parameters/{p}" for p in full["parameters"]),
        ):
            assert np.array_equal(file[name], full[name], equal_nan=True)
        assert ("echograms" in file) == (store == "echograms")
        if store == "echograms":
            offsets = file["echograms/offsets"][:]
            assert (len(offsets), offsets[0], offsets[-1]) == (
                781,
                0,
                len(file["echograms/values"]),
            )
            assert (np.diff(offsets) > 0).all()


def test_info_describes_a_dataset(echofield, copy):
    text = echofield("info", copy).stdout
    assert "responses  780\n" in text
    assert "mono, 8000 Hz" in text
    with h5py.File(copy / "dataset.h5") as file:
        assert f"{np.nanmean(file['parameters/t30'][:, 0]):.2f} (" in text
        assert echofield("info", copy, "--job").stdout == file.attrs["job"]


def test_the_same_job_makes_only_what_is_missing(echofield, made, copy):
    first, second, third = shards(copy)
    untouched = first.stat().st_mtime_ns
    assert "there already" in echofield("simulate", made[0], "-o", copy).stdout

    second.unlink()
    assert f"{second}: this shard is missing" in echofield.refuses("info", copy)
    with h5py.File(copy / "dataset.h5") as file:
        assert file["length"][300] > 0 and np.isnan(file["rir"][300, 0, 0])
    third.write_bytes(third.read_bytes()[:-100])
    (copy / "shards" / f"{second.name}.unfinished-0badf00d").write_text("half")
    assert "the missing 520" in echofield("simulate", made[0], "-o", copy).stdout
    assert digests(copy) == digests(made[1])

    (copy / "dataset.h5").unlink()
    assert "unfinished" in echofield.refuses("info", copy)
    echofield("simulate", made[0], "-o", copy)
    assert digests(copy) == digests(made[1])
    assert first.stat().st_mtime_ns == untouched


@pytest.mark.parametrize("finished", [True, False])
def test_another_jobs_folder_is_refused_untouched(echofield, made, copy, tmp_path, finished):
    if not finished:
        (copy / "dataset.h5").unlink()
    before = digests(copy)
    assert "another job" in echofield.refuses("simulate", made[0], "-o", copy, *settings("seed=4"))

    job = box_job(tmp_path, sources=3, receivers=260)
    materials = tmp_path / "materials.csv"
    materials.write_text(materials.read_text().replace("0.25", "0.26"))
    assert "another job" in echofield.refuses("simulate", job, "-o", copy, ranks=2)
    assert digests(copy) == before


@pytest.mark.parametrize("name", ["dataset.h5", "shards", "h5py"])
def test_foreign_files_in_the_way_are_refused_untouched(echofield, made, tmp_path, name):
    if name == "h5py":
        name = "dataset.h5"
        with h5py.File(tmp_path / name, "w") as file:
            file["rir"] = [1.0]
    else:
        (tmp_path / name).write_text("mine")
    before = digests(tmp_path)
    assert str(tmp_path / name) in echofield.refuses("simulate", made[0], "-o", tmp_path)
    assert digests(tmp_path) == before
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_other_files_may_share_the_folder(echofield, tmp_path):
    box_job(tmp_path, sources=1, receivers=1)
    before = digests(tmp_path)
    echofield("simulate", "job.toml", "-o", ".", cwd=tmp_path)
    assert before.items() < digests(tmp_path).items()


def test_waveforms_that_cannot_fit_are_refused_at_once(echofield, tmp_path):
    huge = settings(
        "response.store=waveforms", "response.seconds=30", "response.sample_rate=192000"
    )
    assert "the waveforms need" in echofield.refuses(
        "simulate", "mras", "-o", tmp_path / "o", *huge
    )
    assert not any(tmp_path.iterdir())


def test_a_later_format_is_refused(echofield, copy):
    with h5py.File(copy / "dataset.h5", "r+") as file:
        file.attrs["format_version"] = 3
    assert "update echofield" in echofield.refuses("info", copy)


def test_leaked_rays_are_reported_and_stored(echofield, tmp_path):
    job = box_job(tmp_path, sources=2, receivers=2, rays=4096)
    job.write_text(job.read_text().replace("shoebox = [6, 5, 3]", 'mesh = "room.obj"'))
    corners = [(x, y, z) for z in (0, 3) for x, y in ((0, 0), (6, 0), (6, 5), (0, 5))]
    corners += [(0, 0, 2.9), (0, 5, 2.9)]  # One wall stops short of the ceiling.
    faces = ["1 2 3 4", "5 6 7 8", "1 2 6 5", "2 3 7 6", "3 4 8 7", "4 1 9 10"]
    lines = [f"v {x} {y} {z}" for x, y, z in corners] + [f"f {face}" for face in faces]
    (tmp_path / "room.obj").write_text("\n".join(lines) + "\n")
    result = echofield("simulate", job, "-o", tmp_path / "out", ranks=2)
    with h5py.File(tmp_path / "out/dataset.h5") as file:
        leaked = file["traces/leaked_rays"][:]
        assert leaked.min() > 0
        assert file.attrs["leaked_rays"] == leaked.sum()
    assert result.stderr.count(f"{leaked.sum():,} rays leaked") == 1
    assert f"{leaked.sum():,} leaked" in echofield("info", tmp_path / "out").stdout
    assert "rays leaked out" in echofield("simulate", job, "--dry-run").stderr
    exported = echofield("export", tmp_path / "out", "--to", "csv", "-o", tmp_path / "out.csv")
    assert "rays leaked out" in exported.stderr
