"""Binaural responses, against the SOFA files that they come from."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.signal import csd, welch
from small_jobs import digests, settings

KEMAR = Path("/usr/share/libmysofa/MIT_KEMAR_normal_pinna.sofa")
HEAD = np.array([4.0, 3.5, 3.0])
OTHER_HEADS = (
    "CIPIC_subject_003_hrir_final_itdInDelayField",
    "FHK_HRIR_L2354",
    "KEMAR_HRTFs_lfcorr",
    "LISTEN_1002_IRC_1002_C_HRIR",
)


def write_job(folder, offsets, absorption=1.0, positions=""):
    path = folder / "job.toml"
    path.write_text(f"""[scene]
shoebox = [9, 8, 6]
[materials]
default = {{ absorption = {absorption}, scattering = 0.5 }}
[air]
absorption = false
[positions]
sources = {(HEAD + offsets).tolist()}
receivers = [{HEAD.tolist()}]
{positions}
[response]
format = "binaural"
sample_rate = 16000
""")
    return path


def towards(azimuth_deg, elevation_deg):
    a, e = np.radians(azimuth_deg), np.radians(elevation_deg)
    return np.stack([np.cos(a) * np.cos(e), np.sin(a) * np.cos(e), np.sin(e)], axis=-1)


def gains(samples, rate, hz):
    return samples @ np.exp(-2j * np.pi * np.outer(np.arange(samples.shape[-1]), hz) / rate)


def check_against_the_file(echofield, folder, sofa, rate):
    hz = np.geomspace(300, 6500, 40)
    with h5py.File(sofa) as file:
        rows = np.linspace(0, len(file["Data.IR"]) - 1, 12).astype(int)
        own_rate = file["Data.SamplingRate"][0]
        delays = np.broadcast_to(file["Data.Delay"], file["Data.IR"].shape[:2])[rows]
        expected = gains(file["Data.IR"][:][rows], own_rate, hz)
        expected *= np.exp(-2j * np.pi * delays[..., None] * hz / own_rate)
        offsets = 2 * towards(*file["SourcePosition"][:][rows, :2].T)
    changes = settings(f"response.hrtf={sofa}", f"response.sample_rate={rate}")
    out = folder / f"at-{rate}"
    echofield(
        "simulate", write_job(folder, np.vstack([offsets, [0.3, 0.4, -2]])), "-o", out, *changes
    )
    with h5py.File(out / "dataset.h5") as file:
        ears = file["rir"][:]
    found = 2 * gains(ears[:-1], rate, hz) * np.exp(2j * np.pi * hz * 2 / 343.2)

    # All that may differ is one delay, for the whole file.
    delays_s = np.arange(-1000, 8000) * 5e-7
    turns = np.exp(2j * np.pi * np.outer(delays_s, hz))
    best = turns[np.argmax((turns @ (expected * found.conj()).sum((0, 1))).real)]
    errors = np.linalg.norm(found - expected * best, axis=-1) / np.linalg.norm(expected, axis=-1)
    assert errors.max() < 0.05
    energies = (ears**2).sum((1, 2))
    assert energies[-1] > 0.2 * energies[:-1].min()  # below the head, where few files have any
    peaks_s = np.abs(ears).max(1).argmax(1) / rate
    assert np.abs(peaks_s[:-1] - 2 / 343.2).max() < 0.0007


def test_kemar_is_rendered_as_it_was_measured(echofield, tmp_path):
    check_against_the_file(echofield, tmp_path, KEMAR, 16000)


@pytest.mark.parametrize("name", OTHER_HEADS)
def test_other_heads_are_rendered_as_they_were_measured(echofield, data, tmp_path, name):
    for rate in (16000, 24000, 48000):
        check_against_the_file(echofield, tmp_path, data / "hrtfs" / f"{name}.sofa", rate)


def test_the_tail_has_a_heads_coherence(echofield, tmp_path):
    job = write_job(tmp_path, 2 * towards(np.arange(0, 360, 45), np.zeros(8)), absorption=0.15)
    echofield("simulate", job, "-o", tmp_path / "out", *settings("response.seconds=0.6"))
    with h5py.File(tmp_path / "out" / "dataset.h5") as file:
        tails = file["rir"][:, :, 2400:] * np.exp(np.arange(7200) / 3500)
    hz, cross = csd(tails[:, 0], tails[:, 1], 16000, nperseg=512)
    powers = welch(tails, 16000, nperseg=512)[1].mean(0)
    coherence = np.abs(cross.mean(0)) / np.sqrt(powers.prod(0))
    assert coherence[hz == 125] > 0.75
    assert coherence[np.abs(hz - 4000) < 500].max() < 0.3


def test_rows_say_how_the_head_was_turned(echofield, tmp_path):
    job = write_job(tmp_path, np.array([[0.0, 2, 0]]), positions="yaw_deg = 150")
    echofield("simulate", job, "-o", tmp_path / "out")
    with h5py.File(tmp_path / "out" / "dataset.h5") as file:
        assert file["orientation"][0] == pytest.approx([150, 0, 0])
        assert file["direction"][0] == pytest.approx([-60, 0, 2])
        left, right = (file["rir"][0] ** 2).sum(1)
    assert right > 10 * left
    changes = settings("positions.pitch_deg=[1, 2]")
    assert "2 angles" in echofield.refuses("simulate", job, "-o", tmp_path / "bad", *changes)


def test_echograms_need_no_sofa_file_and_ranks_change_no_byte(echofield, tmp_path):
    shutil.copy(KEMAR, tmp_path / "head.sofa")
    changes = settings(
        "seed=7", "scene.count=70", "positions.sources_per_room=4", "solver.rays=300"
    )
    changes += settings(f"response.hrtf={tmp_path / 'head.sofa'}")
    for name, ranks in (("one", 1), ("three", 3)):
        echofield("simulate", "boxes", "-o", tmp_path / name, *changes, ranks=ranks)
    assert digests(tmp_path / "one") == digests(tmp_path / "three")
    echofield(
        "simulate",
        "boxes",
        "-o",
        tmp_path / "waves",
        *changes,
        *settings("response.store=waveforms"),
    )
    (tmp_path / "head.sofa").unlink()
    scores = [
        echofield("evaluate", "default", tmp_path / name, "--json").stdout
        for name in ("one", "waves")
    ]
    assert scores[0] == scores[1]
    with h5py.File(tmp_path / "waves" / "dataset.h5") as file:
        seconds = file["length"][:] / 16000 - file["direction"][:, 2] / 343.2 - 0.03
        times = file["parameters/t30"][:]
    between = (seconds > 0.9 * times.min(1)) & (seconds < 1.1 * times.max(1))
    assert between[np.isfinite(times).all(1)].mean() > 0.9  # cropped at the reverberation time


def test_bad_sofa_files_are_refused_by_name(echofield, tmp_path):
    job = write_job(tmp_path, np.array([[2.0, 0, 0]]))
    with h5py.File(tmp_path / "room.sofa", "w") as file:
        file.attrs["SOFAConventions"] = np.bytes_("SingleRoomSRIR")
    (tmp_path / "cut.sofa").write_bytes(KEMAR.read_bytes()[:500_000])
    (tmp_path / "text.sofa").write_text("not a head")
    causes = {"room": "SingleRoomSRIR", "cut": "", "text": "", "absent": "no such file"}
    for name, cause in causes.items():
        changes = settings(f"response.hrtf={name}.sofa")
        message = echofield.refuses("simulate", job, "-o", tmp_path / "out", *changes)
        assert f"{name}.sofa" in message and cause in message
    assert not (tmp_path / "out").exists()
