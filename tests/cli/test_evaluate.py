"""evaluate, on a few small apartments."""

import json

import pytest

PARAMETERS = ("t30", "edt", "c50", "drr")
SMALL = ("scene.room_size_m=[2.6, 3.2]", "solver.rays=3000", "response.sample_rate=16000")


def simulate(echofield, folder, *settings):
    options = [word for setting in (*SMALL, *settings) for word in ("--set", setting)]
    echofield("simulate", "demo", "-o", folder, *options)
    return folder


@pytest.fixture(scope="module")
def dataset(echofield, tmp_path_factory):
    """Ten geometries, each with two sets of materials."""
    folder = tmp_path_factory.mktemp("heatmaps") / "data"
    return simulate(echofield, folder, "scene.count=20", "scene.geometries=10")


@pytest.fixture(scope="module")
def model(echofield, dataset):
    path = dataset.parent / "model.h5"
    echofield("train", "heatmap", dataset, "-o", path, "--steps", 200, "--batch", 4)
    return path


def scores(echofield, model, dataset, *more, ranks=None):
    return json.loads(echofield("evaluate", model, dataset, "--json", *more, ranks=ranks).stdout)


def test_evaluate_scores_only_unseen_geometries(echofield, dataset, model, tmp_path):
    result = scores(echofield, model, dataset)
    counts = [result[key] for key in ("geometries", "scenes", "trained_scenes", "samples")]
    assert counts == [2, 4, 16, 4 * 2 * 4]
    assert scores(echofield, model, dataset, ranks=3) == result
    for name in ("c50", "drr"):
        assert result["model"][name]["mean"] < result["input_rir"][name]["mean"]
    table = echofield("evaluate", model, dataset).stdout
    assert f"{result['input_rir']['c50']['mean']:.2f} ±" in table

    other = simulate(
        echofield, tmp_path / "other", "scene.count=3", "seed=77", "response.store=waveforms"
    )
    assert scores(echofield, model, other)["scenes"] == 3


def test_more_references_give_better_maps(echofield, dataset, model):
    one = scores(echofield, model, dataset)
    eight = scores(echofield, model, dataset, "--references", 8)
    for name in PARAMETERS:
        assert eight["model"][name]["mean"] < one["model"][name]["mean"]
