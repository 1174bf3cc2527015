"""The models of every release predict as they did. `record_models.py` made the files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.analysis.cohort import read_csv, ssfcm
from tests.compatibility.record_models import MODELS, predict

HERE = Path(__file__).parent


@pytest.mark.parametrize("name", ["kmeans", "fcm", "ssfcm", "ssfc", "guided", "gdml+ssfcm"])
def test_models_of_format_1_predict_as_they_did(tmp_path, name):
    stored = HERE / "0.1-models"
    ssfcm("predict", stored / f"{name}.npz", stored / "rows.csv", "--out", tmp_path / "out.csv")
    expected = read_csv(stored / "memberships.csv").query("model == @name")
    np.testing.assert_allclose(read_csv(tmp_path / "out.csv").iloc[:, 3:6], expected.iloc[:, 2:], atol=1e-7)


@pytest.mark.parametrize("release", ["0.2", "0.3"])
@pytest.mark.parametrize("name", MODELS)
def test_later_models_predict_as_they_did(tmp_path, release, name):
    old = read_csv(HERE / f"{release}-models/{name}.csv")
    new = read_csv(predict(HERE / f"{release}-models/{name}.npz", MODELS[name][0], tmp_path))
    pd.testing.assert_frame_equal(new.iloc[:, : old.shape[1]], old, rtol=0, atol=1e-7, check_dtype=False)
