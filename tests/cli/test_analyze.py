import csv
import io
import math

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

import echofield as ef

BANDS = ["125", "250", "500", "1000", "2000", "4000"]
PARAMETERS = ["T20", "T30", "EDT", "C50", "C80", "D50", "DRR"]


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def figures(table, parameter, channel="0"):
    (row,) = [r for r in table if (r["parameter"], r.get("channel", "0")) == (parameter, channel)]
    return [float(row[band] or math.nan) for band in BANDS]


def tones(time_s, rate=24000):
    t = np.arange(rate) / rate
    return sum(np.cos(2 * np.pi * int(band) * t) for band in BANDS) * 10 ** (-3 * t / time_s) / 7


def reference(data, name, method):
    table = rows((data / "rirs" / "expected.csv").read_text())
    return [row for row in table if (row["file"], row["method"]) == (name, method)]


@pytest.mark.parametrize(
    "name", ["bras_cr2_LS1_MP1.wav", "openair_living_room_1.wav", "pyrato_noisy.wav"]
)
def test_t30_of_measured_responses_agrees_with_pyrato(echofield, data, name):
    ours = rows(echofield("analyze", data / "rirs" / name, "--csv").stdout)
    theirs = reference(data, name, "pyrato")
    assert figures(ours, "T30")[1:] == pytest.approx(figures(theirs, "T30")[1:], rel=0.05)


def test_clarity_of_a_measured_response_agrees_with_an_analysis_free_of_filter_delay(
    echofield, data
):
    name = "bras_cr2_LS1_MP1.wav"
    ours = rows(echofield("analyze", data / "rirs" / name, "--csv").stdout)
    theirs = reference(data, name, "acoustic_spaces")
    for parameter, margin in [("C50", 0.5), ("C80", 0.5), ("D50", 0.025), ("EDT", 0.07)]:
        assert figures(ours, parameter) == pytest.approx(figures(theirs, parameter), abs=margin)


def test_figures_do_not_depend_on_the_sample_rate(echofield, tmp_path):
    """Two arrivals are nearly equal, and the rate decides which has the highest sample."""
    time = np.arange(48000) / 48000
    response = np.random.default_rng(3).normal(size=len(time)) * 0.02 * 10 ** (-3 * time / 0.7)
    response[:480] = 0
    for at_s, size in [(0.01001, 1), (0.0185, 0.95), (0.0271, 0.9)]:
        response += size * np.sinc(40000 * (time - at_s)) * np.exp(-(((time - at_s) / 4e-4) ** 2))
    tables = []
    for rate in (48000, 16000, 22050, 44100, 96000):
        soundfile.write(tmp_path / "a.wav", resample_poly(response, rate, 48000), rate, "FLOAT")
        tables.append(rows(echofield("analyze", tmp_path / "a.wav", "--csv").stdout))
    for table in tables[1:]:
        for name, margin in [("T30", 0.005), ("EDT", 0.01), ("C50", 0.1), ("DRR", 0.1)]:
            assert figures(table, name) == pytest.approx(figures(tables[0], name), abs=margin)


@pytest.mark.parametrize("ranks", [None, 2])
def test_csv_has_a_row_for_each_channel_and_parameter(echofield, tmp_path, ranks):
    name = './a, "b".wav'
    channels = np.stack([tones(0.4), tones(0.8), np.zeros(24000)], axis=1)
    soundfile.write(tmp_path / name, channels, 24000, "FLOAT")
    result = echofield("analyze", name, "--csv", cwd=tmp_path, ranks=ranks)
    assert result.stdout.splitlines()[0] == "file,channel,parameter," + ",".join(BANDS)
    table = rows(result.stdout)
    assert [(r["file"], r["channel"], r["parameter"]) for r in table] == [
        (name, channel, parameter) for channel in "012" for parameter in PARAMETERS
    ]
    assert figures(table, "T30", "0") == pytest.approx([0.4] * 6, rel=0.01)
    assert figures(table, "T30", "1") == pytest.approx([0.8] * 6, rel=0.01)
    assert {row[band] for row in table[14:] for band in BANDS} == {""}
    assert "channel 2: no T20" in result.stderr and "there is no sound" in result.stderr


@pytest.mark.parametrize(
    ("name", "container", "depth"),
    [
        ("a.wav", "WAV", "PCM_16"),
        ("a.WAV", "WAVEX", "PCM_24"),
        ("a.wav", "RF64", "DOUBLE"),
        ("a.w64", "W64", "PCM_32"),
        ("a.aiff", "AIFF", "PCM_24"),
        ("a.flac", "FLAC", "PCM_24"),
    ],
)
def test_formats_give_the_same_figures_and_are_refused_when_cut_off(
    echofield, tmp_path, name, container, depth
):
    path = tmp_path / name
    soundfile.write(path, tones(0.5, 48000), 48000, depth, format=container)
    table = rows(echofield("analyze", path, "--csv").stdout)
    assert figures(table, "T30") == pytest.approx([0.5] * 6, rel=0.01)
    whole = path.read_bytes()
    for kept in (len(whole) // 2, len(whole) - 12):
        path.write_bytes(whole[:kept])
        message = echofield.refuses("analyze", path)
        assert name in message and "cut off" in message


def test_a_wav_file_written_to_a_pipe_has_no_length_and_is_whole(echofield, tmp_path):
    path = tmp_path / "a.wav"
    soundfile.write(path, tones(0.5), 24000, "PCM_16")
    whole = path.read_bytes()
    path.write_bytes(whole[:4] + b"\xff" * 4 + whole[8:40] + b"\xff" * 4 + whole[44:])
    table = rows(echofield("analyze", path, "--csv").stdout)
    assert figures(table, "T30") == pytest.approx([0.5] * 6, rel=0.01)


def test_bad_files_are_named_and_the_good_one_is_still_analysed(echofield, tmp_path):
    soundfile.write(tmp_path / "good.wav", tones(0.5), 24000)
    soundfile.write(tmp_path / "nan.wav", [0, 1, math.nan], 24000, "FLOAT")
    soundfile.write(tmp_path / "empty.wav", [], 24000)
    (tmp_path / "text.wav").write_text("not a sound, only some words")
    names = ["absent.wav", "nan.wav", "good.wav", "empty.wav", "text.wav"]
    result = echofield("analyze", *names, cwd=tmp_path, check=False)
    assert result.returncode == 2
    assert "good.wav, channel 0" in result.stdout
    for cause in [
        "absent.wav: cannot",
        "nan.wav: sample 2",
        "empty.wav: the file",
        "text.wav: cannot",
    ]:
        assert cause in result.stderr


def test_reflections_that_arrive_together_are_not_the_direct_sound():
    """At mid-height, floor and ceiling together are about 3 dB above it."""
    receivers = [[x, 3.1, 1.8] for x in (6.6, 7, 7.4, 7.8)]
    data = ef.simulate(
        {
            "scene": {"shoebox": [11, 8, 3.6]},
            "materials": {"default": {"absorption": 0.15, "scattering": 0.1}},
            "positions": {"sources": [[1.9, 2.9, 1.8]], "receivers": receivers},
        }
    )
    for row in data:
        assert np.abs(row.rir).argmax() > np.flatnonzero(np.abs(row.rir) > 0.05)[0] + 60
        drr = ef.analyze(row.rir[0], row.sample_rate)["drr"]
        assert drr[3:].mean() == pytest.approx(row.drr[3:].mean(), abs=1.5)
