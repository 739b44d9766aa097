"""Random examples, mixtures of speech and noise, and corpora on disk."""

import json
import pickle
import signal

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import coherence, fftconvolve
from small_jobs import digests

import echofield as ef


@pytest.fixture(scope="module")
def sounds(tmp_path_factory):
    """Speakers' folders with long, short, silent and hidden files, and noise at another rate."""
    folder, random = tmp_path_factory.mktemp("sounds"), np.random.default_rng(0)
    lengths = {
        "speech/a/1.wav": 30000,
        "speech/a/2.WAV": 5000,
        "speech/b/1.wav": 20000,
        "speech/c/d/1.wav": 16000,
    }
    for name, samples in lengths.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        wavfile.write(folder / name, 16000, random.normal(0, 0.1, samples).astype("f4"))
    wavfile.write(folder / "speech/b/silent.wav", 16000, np.zeros(20000, "f4"))
    (folder / "speech/a/._1.wav").write_text("left by a Mac")
    (folder / "noise").mkdir()
    wavfile.write(folder / "noise/1.wav", 44100, random.normal(0, 0.1, (300000, 2)).astype("f4"))
    return folder / "speech", folder / "noise"


def db(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)))


def test_examples_keep_to_their_ranges_and_say_what_they_are():
    ranges = {
        "length_m": (5, 6),
        "t30_s": (0.3, 0.6),
        "distance_m": (1, 2),
        "azimuth_deg": (-30, 60),
    }
    examples = ef.examples(seed=3, source_count=(1, 3), capsules="circular-6", **ranges)
    counts, errors = set(), []
    for number in range(24):
        rir, direct, _, rate, drawn = examples[number]
        count = drawn.talkers
        counts.add(count)
        assert (
            rir.shape == (3, 6, 16000)
            and not rir[count:].any()
            and np.isnan(drawn.sources[count:]).all()
        )
        azimuths, _, distances = drawn.directions[:count].T
        for values, (low, high) in zip(
            (drawn.size[0], drawn.t30_asked, distances, azimuths), ranges.values(), strict=True
        ):
            assert np.all((values >= low - 1e-9) & (values <= high + 1e-9))
        np.testing.assert_allclose(
            np.abs(direct[:count]).argmax(2).mean(1), distances / 343.2 * rate, atol=0.6
        )
        errors.append(np.nanmean(drawn.t30) / drawn.t30_asked - 1)
        assert list(json.loads(drawn.json)["materials"]) == ["floor", "ceiling", "walls"]
    assert counts == {1, 2, 3} and np.abs(errors).mean() < 0.03


def test_a_room_that_cannot_have_its_time_is_drawn_again():
    examples = ef.examples(t30_s=(0.05, 0.2), length_m=10, width_m=10, height_m=4, seconds=0.2)
    drawn = [examples[number].drawn for number in range(30)]
    assert np.median([abs(np.nanmean(each.t30) / each.t30_asked - 1) for each in drawn]) < 0.06


def test_an_example_follows_from_its_number_and_is_the_datasets_scene(echofield, tmp_path):
    examples = ef.examples(seed=5, source_count=2, set={"scene.count": 4})
    assert np.array_equal(examples[10**12].rir, pickle.loads(pickle.dumps(examples))[10**12].rir)
    assert not np.array_equal(examples[0].rir, ef.examples(seed=6, source_count=2)[0].rir)
    (tmp_path / "job.toml").write_text(examples.job)
    echofield("simulate", tmp_path / "job.toml", "-o", tmp_path / "out", ranks=2)
    assert np.array_equal([row.rir for row in ef.open(tmp_path / "out")[6:]], examples[3].rir)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layout", ["box", "apartment"])
def test_furniture_absorbs_and_does_not_leak(layout):
    def drawn(share):
        changes = (
            {"scene.floors": "hard_surface", "scene.walls": "brickwork"}
            if layout == "apartment"
            else {}
        )
        job = {
            "scene": {"generator": "rooms"},
            "solver": {"rays": 2000},
            "response": {"seconds": 0.1},
        }
        examples = ef.examples(job, layout=layout, furniture=share, set=changes)
        return [examples[number].drawn for number in range(8)]

    bare, furnished = drawn(0), drawn(0.3)
    assert {"table", "sofa", "bed", "shelf"} <= {
        name for each in furnished for name in json.loads(each.json)["materials"]
    }
    assert all(np.array_equal(a.sources, b.sources) for a, b in zip(bare, furnished, strict=True))
    assert np.nanmean([b.t30 / a.t30 for a, b in zip(bare, furnished, strict=True)]) < 0.85


@pytest.mark.parametrize("recipe", ["mras-small", "boxes"])
def test_the_other_generators_furnish_too(echofield, tmp_path, recipe):
    changes = {
        "scene.count": 1,
        "scene.furniture": 0.3,
        "solver.rays": 1000,
        "response.store": "parameters",
    }
    assert ef.simulate(recipe, tmp_path / "out", set=changes).warnings == []
    materials = echofield("info", tmp_path / "out", "--materials").stdout
    assert any(name in materials for name in ("table", "sofa", "bed", "shelf"))


def test_a_mixture_is_its_parts_at_the_levels_that_it_states(sounds):
    keys = {
        "seed": 1,
        "source_count": (2, 3),
        "noise_source_count": (0, 2),
        "capsules": "tetrahedral",
    }
    mixtures, examples = ef.mixtures(*sounds, seconds=1, **keys), ef.examples(**keys)
    for number in range(8):
        one = mixtures[number]
        about = json.loads(one.drawn.json)
        assert one.images.shape == one.direct.shape == one.early.shape == (3, 4, 16000)
        np.testing.assert_allclose(one.images.sum(0) + one.noise, one.mixture, atol=1e-6)
        assert db(one.images[0]) - db(one.noise) == pytest.approx(about["snr_db"], abs=0.01)
        assert db(one.images[1]) - db(one.images[0]) == pytest.approx(
            about["talker_db"][1], abs=0.01
        )
        assert db(one.mixture) == pytest.approx(about["level_db"], abs=0.01)
        assert len({said["file"][0] for said in about["speech"]}) == one.drawn.talkers

        said = about["speech"][0]
        dry = wavfile.read(sounds[0] / said["file"])[1][round(said["start_s"] * 16000) :]
        dry = np.r_[np.zeros(round(said["onset_s"] * 16000)), dry]
        rirs = np.concatenate([part[0] for part in examples[number][:3]])
        expected = np.pad(fftconvolve(rirs, dry[None]), [(0, 0), (0, 16000)])[:, :16000]
        found = np.concatenate([one.images[0], one.direct[0], one.early[0]])
        np.testing.assert_allclose(found, expected * found.std() / expected.std(), atol=1e-5)


def test_diffuse_noise_has_the_coherence_of_a_diffuse_field(sounds):
    mixtures = ef.mixtures(*sounds, capsules=[[0, 0.04, 0], [0, -0.04, 0]], seconds=4)
    noises = np.concatenate(
        [each / each.std() for each in (mixtures[n].noise for n in range(16))], 1
    )
    hz, squared = coherence(*noises, 16000, nperseg=64)
    assert np.abs(squared - np.sinc(2 * hz * 0.08 / 343.2) ** 2)[1:-2].max() < 0.1


def words(sounds, out, count=6):
    return (
        "mix",
        "whamr",
        "--speech",
        sounds[0],
        "--noise",
        sounds[1],
        "-o",
        out,
        "--set",
        f"scene.count={count}",
        "--set",
        "mixture.seconds=0.5",
    )


def test_a_corpus_is_the_stream_on_any_ranks(echofield, sounds, tmp_path):
    echofield(*words(sounds, tmp_path / "one"), "--cores", 1)
    echofield(*words(sounds, tmp_path / "three"), ranks=3)
    whole = digests(tmp_path / "one")
    assert len(whole) == 6 * 9 + 2 and whole == digests(tmp_path / "three")
    one = ef.mixtures(*sounds, "whamr", seconds=0.5)[4]
    assert np.array_equal(wavfile.read(tmp_path / "one/mixture/0000004.wav")[1].T, one.mixture)
    assert np.array_equal(
        wavfile.read(tmp_path / "one/talker2_early/0000004.wav")[1].T, one.early[1]
    )
    assert (tmp_path / "one/mixtures.jsonl").read_text().splitlines()[4] == one.drawn.json

    (tmp_path / "one/about/0000001.json").unlink()
    (tmp_path / "one/talker2_direct/0000003.wav").write_bytes(b"RIFF")
    assert "made 2 " in echofield(*words(sounds, tmp_path / "one")).stdout
    assert digests(tmp_path / "one") == whole


def test_a_stopped_corpus_goes_on(echofield, sounds, gate, tmp_path):
    command = (*words(sounds, tmp_path / "out"), "--cores", 1)
    with echofield.start(*command, wrapper=gate.closed("BEFORE", "/0000002.json")) as process:
        gate.wait()
        assert "another run" in echofield.refuses(*command)
        process.send_signal(signal.SIGUSR1)
        gate.open()
        assert process.wait(60) == 75
    assert "made 3 " in echofield(*command).stdout


def test_mix_refuses_and_loses_nothing(echofield, sounds, tmp_path):
    out = tmp_path / "out"
    assert "folder of speech" in echofield.refuses("mix", "whamr", "-o", out)
    assert "no .wav" in echofield.refuses(*words((tmp_path, sounds[1]), out))
    assert '"rooms"' in echofield.refuses("mix", "demo", "-o", out)
    assert "no room has space" in echofield.refuses(
        *words(sounds, out), "--set", "positions.distance_m=50"
    )
    assert not out.exists()
    echofield(*words(sounds, out, 1))
    before = digests(out)
    assert "another job" in echofield.refuses(*words(sounds, out, 1), "--set", "seed=2", ranks=2)
    assert "other files" in echofield.refuses(*words(sounds, tmp_path))
    assert "count as recordings" in echofield.refuses(*words(sounds, sounds[0] / "out"))
    assert "of its own" in echofield.refuses(*words((sounds[1], sounds[1]), out))
    assert digests(out) == before


def test_a_damaged_recording_ends_every_rank(echofield, sounds, tmp_path):
    (tmp_path / "speech").mkdir()
    for number in range(20):
        (tmp_path / f"speech/{number}.wav").symlink_to(sounds[0] / "a/1.wav")
    (tmp_path / "speech/bad.wav").write_text("no sound")
    assert "bad.wav" in echofield.refuses(
        *words((tmp_path / "speech", sounds[1]), tmp_path / "out", 10**6), ranks=2
    )
    assert not (tmp_path / "out").exists()


def test_slices_of_a_dataset_are_datasets():
    data = ef.simulate("rooms", set={"scene.count": 7, "response.seconds": 0.05})
    some = pickle.loads(pickle.dumps(data[::-2][1:]))
    assert [row.scene for row in some] == [4, 2, 0] and len(data[9:]) == 0
    assert np.array_equal(some.render("binaural")[-2].rir, data.render("binaural")[2].rir)
