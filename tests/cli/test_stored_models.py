"""Models that version 0.2.0 made or shipped still give what they gave then."""

import shutil

import numpy as np
import pytest
import stored_models as stored

GIVEN = np.load(stored.FOLDER / "given.npz")


@pytest.mark.parametrize("name", stored.PREDICTIONS)
def test_maps_stay_within_3_percent_and_0_4_db(echofield, name, tmp_path):
    now, then = stored.maps(echofield, stored.FOLDER, name, tmp_path), GIVEN[name]
    np.testing.assert_allclose(now[:2], then[:2], rtol=0.03)
    np.testing.assert_allclose(now[2:], then[2:], atol=0.4)


def test_the_papers_network_keeps_its_errors(echofield, tmp_path):
    now, then = stored.paper_errors(echofield, stored.FOLDER, tmp_path), GIVEN["paper"]
    np.testing.assert_allclose(100 + now[:, :2], 100 + then[:, :2], rtol=0.03)
    np.testing.assert_allclose(now[:, 2:], then[:, 2:], atol=0.4)


@pytest.mark.parametrize("name", stored.LOCALIZERS)
def test_directions_stay_within_0_3_degrees(echofield, name, tmp_path):
    now, then = stored.positions(echofield, stored.FOLDER, name, tmp_path), GIVEN[name]
    np.testing.assert_allclose(now[:, :2], then[:, :2], atol=0.3)
    np.testing.assert_allclose(now[:, 2], then[:, 2], rtol=0.03)


def test_a_prediction_replaces_stored_maps(echofield, tmp_path):
    shutil.copy(stored.FOLDER / "maps.h5", tmp_path)
    echofield(*stored.prediction_words(stored.FOLDER, "shipped", tmp_path), "-o", tmp_path)
    assert (tmp_path / "maps.h5").read_bytes() != (stored.FOLDER / "maps.h5").read_bytes()
