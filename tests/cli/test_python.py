"""The Python package, from the build folder."""

import multiprocessing
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import h5py
import numpy as np
import pytest
import soundfile
from scipy.signal import csd, welch

import echofield as ef

BOX = {
    "scene": {"shoebox": np.array([6, 5, 3])},
    "materials": {"default": {"absorption": 0.2, "scattering": 0.5}},
    "positions": {
        "sources": [(1, 1, 1.5), (2, 4, 1)],
        "receivers": [(4, 3, 1.2), (5, 1, 2)],
        "yaw_deg": 30,
    },
    "response": {"sample_rate": 16000},
}


def same(a, b):
    return all(np.array_equal(x, y, equal_nan=True) for x, y in zip(a, b, strict=True))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python") / "echograms"
    ef.simulate(BOX, folder, set={"response.store": "echograms"})
    return folder


@pytest.mark.parametrize(
    "response",
    [
        {"format": "mono"},
        {"format": "ambisonic", "order": 2},
        {"format": "binaural", "sample_rate": 24000},
        {"format": "array", "capsules": [[0, 0.1, 0], {"pattern": "cardioid", "yaw_deg": 90}]},
    ],
)
def test_memory_folders_and_later_rendering_give_the_same_samples(stored, tmp_path, response):
    changes = {f"response.{key}": value for key, value in response.items()}
    written = ef.simulate(BOX, tmp_path / "out", set=changes)
    with h5py.File(tmp_path / "out" / "dataset.h5") as file:
        np.testing.assert_array_equal(written[-1].rir, file["rir"][3, :, : file["length"][3]])
        np.testing.assert_array_equal(written[1].t30, file["parameters/t30"][1])
    assert (written[2].source.tolist(), written[2].orientation[0]) == ([2, 4, 1], 30)
    others = [
        ef.simulate(BOX, set=changes),
        ef.open(stored, **response),
        ef.simulate(BOX).render("ambisonic", order=3).render(**response),
    ]
    for dataset in [*others, *(pickle.loads(pickle.dumps(each)) for each in [written, *others])]:
        assert len(dataset) == 4
        assert all(same(a, b) for a, b in zip(dataset, written, strict=True))


def test_faults_are_exceptions(stored, tmp_path):
    for call, cause in [
        (lambda: ef.simulate({"scene": {"shoebx": [1, 2, 3]}}), 'did you mean "shoebox"'),
        (lambda: ef.simulate(BOX, set={"positions.sources": [[9, 1, 1]]}), "outside the room"),
        (
            lambda: ef.simulate(BOX, tmp_path, set={"positions.sources": [[9, 1, 1]]}),
            "outside the room",
        ),
        (lambda: ef.simulate("mras"), "give a folder"),
        (lambda: ef.simulate({"seed": object()}), "cannot hold"),
        (lambda: ef.open(tmp_path / "absent"), "absent"),
        (lambda: ef.open(stored, "binaural", hrtf="absent.sofa"), "absent.sofa"),
        (lambda: ef.open(stored, "array", capsules=[[0, 0, 3]]), "the limit is 1 m"),
        (lambda: ef.analyze([0, np.nan], 16000), "not a finite number"),
        (lambda: ef.analyze(np.ones((100, 2)), 16000), "channels × samples"),
        (lambda: ef.localize(np.ones(100), 16000), "2 × n"),
        (lambda: ef.run_network("localizer", np.ones((1, 2, 1, 1))), "must be samples ×"),
    ]:
        with pytest.raises(ef.InputError, match=cause):
            call()
    with pytest.raises(IndexError):
        ef.open(stored)[4]


def rows_of(dataset, rows, results):
    results.put([dataset[row] for row in rows])


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_give_their_parents_rows(stored, method):
    context = multiprocessing.get_context(method)
    for dataset in (ef.open(stored, "binaural"), ef.simulate(BOX), ef.stream(seed=4, per_room=2)):
        expected, queues = list(islice(dataset, 4)), [context.SimpleQueue(), context.SimpleQueue()]
        workers = [
            context.Process(target=rows_of, args=(dataset, [i, i + 2], queues[i])) for i in (0, 1)
        ]
        for worker in workers:
            worker.start()
        for i, worker in enumerate(workers):
            assert all(same(a, b) for a, b in zip(queues[i].get(), expected[i::2], strict=True))
            worker.join()
            assert worker.exitcode == 0


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_pytorch_collates_what_its_workers_render(stored, method):
    loaders = pytest.importorskip("torch.utils.data")
    stream = ef.stream(seed=4, per_room=2)
    for dataset in (ef.open(stored, "binaural", seconds=0.3), stream):
        loader = loaders.DataLoader(dataset, 2, num_workers=2, multiprocessing_context=method)
        batches = list(islice(loader, 2))
        for name in ("rir", "receiver", "t30"):
            found = np.concatenate([getattr(batch, name) for batch in batches])
            np.testing.assert_array_equal(found, [getattr(dataset[row], name) for row in range(4)])


def test_threads_take_turns(stored):
    dataset = ef.open(stored)
    with ThreadPoolExecutor(4) as pool:
        for row, found in enumerate(pool.map(lambda row: dataset[row % 4], range(100))):
            assert same(found, dataset[row % 4])


def test_a_stream_follows_its_seed_and_never_repeats():
    first = list(islice(ef.stream(seed=1, per_room=3), 6))
    assert [each.scene for each in first] == [0, 0, 0, 1, 1, 1]
    assert len({tuple(each.source) for each in first}) == 6
    assert first[0].rir.shape == (1, 16000)
    assert same(ef.stream(seed=1, per_room=3)[4], first[4])
    assert not same(ef.stream(seed=2, per_room=3)[4], first[4])
    assert np.abs(ef.stream("homes", set={"solver.rays": 200})[10**12].rir).max() > 0


def test_a_long_call_lets_other_threads_run_and_answers_ctrl_c():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        ef.simulate(BOX, set={"solver.rays": 10**8, "materials.default": 0.001})
    assert len(ef.simulate(BOX)) == 4


def test_arrays_give_what_the_commands_give(echofield, tmp_path):
    ears = ef.simulate(BOX, set={"response.format": "binaural", "positions.yaw_deg": 180})[0]
    mono = ef.simulate(BOX)[0]
    soundfile.write(tmp_path / "ears.wav", ears.rir.T, 16000, "FLOAT")
    soundfile.write(tmp_path / "mono.wav", mono.rir.T, 16000, "FLOAT")

    row = echofield("localize", "--csv", tmp_path / "ears.wav").stdout.split()[1]
    found = ef.localize(ears.rir, 16000)
    np.testing.assert_allclose(found[:3], np.array(row.split(",")[1:], float), atol=0.006)
    assert found.azimuth_deg == pytest.approx(np.degrees(np.arctan2(2, 3)), abs=4)
    with pytest.warns(ef.EchofieldWarning, match="it is silent"):
        assert np.isnan(ef.localize(np.zeros((2, 999)), 16000).azimuth_deg)

    row = echofield("analyze", "--csv", tmp_path / "mono.wav").stdout.split()[2]
    np.testing.assert_allclose(
        ef.analyze(mono.rir[0], 16000)["t30"], np.array(row.split(",")[3:], float), atol=1e-4
    )
    assert ef.analyze(ears.rir, 16000)["c50"].shape == (2, 6)

    vertices = np.array([[x, y, z] for z in (0, 3) for y in (0, 5) for x in (0, 6)])
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    triangles = np.array([t for a, b, c, d in quads for t in ((a, b, c), (a, c, d))])
    with (tmp_path / "box.obj").open("w") as file:
        np.savetxt(file, vertices, "v %d %d %d")
        np.savetxt(file, triangles + 1, "f %d %d %d")
    places = ("--source", "1,1,1.5", "--receiver", "4,3,1.2")
    echofield("predict", "--mesh", "box.obj", "--rir", "mono.wav", *places, "-o", ".", cwd=tmp_path)
    for room in (tmp_path / "box.obj", (vertices, triangles)):
        maps = ef.predict(room, mono.rir, 16000, mono.source, mono.receiver)
        with h5py.File(tmp_path / "maps.h5") as file:
            for name in ("x", "y", "t30", "drr"):
                np.testing.assert_allclose(getattr(maps, name), file[name][...], rtol=1e-5)


@pytest.mark.parametrize("offset", [(0.03, 0, 0), (0, 0, 0.1), (0.2, 0.2, 0.1)])
def test_two_microphones_in_a_diffuse_tail_have_the_coherence_of_theory(offset):
    grid = [[x, y, 2.5] for x in np.linspace(1.5, 3.5, 6) for y in np.linspace(1.5, 3.5, 6)]
    job = {
        "scene": {"shoebox": [5, 5, 5]},
        "materials": {"default": {"absorption": 0.03, "scattering": 1}},
        "positions": {"sources": [[1, 1, 1]], "receivers": grid},
        "air": {"absorption": False},
        "response": {
            "format": "array",
            "capsules": [[0, 0, 0], offset],
            "seconds": 1,
            "sample_rate": 16000,
        },
    }
    tails = np.array([each.rir[:, 3000:] for each in ef.simulate(job)])
    hz, cross = csd(tails[:, 0], tails[:, 1], 16000, nperseg=512)
    powers = welch(tails, 16000, nperseg=512)[1].mean(0)
    coherence = cross.mean(0) / np.sqrt(powers.prod(0))
    theory = np.sinc(2 * hz * np.linalg.norm(offset) / 343.2)
    assert np.abs(coherence - theory)[2:-2].max() < 0.1


def test_a_capsule_hears_what_a_receiver_in_its_place_would():
    free = {**BOX, "materials": {"default": 1}, "response": {"seconds": 0.05}}
    at = np.array([0.3 * np.cos(np.pi / 6), 0.3 * np.sin(np.pi / 6), 0.2]) + (4, 3, 1.2)
    plain = ef.simulate(free, set={"positions.receivers": [at]})[0].rir[0]
    capsules = [[0.3, 0, 0.2], {"position": [0.3, 0, 0.2], "pattern": "figure-of-eight"}]
    omni, eight = ef.simulate(free).render("array", capsules=capsules)[0].rir
    np.testing.assert_allclose(omni, plain, atol=2e-3)
    way = (1, 1, 1.5) - at
    cosine = way[:2] @ [np.cos(np.pi / 6), np.sin(np.pi / 6)] / np.linalg.norm(way)
    np.testing.assert_allclose(eight, cosine * omni, atol=1e-4)


def test_a_cardioid_hears_a_third_of_a_diffuse_tail():
    job = {**BOX, "materials": {"default": {"absorption": 0.05, "scattering": 1}}}
    dataset = ef.simulate(job)
    cardioid = dataset.render("array", capsules=[{"pattern": "cardioid"}])
    energy = [sum(np.sum(each.rir[:, 2000:] ** 2) for each in d) for d in (cardioid, dataset)]
    assert energy[0] / energy[1] == pytest.approx(1 / 3, rel=0.1)
