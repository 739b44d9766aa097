"""train, predict and plot, on a few small apartments."""

import json
import platform
import shutil
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly
from small_jobs import apartments

PARAMETERS = ("t30", "edt", "c50", "drr")
# An L, 6 by 5 m without its corner beyond (3, 2.4).
OUTLINE = [(0, 0), (6, 0), (6, 2.4), (3, 2.4), (3, 5), (0, 5)]
RATE = 24000


def write_room(path, place=lambda x, y, z: (x, y, z)):
    vertices = [place(x, y, z) for z in (0, 2.7) for x, y in OUTLINE]
    faces = [[1, 2, 3, 4, 5, 6], [7, 8, 9, 10, 11, 12]]
    faces += [[i + 1, (i + 1) % 6 + 1, (i + 1) % 6 + 7, i + 7] for i in range(6)]
    lines = [f"v {x} {y} {z}" for x, y, z in vertices]
    path.write_text("\n".join(lines + ["f " + " ".join(map(str, f)) for f in faces]) + "\n")
    return path


def response(decay_s=0.6, seed=0):
    time_s = np.arange(int(1.5 * decay_s * RATE)) / RATE
    tail = np.random.default_rng(seed).normal(size=time_s.size) * 10 ** (-3 * time_s / decay_s)
    tail[0] = 15
    return np.concatenate([np.zeros(200), tail / 20])


def write_sound(path, samples, rate=RATE):
    soundfile.write(path, samples, rate, subtype="FLOAT")
    return path


@pytest.fixture
def predict_words(model, tmp_path):
    """The command line of a valid prediction, with some options changed."""
    usual = {
        "model": model,
        "mesh": write_room(tmp_path / "room.obj"),
        "rir": write_sound(tmp_path / "rir.wav", response()),
        "source": "5,1,1.5",
        "receiver": "2,1.5,1.5",
        "output": tmp_path / "out",
        "pictures": "svg",
    }

    def words(**changes):
        options = {**usual, **changes}
        return ["predict", *(f"--{k}={v}" for k, v in options.items() if v is not None)]

    return words


@pytest.fixture
def predict(echofield, predict_words, tmp_path):
    def run(*more, **changes):
        echofield(*predict_words(**changes), *more)
        with h5py.File(tmp_path / "out" / "maps.h5") as file:
            return {name: file[name][:] for name in file}

    return run


def weights(path):
    with h5py.File(path) as file:
        return np.concatenate([array[:].ravel() for array in file["weights"].values()])


def scores(echofield, model, dataset, *more, ranks=None):
    return json.loads(echofield("evaluate", model, dataset, "--json", *more, ranks=ranks).stdout)


def test_ranks_change_training_only_by_rounding(echofield, dataset, tmp_path):
    def train(ranks, batch=3, seed=1):
        path = tmp_path / "model.h5"
        path.unlink(missing_ok=True)
        options = ("--steps", 4, "--batch", batch, "--seed", seed, "--learning-rate", 1e-3)
        echofield("train", "heatmap", dataset, "-o", path, *options, "--hold-out", 0.7, ranks=ranks)
        return weights(path)

    def typical(difference):
        return np.sqrt(np.mean(difference**2))

    one = train(1)
    assert typical(train(1, batch=2) - one) > 1e-4  # what a sample more or less does
    assert typical(train(2) - one) < 1e-6
    assert typical(train(4) - one) < 1e-6  # one of them has no sample
    assert np.array_equal(train(1), one)
    assert typical(train(1, seed=2) - one) > 1e-3


def test_bf16_trains_as_good_a_model_as_fp32(echofield, dataset, model, tmp_path):
    path = tmp_path / "model.h5"
    options = ("--steps", 200, "--batch", 4, "--precision", "bf16")
    result = echofield("train", "heatmap", dataset, "-o", path, *options, check=False)
    if "give --precision fp32" in result.stderr:
        pytest.skip(result.stderr)
    assert result.returncode == 0, result.stderr
    assert " in bf16" in result.stdout
    assert not np.array_equal(weights(path), weights(model))
    assert (weights(path).view(np.uint32) & 0xFFFF).any()  # the weights keep all their bits
    rounded, exact = (scores(echofield, trained, dataset)["model"] for trained in (path, model))
    for name in PARAMETERS:
        assert rounded[name]["mean"] == pytest.approx(exact[name]["mean"], rel=0.1)


def test_a_precision_that_cannot_be_had_is_refused(echofield, dataset, tmp_path, monkeypatch):
    words = ("train", "heatmap", dataset, "-o", tmp_path / "model.h5", "--device", "cpu")
    assert "fp32, tf32 or bf16" in echofield.refuses(*words, "--precision", "fp16")
    for task in ("heatmap", "localizer"):  # before it looks for the dataset
        absent = (
            "train",
            task,
            tmp_path / "absent",
            "-o",
            tmp_path / "model.h5",
            "--device",
            "cpu",
        )
        assert "needs an NVIDIA GPU" in echofield.refuses(*absent, "--precision", "tf32")
    if platform.machine() == "x86_64":
        monkeypatch.setenv("DNNL_MAX_CPU_ISA", "AVX2")
        assert "AVX-512" in echofield.refuses(*words, "--precision", "bf16", ranks=2)
    assert not list(tmp_path.iterdir())


def test_unusable_datasets_are_refused(echofield, tmp_path):
    model = tmp_path / "model.h5"
    bare = apartments(echofield, tmp_path / "bare", "scene.count=2", "response.store=parameters")
    assert "store=echograms" in echofield.refuses("train", "heatmap", bare, "-o", model)
    single = apartments(echofield, tmp_path / "single", "scene.count=2", "scene.geometries=1")
    assert "1 geometry" in echofield.refuses("train", "heatmap", single, "-o", model, ranks=2)
    assert "absent" in echofield.refuses("train", "heatmap", tmp_path / "absent", "-o", model)
    assert "no task" in echofield.refuses("train", "maps", single, "-o", model)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bare", "single"]

    echofield("train", "heatmap", single, "-o", model, "--hold-out", 0, "--steps", 1, "--batch", 1)
    assert "trained on every geometry" in echofield.refuses("evaluate", model, single)


def test_train_replaces_nothing_but_a_model(echofield, dataset, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    for path in (notes, dataset / "dataset.h5"):
        before = path.read_bytes()
        assert "not an echofield model" in echofield.refuses(
            "train", "heatmap", dataset, "-o", path
        )
        assert path.read_bytes() == before
    assert "folder" in echofield.refuses("train", "heatmap", dataset, "-o", tmp_path)


def test_a_diverging_training_stops_and_keeps_the_old_model(echofield, dataset, model, tmp_path):
    kept = shutil.copy(model, tmp_path / "model.h5")
    options = ("--learning-rate", 1000, "--steps", 20, "--batch", 2, "--hold-out", 0.9)
    message = echofield.refuses("train", "heatmap", dataset, "-o", kept, *options, ranks=2)
    assert "not finite" in message
    assert kept.read_bytes() == model.read_bytes()


def test_bad_model_files_are_refused(echofield, dataset, model, tmp_path):
    path = tmp_path / "bad.h5"
    path.write_bytes(model.read_bytes()[:100_000])
    assert "bad.h5" in echofield.refuses("evaluate", path, dataset)
    shutil.copy(model, path)
    with h5py.File(path, "r+") as file:
        file["weights/head.bias"][0] += 1
    assert "head.bias: it is damaged" in echofield.refuses("evaluate", path, dataset)
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 2
    assert "model format 2" in echofield.refuses("evaluate", path, dataset)
    assert "not an echofield model" in echofield.refuses(
        "evaluate", dataset / "dataset.h5", dataset
    )


def test_maps_cover_the_room_and_nothing_else(predict, tmp_path):
    maps = predict(pictures=None)
    x, y = np.meshgrid(maps["x"], maps["y"])
    assert maps["x"] == pytest.approx(0.15 + 0.3 * np.arange(20))
    inside = (y < 2.4) | ((x < 3) & (y < 5))
    for name in PARAMETERS:
        assert maps[name].shape == (6, 17, 20)
        assert (np.isfinite(maps[name]) == inside).all()
    assert np.nanmedian(maps["t30"]) == pytest.approx(0.6, rel=0.25)
    near_source, round_the_corner = maps["drr"][:, 3, 16], maps["drr"][:, 14, 7]
    assert near_source.mean() > round_the_corner.mean() + 6
    assert len(list((tmp_path / "out").glob("maps-*hz.png"))) == 6


def test_a_recordings_rate_level_and_silence_do_not_matter(predict, tmp_path):
    usual = predict()
    quiet = np.concatenate([np.zeros(30000), 1e-3 * resample_poly(response(), 2, 1)])
    other = predict(rir=write_sound(tmp_path / "other.wav", quiet, 2 * RATE))
    for name in ("t30", "edt"):
        assert np.nanmax(abs(other[name] / usual[name] - 1)) < 0.03
    for name in ("c50", "drr"):
        assert np.nanmax(abs(other[name] - usual[name])) < 0.3


def test_a_recording_with_missing_figures_still_gives_whole_maps(predict, tmp_path):
    # At 8 kHz there is no 4 kHz octave, and the noise leaves too little decay for T30.
    samples = resample_poly(response(), 1, 3)
    samples += 4e-4 * np.random.default_rng(1).normal(size=samples.size)
    maps = predict(rir=write_sound(tmp_path / "poor.wav", samples, 8000))
    assert np.isfinite(maps["t30"][:, maps["inside"] == 1]).all()
    assert np.nanmedian(maps["t30"]) == pytest.approx(0.6, rel=0.25)


def test_maps_follow_the_mesh_through_units_axes_shifts_and_mirrors(predict, tmp_path):
    usual = predict()
    mesh = write_room(tmp_path / "mm.obj", lambda x, y, z: (-30000 - 1000 * x, 1000 * z, -1000 * y))
    moved = predict(mesh=mesh, units="mm", up="y", source="-35,1,1.5", receiver="-32,1.5,1.5")
    assert moved["x"] == pytest.approx(-30 - usual["x"][::-1])
    for name in PARAMETERS:
        np.testing.assert_allclose(moved[name][:, :, ::-1], usual[name], atol=0.02)


def test_predict_warns_of_a_room_far_larger_than_any_in_training(
    echofield, predict_words, tmp_path
):
    assert "warning" not in echofield(*predict_words()).stderr
    hall = write_room(tmp_path / "hall.obj", lambda x, y, z: (8 * x, y, z))
    assert "the room is 48 m long" in echofield(*predict_words(mesh=hall)).stderr


def test_a_model_of_the_first_format_gives_the_maps_that_it_gave_then(predict):
    """The figures are those of version 0.2.0, with 4,000,000 rays in its sketch."""
    maps = predict(model=Path(__file__).parent / "stored" / "model-format-1.h5")
    pixels = (3, [3, 14], [16, 7])
    assert maps["drr"][pixels] == pytest.approx([10.30, -12.20], abs=0.2)
    assert maps["edt"][pixels] == pytest.approx([0.258, 0.637], rel=0.02)


def test_each_reference_counts_most_where_it_was_recorded(predict, tmp_path):
    longer = write_sound(tmp_path / "longer.wav", response(0.9, seed=1))
    maps = predict("--rir", longer, "--receiver", "1.5,4.5,1.5")
    assert maps["t30"][:, 15, 5].mean() > 1.1 * maps["t30"][:, 4, 6].mean()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"source": "5,4,1.5"}, "source at 5,4,1.5 is outside"),
        ({"receiver": "2,1,9"}, "receiver at 2,1,9 is outside"),
        ({"receiver": "2,0,1"}, "on a surface"),
        ({"receiver": "5,1,1.5"}, "within 1 cm"),
        ({"height": 5}, "at a height of 5 m"),
        ({"mesh": None}, "one of --mesh and --plan"),
        ({"scale": 0.01}, "for a --plan"),
        ({"rir": "absent.wav"}, "absent.wav"),
    ],
)
def test_predict_refuses_and_writes_nothing(echofield, predict_words, tmp_path, changes, message):
    assert message in echofield.refuses(*predict_words(**changes))
    assert not (tmp_path / "out").exists()


def test_predict_refuses_silence_and_foreign_maps(echofield, predict_words, tmp_path):
    silence = write_sound(tmp_path / "silence.wav", np.zeros(RATE))
    assert "silence.wav: a reference must" in echofield.refuses(*predict_words(rir=silence))
    assert "needs its --receiver" in echofield.refuses(*predict_words(), "--rir", silence)
    (tmp_path / "maps.h5").write_text("mine")
    assert "it exists and is not" in echofield.refuses(*predict_words(output=tmp_path))
    assert (tmp_path / "maps.h5").read_text() == "mine"


def test_a_measured_room_keeps_its_reverberation_time(echofield, predict, data):
    room, rir = data / "rooms" / "bras_cr2", data / "rirs" / "bras_cr2_LS1_MP1.wav"
    points = {"source": "0.931,-2.547,0.723", "receiver": "-0.993,1.426,1.23"}
    maps = predict(mesh=room / "room.obj", rir=rir, **points)
    table = echofield("analyze", rir, "--csv").stdout.lower().splitlines()
    (t30,) = (line.split(",")[-4:] for line in table if ",t30," in line)
    predicted = np.nanmedian(maps["t30"][2:], axis=(1, 2))
    assert predicted == pytest.approx([float(value) for value in t30], rel=0.25)


@pytest.mark.parametrize("kind", ["maps", "plan", "response"])
def test_plot_writes_each_kind_in_each_format(echofield, dataset, tmp_path, kind):
    echofield("plot", dataset, "--kind", kind, cwd=tmp_path)
    png = (tmp_path / f"echofield-{kind}.png").read_bytes()
    assert png.startswith(b"\x89PNG")
    assert min(struct.unpack(">II", png[16:24])) > 400
    for name, start in (("a.pdf", b"%PDF"), ("a.SVG", b"<?xml")):
        echofield("plot", dataset, "--kind", kind, "-o", tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    assert len(list(tmp_path.iterdir())) == 3


def test_plot_with_a_model_picks_a_scene_that_it_never_saw(echofield, dataset, model, tmp_path):
    def picture(*options):
        echofield("plot", dataset, *options, "-o", tmp_path / "a.png")
        return (tmp_path / "a.png").read_bytes()

    # The title says whether the scene was seen, and this copy has seen none.
    innocent = shutil.copy(model, tmp_path / "innocent.h5")
    with h5py.File(innocent, "r+") as file:
        file["trained_geometries"][:] = 0
        del file["trained_geometries"].attrs["xxh3"]
    chosen = picture("--model", model)
    assert any(picture("--model", innocent, "--scene", n) == chosen for n in range(0, 20, 2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--scene", 20), "0..19"),
        (("--source", 2), "0..1"),
        (("--band", 8000), "must be 125"),
        (("--receiver", 1), "needs --kind response"),
        (("-o", "a.jpg"), ".png, .pdf or .svg"),
    ],
)
def test_plot_refuses_and_writes_nothing(echofield, dataset, tmp_path, options, message):
    assert message in echofield.refuses("plot", dataset, *options, cwd=tmp_path)
    assert not list(tmp_path.iterdir())
