"""Training on the emulated GPU: how often the host waits, and graphs beside the plain path."""

import os

import h5py
import pytest
from conftest import Program
from small_jobs import box_job, settings
from test_worker import named_build

# A real GPU's, where the emulated one would take four.
TRACES_AT_ONCE = "128"


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    """Trains on one rank, and returns the model's path and what the command printed."""
    program = Program(named_build("ECHOFIELD_EMULATED") / "echofield")

    def run(*words, **env):
        model = tmp_path_factory.mktemp("training") / "model.h5"
        result = program("train", *words, "-o", model, "--hold-out", 0, ranks=1, env=env)
        return model, result.stdout

    return run


@pytest.fixture
def waits(train, tmp_path):
    """Of a whole training: its round trips, and its waits for rendered waveforms."""

    def count(*words):
        table, counter = (
            tmp_path / "counts",
            named_build("ECHOFIELD_EMULATED") / "libgpu_counter.so",
        )
        table.unlink(missing_ok=True)
        train(
            *words,
            ECHOFIELD_GPU_TRACES=TRACES_AT_ONCE,
            KOKKOS_PROFILE_LIBRARY=os.fspath(counter),
            ECHOFIELD_COUNTS=os.fspath(table),
        )
        rows = [line.split() for line in table.read_text().splitlines()]
        totals = {row[0]: int(row[1]) for row in rows if row[-1] == "total"}
        return totals["round_trip"] + totals["transfer_wait"]

    return count


def closet(echofield, folder, sources):
    """A room so small that its sketches are quick."""
    places = [[0.3 + 0.6 * i / sources, 0.3, 1.6] for i in range(sources)]
    changes = ("scene.shoebox=[1.2, 1.2, 2]", f"positions.sources={places}")
    changes += ("response.store=echograms",)
    echofield("simulate", box_job(folder, 1, 4), "-o", folder / "data", *settings(*changes))
    return folder / "data"


@pytest.fixture(scope="module")
def few_sources(echofield, tmp_path_factory):
    return closet(echofield, tmp_path_factory.mktemp("few"), 3)


@pytest.fixture(scope="module")
def heads(echofield, tmp_path_factory):
    folder = tmp_path_factory.mktemp("heads") / "data"
    changes = ("scene.count=2", "response.store=echograms", "response.seconds=0.1")
    echofield("simulate", "boxes", "-o", folder, *settings(*changes))
    return folder


def test_heatmap_examples_take_under_one_wait_each(echofield, waits, tmp_path):
    sources = 48
    assert waits("heatmap", closet(echofield, tmp_path, sources), "--steps", 1) < sources


def test_a_step_takes_one_wait(waits, few_sources):
    few, more = (waits("heatmap", few_sources, "--steps", steps) for steps in (2, 22))
    # Saving the state in passing would read three arrays.
    assert more - few in (20, 23)


def test_the_papers_samples_take_under_one_wait_each(waits, few_sources):
    words = ("heatmap", few_sources, "--preset", "paper", "--batch", 3, "--steps")
    assert waits(*words, 2) - waits(*words, 1) < 3


@pytest.mark.parametrize(
    "options",
    [
        ("--steps", 2, "--batch", 8),
        ("--steps", 2, "--batch", 8, "--memory", 0),
        ("--preset", "paper"),
    ],
)
def test_a_localizer_waits_seldom(waits, heads, options):
    with h5py.File(heads / "dataset.h5") as file:
        assert waits("localizer", heads, *options) < len(file["direction"]) / 2


def weights_of(model):
    with h5py.File(model) as file:
        return {name: array[...].tobytes() for name, array in file["weights"].items()}


@pytest.mark.parametrize("task", ["default", "paper", "localizer"])
def test_graphs_give_the_model_of_the_plain_path(train, few_sources, heads, task):
    words = (
        ("localizer", heads) if task == "localizer" else ("heatmap", few_sources, "--preset", task)
    )
    words += ("--steps", 5, "--batch", 1)
    (replayed, report), (plain, plain_report) = (
        train(*words),
        train(*words, ECHOFIELD_CUDA_GRAPH="0"),
    )
    assert " from graphs" in report
    assert "graphs" not in plain_report
    assert weights_of(replayed) == weights_of(plain)


def test_a_mistaken_choice_of_graphs_is_refused(echofield, tmp_path):
    words = ("train", "heatmap", tmp_path / "absent", "-o", tmp_path / "model.h5")
    assert "must be 0 or 1" in echofield.refuses(*words, env={"ECHOFIELD_CUDA_GRAPH": "off"})
