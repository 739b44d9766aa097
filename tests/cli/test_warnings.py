"""Python warns of whatever the commands do, once, and at the caller's line."""

import pickle
import warnings
from contextlib import contextmanager
from itertools import islice

import numpy as np
import pytest
import soundfile
import stored_models as stored

import echofield as ef

SIDES = ["1 2 4 3", "5 6 8 7", "1 2 6 5", "3 4 8 7", "1 3 7 5", "2 4 8 6"]


@contextmanager
def caught():
    """The texts of the warnings, which must all point into this file."""
    texts = []
    with warnings.catch_warnings(record=True) as found:
        warnings.simplefilter("always")
        yield texts
    assert {(each.category, each.filename) for each in found} <= {(ef.EchofieldWarning, __file__)}
    texts += [str(each.message) for each in found]


def box(path, size, sides=6):
    corners = [f"v {x} {y} {z}" for z in (0, size[2]) for y in (0, size[1]) for x in (0, size[0])]
    path.write_text("\n".join([*corners, *(f"f {side}" for side in SIDES[:sides]), ""]))
    return path


def job_in(mesh):
    return {
        "scene": {"mesh": mesh},
        "materials": {"default": 0.2},
        "positions": {"sources": [[1, 1, 1.5]], "receivers": [[2, 3, 1.2]]},
        "response": {"sample_rate": 16000, "store": "echograms"},
    }


def test_a_leak_is_reported_wherever_its_responses_come_from(tmp_path, capfd):
    job = job_in(box(tmp_path / "open.obj", (6, 4, 3), sides=5))
    for make in (
        lambda: ef.simulate(job),
        lambda: ef.simulate(job, tmp_path / "data"),
        lambda: ef.simulate(job, tmp_path / "data"),
        lambda: ef.open(tmp_path / "data", "binaural"),
    ):
        with caught() as texts:
            data = make()
            assert pickle.loads(pickle.dumps(data)).warnings == data.warnings
        assert texts == data.warnings and sum("leaked" in text for text in texts) == 1
    assert "leaked" not in capfd.readouterr().err


def test_sound_input_gives_no_warning(tmp_path):
    room = box(tmp_path / "room.obj", (6, 4, 3))
    with caught() as texts:
        data = ef.simulate(job_in(room))
        ef.analyze(data[0].rir, 16000)
        ef.predict(room, data[0].rir, 16000, data[0].source, data[0].receiver)
        ef.localize(data.render("binaural")[0].rir, 16000)
        ef.stream()[3]
    assert texts == []


def test_a_stream_warns_once_of_each_kind(monkeypatch, tmp_path):
    """Generated rooms are closed, so leaky ones of two sizes stand in for them."""
    leaky = [job_in(box(tmp_path / f"{x}.obj", (x, 4, 3), sides=5)) for x in (5, 7)]
    simulate = ef._stream.simulate_quietly
    monkeypatch.setattr(
        ef._stream, "simulate_quietly", lambda _, keys: simulate(leaky[keys["seed"] % 2], {})
    )
    with caught() as texts:
        list(islice(ef.stream(), 8))
    assert sum("leaked" in text for text in texts) == 1


def test_predict_warns_as_the_command_does(echofield, tmp_path):
    hall = box(tmp_path / "hall.obj", (45, 4, 3))
    rir = stored.responses(stored.FOLDER / "room")[0, 0, ::2]
    soundfile.write(tmp_path / "rir.wav", rir, 8000, "FLOAT")
    places = ("--source", "1,1,1.5", "--receiver", "4,2,1.5", "--pictures", "svg")
    words = ("--mesh", hall, "--rir", tmp_path / "rir.wav", *places, "-o", tmp_path / "maps")
    printed = echofield("predict", *words).stderr
    with caught() as texts:
        ef.predict(hall, rir, 8000, [1, 1, 1.5], [4, 2, 1.5])
    lacking, length = texts
    assert "the room is 45 m long" in length and length in printed
    assert "it lacks" in lacking and lacking.removeprefix("response 0") in printed


def test_a_room_on_its_side_is_warned_of_by_every_call(tmp_path):
    room = box(tmp_path / "room.obj", (6, 3, 4))
    names = ["wall", "wall", "floor", "ceiling", "wall", "wall"]
    lines = room.read_text().splitlines()
    faces = [f"usemtl {name}\n{face}" for name, face in zip(names, lines[8:], strict=True)]
    room.write_text("\n".join([*lines[:8], *faces, ""]))
    job = job_in(room) | {"positions": {"sources": [[1, 1, 1.5]], "receivers": [[4, 2, 1.5]]}}
    with caught() as texts:
        rir = ef.simulate(job)[0].rir
        ef.simulate(job, tmp_path / "data")
        ef.open(tmp_path / "data")
        ef.predict(room, rir, 16000, [1, 1, 1.5], [4, 2, 1.5])
    assert len(texts) == 4 and all("up" in text and ".toml" not in text for text in texts)


def test_analyze_and_localize_say_why_a_figure_is_missing():
    rir = stored.responses(stored.FOLDER / "room")[0, 0]
    with caught() as texts:
        figures = ef.analyze([rir, 0 * rir], 16000)
        position = ef.localize([rir, rir], 16000)
    assert np.isnan(figures["t30"][1]).all() and np.isnan(position.azimuth_deg)
    assert texts[-2].startswith("channel 1: no T20, T30") and "it is mono" in texts[-1]
    with warnings.catch_warnings(action="error"), pytest.raises(ef.EchofieldWarning):
        ef.analyze(0 * rir, 16000)


def test_predict_warns_of_a_room_that_leaks(tmp_path):
    rir = stored.responses(stored.FOLDER / "room")[0, 0]
    with caught() as texts:
        ef.predict(box(tmp_path / "open.obj", (6, 5, 3), 5), rir, 16000, [1, 1, 1.5], [4, 2, 1.5])
    assert any("open.obj" in text and "leaks" in text for text in texts)
