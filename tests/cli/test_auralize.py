"""`auralize`, against convolution and the closed forms of the Doppler effect."""

import h5py
import numpy as np
import pytest
import soundfile
from scipy.signal import butter, fftconvolve, hilbert, sosfilt, welch
from small_jobs import box_job, settings

import echofield as ef

C = 343.2
FIXED = np.array([20.0, 3.0, 1.5])
ARRAY = "response.capsules=[[0.3, 0, 0], {position=[0, -0.2, 0.1], pattern=0.5}]"
FORMATS = {
    "mono": [],
    "ambisonic": ["response.format=ambisonic"],
    "binaural": ["response.format=binaural"],
    "array": ["response.format=array", ARRAY],
}


@pytest.fixture
def play(echofield, tmp_path):
    """Plays a sound in a hall without echoes, and returns channels x samples."""
    job = tmp_path / "hall.toml"
    job.write_text(
        "[scene]\nshoebox = [80, 8, 4]\n[materials]\ndefault = 1.0\n[air]\nabsorption = false\n"
    )

    def run(dry, rate, path, *changes, moving="source", fixed=FIXED):
        soundfile.write(tmp_path / "dry.wav", dry, rate, "FLOAT")
        (tmp_path / "wet.wav").unlink(missing_ok=True)
        ends = [np.array([each]).tolist() for each in (path[0], fixed)]
        source, receiver = ends if moving == "source" else ends[::-1]
        words = settings(f"positions.sources={source}", f"positions.receivers={receiver}", *changes)
        for point in path if len(path) > 1 else []:
            words += ["--path", ",".join(map(str, point))]
        words += ["--moving", moving, "--keep-level", "-o", tmp_path / "wet.wav"]
        echofield("auralize", job, tmp_path / "dry.wav", *words)
        return soundfile.read(tmp_path / "wet.wav", always_2d=True)[0].T

    return run


def tone(hz, rate, seconds=1):
    return np.sin(2 * np.pi * hz * np.arange(int(seconds * rate)) / rate)


def noise(rate, seconds):
    """Without the top fifth of the band, where fractional delays differ."""
    white = np.random.default_rng(1).normal(0, 0.1, int(seconds * rate))
    return sosfilt(butter(12, 0.7, output="sos"), white)


def in_free_field(hz, times, path, fixed, moving):
    """A tone's wave and the mover's offset from `fixed`, for a path that is passed in a second."""
    path = np.array(path, float)
    reached = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
    emitted = times
    for _ in range(40):
        clock = emitted if moving == "source" else times
        offset = np.stack([np.interp(clock, reached / reached[-1], x) for x in path.T], 1) - fixed
        metres = np.linalg.norm(offset, axis=1)
        emitted = times - metres / C
    return np.sin(2 * np.pi * hz * emitted) / metres, offset


def middle(rate):
    samples = np.arange(int(0.25 * rate), int(0.9 * rate))
    return samples, samples / rate


def error(found, expected):
    return np.abs(found - expected).max() / np.abs(expected).max()


def test_a_fixed_source_is_a_convolution(echofield, tmp_path):
    job = box_job(tmp_path, 2, 3)
    dry = np.random.default_rng(1).normal(0, 0.02, 20000)
    soundfile.write(tmp_path / "dry.wav", dry, 8000, "DOUBLE")
    changes = settings("response.format=ambisonic", "response.order=2")
    changes += settings("positions.sources=[[1, 1, 2]]", "positions.receivers=[[4, 3, 1]]")
    words = ("auralize", job, tmp_path / "dry.wav", *changes)
    echofield(*words, "-o", tmp_path / "wet.wav")
    echofield(*words, "-o", tmp_path / "still.wav", "--path", "1,1,2", "--path", "1,1,2")
    echofield("simulate", job, "-o", tmp_path / "out", *changes)
    with h5py.File(tmp_path / "out" / "dataset.h5") as file:
        expected = fftconvolve(file["rir"][0], dry[None], axes=1)
    np.testing.assert_allclose(soundfile.read(tmp_path / "wet.wav")[0].T, expected, atol=1e-6)
    assert (tmp_path / "still.wav").read_bytes() == (tmp_path / "wet.wav").read_bytes()


@pytest.mark.parametrize("moving", ["source", "receiver"])
@pytest.mark.parametrize(
    ("speed", "hz", "rate"),
    [
        (0.05, 9000, 22050),
        (1.4, 8500, 48000),
        (-1.4, 3400, 8000),
        (30, 19000, 44100),
        (-50, 35000, 96000),
    ],
)
def test_the_pitch_shifts_and_the_level_is_steady(play, moving, speed, hz, rate):
    path = [FIXED + [3, 0, 0], FIXED + [3 + abs(speed), 0, 0]][:: int(np.sign(speed))]
    samples, times = middle(rate)
    wet = play(tone(hz, rate), rate, path, moving=moving)[0]
    phase = np.unwrap(np.angle(hilbert(wet)[samples]))
    shifted = hz / (1 + speed / C) if moving == "source" else hz * (1 - speed / C)
    assert np.polyfit(times, phase, 1)[0] / (2 * np.pi) == pytest.approx(shifted, abs=0.05)
    assert error(wet[samples], in_free_field(hz, times, path, FIXED, moving)[0]) < 0.01


@pytest.mark.parametrize("moving", ["source", "receiver"])
@pytest.mark.parametrize("speed", [2, 30])
def test_a_pass_by_with_a_turn_in_each_format(play, moving, speed):
    hz, rate = 6000, 24000
    path = FIXED + [[-speed / 2, 0.8, 0.2], [speed / 4, 0.8, 0.2], [speed / 2, 1.3, 0.4]]
    samples, times = middle(rate)

    def heard(name):
        return play(tone(hz, rate), rate, path, *FORMATS[name], moving=moving)[:, samples]

    sign = 1 if moving == "source" else -1
    wave, offset = in_free_field(hz, times, path, FIXED, moving)
    x, y, z = sign * offset.T / np.linalg.norm(offset, axis=1)
    assert error(heard("ambisonic"), wave * np.stack([np.ones_like(x), y, z, x])) < 0.01
    capsules = zip(heard("array"), [[0.3, 0, 0], [0, -0.2, 0.1]], [1, 0.5], strict=True)
    for found, place, omni in capsules:
        wave, offset = in_free_field(hz, times, path, FIXED + sign * np.array(place), moving)
        cosine = sign * offset[:, 0] / np.linalg.norm(offset, axis=1)
        assert error(found, wave * (omni + (1 - omni) * cosine)) < 0.01


def test_each_ear_hears_a_passing_tone_at_the_level_of_a_fixed_one(play):
    hz, rate, ears = 5000, 24000, FORMATS["binaural"]
    path = FIXED + [[1, -1, 0], [1, 1, 0]]
    levels = np.abs(hilbert(play(tone(hz, rate), rate, path, *ears)))
    for share in (0.33, 0.41, 0.5, 0.58, 0.66):
        place = path[0] + share * (path[1] - path[0])
        fixed = np.abs(hilbert(play(tone(hz, rate), rate, [place], *ears)))[:, rate // 2]
        arrival = round(rate * (share + np.linalg.norm(place - FIXED) / C))
        np.testing.assert_allclose(levels[:, arrival], fixed, rtol=0.06)


@pytest.mark.parametrize("moving", ["source", "receiver"])
def test_a_reflection_has_a_shift_of_its_own(play, moving):
    hz, rate = 7000, 24000
    path = FIXED + [[-4, 0, 2.2], [6, 0.5, -1.2]]
    samples, times = middle(rate)
    floor = "materials.floor={absorption=0.36, scattering=0}"
    wet = play(tone(hz, rate), rate, path, floor, moving=moving)[0, samples]
    direct = in_free_field(hz, times, path, FIXED, moving)[0]
    mirrored = in_free_field(hz, times, path, FIXED * [1, 1, -1], moving)[0]
    assert error(wet - direct, 0.8 * mirrored) < 0.02


def test_a_pitch_past_half_the_rate_does_not_fold_back(play):
    wet = play(tone(7700, 16000), 16000, [FIXED + [45, 0, 0], FIXED + [1, 0, 0]])[0]
    assert np.abs(wet[4000:14000]).max() < 1e-3


@pytest.mark.parametrize("moving", ["source", "receiver"])
@pytest.mark.parametrize("name", FORMATS)
def test_the_slightest_motion_gives_the_fixed_reflections(play, moving, name):
    room = (
        "materials.default=1",
        "materials.floor={absorption=[0.1, 0.5, 0.2, 0.6, 0.3, 0.7], scattering=0}",
        "positions.yaw_deg=40",
        "response.seconds=0.1",  # until the reflection's high-pass has rung out
        *FORMATS[name],
    )
    dry, start = noise(16000, 0.5), FIXED + [3, 1, 0.4]
    fixed = play(dry, 16000, [start], *room, moving=moving)
    moved = play(dry, 16000, [start, start + 1e-6], *room, moving=moving)
    assert error(moved, fixed) < 0.005


@pytest.mark.parametrize("moving", ["source", "receiver"])
def test_nothing_clicks_on_a_walk_round_a_corner(echofield, tmp_path, moving):
    plan = [(0, 0), (8, 0), (8, 3), (3, 3), (3, 8), (0, 8)]
    lines = [f"v {x} {y} {z}" for z in (0, 3) for x, y in plan]
    lines += [f"f {i + 1} {(i + 1) % 6 + 1} {(i + 1) % 6 + 7} {i + 7}" for i in range(6)]
    lines += ["f 4 3 2 1", "f 6 5 4 1", "f 7 8 9 10", "f 7 10 11 12"]
    (tmp_path / "room.obj").write_text("\n".join([*lines, ""]))
    (tmp_path / "job.toml").write_text(
        "[scene]\nmesh = 'room.obj'\nup = 'z'\n[materials]\ndefault = 0.4\n[solver]\nrays = 2000\n"
        "[positions]\nsources = [[7, 1.4, 1.5]]\nreceivers = [[7, 1.5, 1.2]]\n"
    )
    soundfile.write(tmp_path / "dry.wav", 0.1 * tone(400, 16000, 3), 16000, "FLOAT")
    words = ("--moving", moving, "--path", "1.6,1,1.4", "--path", "1.3,7,1.6")
    echofield("auralize", "job.toml", "dry.wav", "-o", "wet.wav", *words, cwd=tmp_path)
    wet = soundfile.read(tmp_path / "wet.wav")[0]
    high = sosfilt(butter(8, 2000, "high", fs=16000, output="sos"), wet)
    assert np.abs(high[12000:47000]).max() < 1e-3 * np.abs(wet).max()


@pytest.mark.parametrize("moving", ["source", "receiver"])
@pytest.mark.parametrize("name", FORMATS)
def test_the_tail_keeps_its_level(play, moving, name):
    """All that is reflected is scattered, and the direct sound is faint beside it."""
    room = ("scene.shoebox=[8, 6, 4]", "materials.default={absorption=0.1, scattering=1}")
    room += ("solver.rays=20000", *FORMATS[name])
    how = {"moving": moving, "fixed": [1.5, 3, 2]}
    path, dry = np.array([[6, 1, 1.5], [6, 5, 2.5]]), noise(16000, 4)

    def bands(wet):
        hz, power = welch(wet[:, 16000:64000], 16000)
        return np.stack([power[:, (hz > f) & (hz < 4 * f)].sum(1) for f in (250, 1000)])

    places = [path[0] + share * (path[1] - path[0]) for share in (0.3, 0.5, 0.7, 0.9)]

    def mean_of(paths):
        """A tail is noise, whose level in a band varies from seed to seed."""
        runs = [(each, f"seed={seed}") for each in paths for seed in (1, 2, 3)]
        return np.mean([bands(play(dry, 16000, at, seed, *room, **how)) for at, seed in runs], 0)

    change_db = 10 * np.log10(mean_of([path]) / mean_of([[at] for at in places]))
    assert np.abs(change_db).max() < 0.5


def test_bad_paths_are_refused_and_no_file_is_replaced(echofield, tmp_path):
    job = box_job(tmp_path, 1, 1)
    soundfile.write(tmp_path / "dry.wav", tone(400, 8000, 0.02), 8000)
    before = (tmp_path / "dry.wav").read_bytes()
    words = ("auralize", job, tmp_path / "dry.wav", "--path", "0.2,0.5,1.25", "--path")
    causes = {"7,1,1": "not inside", "1.237,0.5,1.25": "within 1 cm", "5,4,1": "half the speed"}
    for end, cause in causes.items():
        assert cause in echofield.refuses(*words, end, "-o", tmp_path / "wet.wav")
    assert "it exists" in echofield.refuses(*words, "1,1,1", "-o", tmp_path / "dry.wav")
    assert (tmp_path / "dry.wav").read_bytes() == before
    assert not (tmp_path / "wet.wav").exists()


def test_a_full_disk_is_an_error(echofield, tmp_path, small_disk):
    job, disk = box_job(tmp_path, 1, 1), small_disk("16k")
    soundfile.write(tmp_path / "dry.wav", tone(400, 8000), 8000)
    result = echofield("auralize", job, tmp_path / "dry.wav", "-o", disk / "wet.wav", check=False)
    assert result.returncode == 1 and "wet.wav" in result.stderr and "No space" in result.stderr
    assert not list(disk.iterdir())


def test_a_leak_is_reported(echofield, tmp_path):
    """Half of the ceiling is missing."""
    corners = [f"v {x} {y} {z}" for z in (0, 3) for x, y in [(0, 0), (5, 0), (5, 4), (0, 4)]]
    faces = ["f 4 3 2 1", "f 1 2 6 5", "f 2 3 7 6", "f 3 4 8 7", "f 4 1 5 8", "f 5 6 7"]
    (tmp_path / "room.obj").write_text("\n".join([*corners, *faces, ""]))
    (tmp_path / "job.toml").write_text(
        "[scene]\nmesh = 'room.obj'\nup = 'z'\n[materials]\ndefault = 0.1\n"
        "[positions]\nsources = [[4, 1, 1.5]]\nreceivers = [[3, 1, 1.2]]\n"
    )
    soundfile.write(tmp_path / "dry.wav", tone(400, 8000, 0.1), 8000)
    simulated = echofield("simulate", "job.toml", "-o", "out", cwd=tmp_path).stderr
    played = echofield("auralize", "job.toml", "dry.wav", "-o", "wet.wav", cwd=tmp_path).stderr
    assert "warning" in played
    assert set(played.splitlines()) <= set(simulated.splitlines())


def test_timed_poses_are_those_of_python(echofield, tmp_path):
    job = tmp_path / "job.toml"
    job.write_text(
        "[scene]\nshoebox = [20, 20, 20]\n[materials]\ndefault = 1\n"
        "[response]\nformat = 'binaural'\n"
        "[positions]\nsources = [[1, 1, 1]]\nreceivers = [[2, 2, 2]]\n"
    )
    dry = np.random.default_rng(0).normal(0, 0.1, 4000).astype("f4")
    soundfile.write(tmp_path / "dry.wav", dry, 16000, "FLOAT")
    words = ("auralize", job, tmp_path / "dry.wav", "-o", tmp_path / "wet.wav")
    assert "T,X,Y,Z" in echofield.refuses(*words, "--source-at", "1,2,3")
    source = ("--source-at", "0,5,5,5", "--source-at", "1,8,5,5")
    echofield(*words, *source, "--receiver-at", "0,6,7,5,0", "--receiver-at", "0.2,6,8,5,-90")
    expected = ef.Room((20, 20, 20), materials={"default": 1}).auralize(
        dry,
        ef.Trajectory([0, 1], [[5, 5, 5], [8, 5, 5]]),
        ef.Trajectory([0, 0.2], [[6, 7, 5], [6, 8, 5]], [0, -90]),
        format="binaural",
    )
    np.testing.assert_allclose(soundfile.read(tmp_path / "wet.wav")[0].T, expected, atol=1e-5)
