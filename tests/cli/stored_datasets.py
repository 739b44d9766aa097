"""What is pinned of the datasets in stored/datasets-0.2.0.

Version 0.2.0 made them, from the jobs that they hold; the binaural one has a made-up head of 26
directions. Run with that version's package on the path, this file wrote given.json.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
from scipy.signal import butter, sosfiltfilt

import echofield as ef

STORED = Path(__file__).parent / "stored" / "datasets-0.2.0"


def digest(*arrays):
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def band(response, edges_hz, kind="bandpass"):
    sections = butter(4, edges_hz, kind, fs=response.sample_rate, output="sos")
    return sosfiltfilt(sections, response.rir.astype(float))


def summary(response):
    octaves = [band(response, [hz / 2**0.5, hz * 2**0.5]) for hz in (500, 1000, 2000, 4000)]
    # Each channel's least and greatest sample in every 2 ms of the first 20, where paths stand out.
    early = band(response, 500, "highpass")[:, :320].reshape(len(response.rir), 10, 32)
    return {
        "tables": digest(*response[3:]),
        "waveform": digest(response.rir),
        "levels_db": (10 * np.log10(np.square(octaves).sum(axis=2))).round(2).tolist(),
        "early_peaks": np.array([early.min(axis=2), early.max(axis=2)]).round(4).tolist(),
    }


def summaries(name):
    return [summary(response) for response in ef.open(STORED / name)]


if __name__ == "__main__":
    given = {name: summaries(name) for name in ("waveforms", "echograms", "binaural")}
    (STORED / "given.json").write_text(json.dumps(given) + "\n")
