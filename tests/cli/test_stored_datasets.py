"""Datasets that version 0.2.0 made open whole, and give what they gave."""

import json
import shutil

import h5py
import numpy as np
import pytest
from small_jobs import digests
from stored_datasets import STORED, summaries

import echofield as ef

GIVEN = json.loads((STORED / "given.json").read_text())


@pytest.mark.parametrize("name", GIVEN)
def test_they_give_what_they_gave(echofield, name):
    assert "whole" in echofield("verify", STORED / name).stdout
    assert "responses  2\n" in echofield("info", STORED / name).stdout
    for now, then in zip(summaries(name), GIVEN[name], strict=True):
        assert now["tables"] == then["tables"]
        assert name != "waveforms" or now["waveform"] == then["waveform"]
        np.testing.assert_allclose(now["levels_db"], then["levels_db"], atol=1)
        strongest = np.abs(then["early_peaks"]).max()
        np.testing.assert_allclose(now["early_peaks"], then["early_peaks"], atol=0.03 * strongest)


def test_their_echograms_render_in_other_formats():
    mono, ambisonic = (ef.open(STORED / "echograms", *form)[0].rir for form in (["mono"], []))
    assert np.square(mono).sum() == pytest.approx(np.square(ambisonic[0]).sum(), rel=0.1)


def test_simulate_leaves_them_as_they_are(echofield, tmp_path):
    out = shutil.copytree(STORED / "waveforms", tmp_path / "out")
    with h5py.File(out / "dataset.h5") as file:
        (tmp_path / "job.toml").write_text(file.attrs["job"])
    assert "there already" in echofield("simulate", tmp_path / "job.toml", "-o", out).stdout
    assert digests(out) == digests(STORED / "waveforms")
