"""`train`, `predict`, `plot` and `localize` lose none of the user's files, and no model."""

import csv
import shutil

import h5py
import numpy as np
import pytest
import soundfile
import stored_models as stored
from small_jobs import digests, shards

ROOM, BOXES = stored.FOLDER / "room", stored.FOLDER / "boxes"
TRAININGS = {
    "heatmap": ("heatmap", ROOM, "--hold-out", 0, "--steps", 2, "--batch", 1),
    "localizer": ("localizer", BOXES, "--steps", 2, "--batch", 1),
    "gllim": ("localizer", BOXES, "--preset", "paper"),
}


def training(name, model, *more):
    return ("train", *TRAININGS[name], "-o", model, *more)


@pytest.mark.parametrize("name", TRAININGS)
def test_a_finished_training_is_not_run_again_or_lost(echofield, name, tmp_path):
    model = tmp_path / "model.h5"
    echofield(*training(name, model), ranks=1)
    before, written = digests(tmp_path), model.stat().st_mtime_ns
    assert "finished already" in echofield(*training(name, model), ranks=2).stdout
    assert digests(tmp_path) == before and model.stat().st_mtime_ns == written

    for seed in (2, 3):
        result = echofield(*training(name, model, "--seed", seed), ranks=1)
        assert f"is now {model}.replaced-{seed - 1}" in result.stdout
    after = digests(tmp_path)
    assert after["model.h5.replaced-1"] == before["model.h5"]
    assert len({after[f"model.h5{end}"] for end in ("", ".replaced-1", ".replaced-2")}) == 3


def test_a_damaged_model_is_trained_again(echofield, tmp_path):
    model = tmp_path / "model.h5"
    echofield(*training("heatmap", model))
    whole = model.read_bytes()
    with h5py.File(model, "r+") as file:
        next(iter(file["weights"].values()))[0] += 1
    echofield(*training("heatmap", model))
    assert model.read_bytes() == whole


@pytest.mark.parametrize(("name", "other"), [("heatmap", "gllim.h5"), ("gllim", "heatmap.h5")])
def test_a_model_of_the_other_task_is_not_replaced(echofield, name, other, tmp_path):
    model = shutil.copy(stored.FOLDER / other, tmp_path / "model.h5")
    before = digests(tmp_path)
    assert "is not an echofield model" in echofield.refuses(*training(name, model), ranks=2)
    assert digests(tmp_path) == before


@pytest.mark.parametrize("ending", [".log.csv", ".curves.png", ".checkpoint"])
def test_files_beside_the_model_are_not_replaced(echofield, ending, tmp_path):
    (tmp_path / f"model.h5{ending}").write_text("mine")
    assert ending in echofield.refuses(*training("heatmap", tmp_path / "model.h5"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_second_training_to_one_name_is_refused(echofield, tmp_path):
    model = tmp_path / "model.h5"
    endless = ("train", "localizer", BOXES, "--steps", 10**9, "--batch", 1, "-o", model)
    with echofield.start(*endless) as process:
        try:
            while "steps" not in process.stderr.readline():
                assert process.poll() is None
            assert "another run" in echofield.refuses(*training("localizer", model))
        finally:
            process.terminate()
        assert "run the same command to go on" in process.communicate(timeout=120)[1]
    echofield(*training("localizer", model))
    assert len(list(tmp_path.glob("model.h5.resume-*"))) == 1


@pytest.mark.parametrize("size", ["64k", "3m"])
def test_a_full_disk_is_an_error(echofield, small_disk, size):
    """The larger has room for the checkpoint, and none for the model beside it."""
    disk = small_disk(size)
    result = echofield(*training("heatmap", disk / "model.h5"), check=False)
    assert result.returncode == 1 and f"echofield: {disk / 'model.h5'}" in result.stderr
    assert not list(disk.glob(".*")) and not (disk / "model.h5").exists()


def test_a_damaged_dataset_is_refused_though_the_row_is_not_read(echofield, tmp_path):
    data = shutil.copytree(ROOM, tmp_path / "data")
    (shard,) = shards(data)
    with shard.open("r+b") as file:
        file.seek(150_000)
        file.write(bytes(4000))
    for words in (
        ("train", "heatmap", data, "--hold-out", 0, "--steps", 1, "-o", tmp_path / "model.h5"),
        ("evaluate", "default", data),
        ("plot", data, "--kind", "plan", "-o", tmp_path / "plan.svg"),
    ):
        assert shard.name in echofield.refuses(*words)


def test_pictures_replace_nothing_of_the_users(echofield, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    mine = out / "maps-4000hz.svg"
    mine.write_text("mine")
    for words in (
        (*stored.prediction_words(stored.FOLDER, "shipped", tmp_path), "-o", out),
        ("plot", ROOM, "-o", mine),
        ("evaluate", "default", ROOM, "--picture", mine),
    ):
        assert mine.name in echofield.refuses(*words)
        assert [path.read_text() for path in out.iterdir()] == ["mine"]


@pytest.mark.parametrize("command", ["localize", "analyze"])
def test_a_name_in_a_table_is_no_formula(echofield, command, tmp_path):
    soundfile.write(tmp_path / "=2+3.wav", np.transpose(stored.responses(BOXES)[0]), 16000, "FLOAT")
    table = echofield(command, "--csv", "=2+3.wav", cwd=tmp_path).stdout
    assert list(csv.reader(table.splitlines()))[1][0] == "./=2+3.wav"


@pytest.mark.parametrize("array", ["trained_heads", "trained_moments", "trained_geometries"])
def test_damage_to_the_record_of_scenes_is_refused(echofield, tmp_path, array):
    model = tmp_path / "model.h5"
    echofield(*training("localizer", model))
    with h5py.File(model, "r+") as file:
        file[array][:] = 0
    assert "damaged" in echofield.refuses("evaluate", model, BOXES)
