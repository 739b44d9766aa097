"""Outputs of commands that are stopped, run twice at once, or meet a full disk."""

import signal

import pytest
from small_jobs import box_job, digests


@pytest.fixture(scope="module")
def made(echofield, tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    echofield("simulate", box_job(folder, sources=2, receivers=200), "-o", folder / "data")
    return folder / "data"


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_export_leaves_nothing_for_good(echofield, made, gate, tmp_path, number):
    words = ("export", made, "--to", "mras", "-o", tmp_path / "out")
    with echofield.start(*words, wrapper=gate.closed("BEFORE", "/out")) as process:
        gate.wait()
        assert len(list(tmp_path.rglob("*.wav"))) == 400
        process.send_signal(number)
        assert process.wait(60) == -number
    assert bool(names(tmp_path)) == (number == signal.SIGKILL)
    echofield("export", made, "--to", "csv", "-o", tmp_path / "other.csv")
    assert names(tmp_path) == ["other.csv"]


def test_a_live_run_keeps_its_name_and_its_files(echofield, made, gate, tmp_path):
    words = ("export", made, "--to", "wav", "-o", tmp_path / "out")
    with echofield.start(*words, wrapper=gate.closed("BEFORE", "/out")) as first:
        gate.wait()
        assert "another run is writing" in echofield.refuses(*words)
        echofield("export", made, "--to", "csv", "-o", tmp_path / "other.csv")
        gate.open()
        assert first.wait(60) == 0
    assert names(tmp_path) == ["other.csv", "out"] and len(names(tmp_path / "out")) == 401


def test_a_file_that_takes_the_indexs_name_meanwhile_is_kept(echofield, gate, tmp_path):
    words = ("simulate", box_job(tmp_path, 1, 1), "-o", tmp_path)
    with echofield.start(*words, wrapper=gate.closed("AFTER", "/shards/")) as process:
        gate.wait()
        (tmp_path / "dataset.h5").write_text("mine")
        gate.open()
        assert process.wait(60) == 2
    assert (tmp_path / "dataset.h5").read_text() == "mine"


@pytest.mark.parametrize("kind", ["onnx", "csv", "wav", "sofa", "mras"])
def test_a_full_disk_is_an_error_that_names_the_file(echofield, made, small_disk, kind):
    disk = small_disk("16k")
    what = "heatmap" if kind == "onnx" else made
    result = echofield("export", what, "--to", kind, "-o", disk / "out", check=False)
    assert result.returncode == 1 and f"echofield: {disk / 'out'}" in result.stderr
    assert "No space left" in result.stderr and names(disk) == []


@pytest.mark.parametrize("name", ["scaling.csv", "scaling.png"])
def test_the_scaling_study_replaces_no_foreign_file(echofield, tmp_path, name):
    (tmp_path / name).write_text("mine")
    before = digests(tmp_path)
    assert f"{name}: it exists" in echofield.refuses("scale", "-o", tmp_path)
    assert digests(tmp_path) == before
