"""train --preset paper, for a few steps."""

import csv
import json
import shutil

import h5py
import numpy as np
import pytest
from small_jobs import apartments


@pytest.fixture(scope="module")
def dataset(echofield, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper") / "data"
    return apartments(echofield, folder, "scene.count=4", "scene.geometries=4")


def words(dataset, path, *options):
    split = ("--hold-out", 0.25, "--validation", 0.4)
    return ("train", "heatmap", dataset, "-o", path, "--preset", "paper", *split, *options)


def log_of(path):
    with open(f"{path}.log.csv") as file:
        return list(csv.DictReader(file))


def column(path, name):
    return [float(row[name]) for row in log_of(path) if row[name]]


@pytest.fixture(scope="module")
def model(echofield, dataset):
    path = dataset.parent / "model.h5"
    echofield(*words(dataset, path, "--batch", 3, "--steps", 4, "--validate-every", 4), ranks=1)
    return path


def test_the_loss_falls_and_the_file_holds_the_network(model):
    losses = column(model, "loss")
    assert losses[-1] < losses[0]
    with h5py.File(model) as file:
        sizes = {name: array.size for name, array in file["weights"].items()}
        assert np.all(file["weights/decoder0.second.variance"][:] != 1)
    learnt = [size for name, size in sizes.items() if not name.endswith((".mean", ".variance"))]
    assert sum(learnt) == 20_353_434


def test_two_ranks_train_like_one(echofield, dataset, model, tmp_path):
    path = tmp_path / "model.h5"
    echofield(*words(dataset, path, "--batch", 3, "--steps", 4, "--validate-every", 4), ranks=2)
    for name in ("loss", "validation_loss"):
        assert column(path, name) == pytest.approx(column(model, name), rel=1e-3)


def test_evaluate_scores_it_with_both_ablations(echofield, dataset, model):
    scores = json.loads(echofield("evaluate", model, dataset, "--json", ranks=1).stdout)
    assert (scores["scenes"], scores["trained_scenes"]) == (1, 3)
    rows = ("model", "model_no_rir", "model_floormap_noise")
    errors = {scores[row]["c50"]["mean"] for row in rows}
    assert len(errors) == 3
    assert all(0 < error < 20 for error in errors)


def test_a_time_limit_ends_a_training_without_the_spectrogram(echofield, dataset, tmp_path):
    path = tmp_path / "model.h5"
    result = echofield(*words(dataset, path, "--batch", 1, "--minutes", 1e-5, "--no-rir"))
    assert ": 1 steps of 1 " in result.stdout
    with h5py.File(path) as file:
        assert file["weights/encoder0.shortcut.weight"].shape == (16, 1, 1, 4)
    echofield("evaluate", path, dataset, ranks=1)


def test_a_damaged_model_is_refused(echofield, dataset, model, tmp_path):
    path = shutil.copy(model, tmp_path / "model.h5")
    with h5py.File(path, "r+") as file:
        file["weights/encoder3.first.mean"][0] += 1
    assert "damaged" in echofield.refuses("evaluate", path, dataset)


def test_bad_options_are_refused(echofield, dataset, tmp_path):
    path = tmp_path / "model.h5"
    usual = ("train", "heatmap", dataset, "-o", path)
    assert "default or paper" in echofield.refuses(*usual, "--preset", "papr")
    assert "needs --preset paper" in echofield.refuses(*usual, "--no-rir")
    assert "every rank" in echofield.refuses(*words(dataset, path, "--batch", 1), ranks=2)
    assert not list(tmp_path.iterdir())
