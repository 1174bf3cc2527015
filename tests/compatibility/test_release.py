"""What was written against version 0.1, or stored by it, keeps working. `record.py` made the files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ssfcm.config.figures import FigureStyle
from ssfcm.report.analysis.page import draw_analysis
from ssfcm.report.study_page import write_study_report
from tests.compatibility.record import interface
from tests.pipeline.cohort import read_csv, ssfcm
from tests.workflow.project import ROOT, Project

RELEASE, MODELS = Path(__file__).parent / "0.1", Path(__file__).parent / "models"
RELEASED = json.loads((RELEASE / "interface.json").read_text())
QUICK = FigureStyle(formats=["png"], dpi=40)


@pytest.fixture(scope="module")
def current():
    return interface()


@pytest.mark.parametrize("path", RELEASED["classes"])
def test_classes_keep_their_arguments_defaults_and_attributes(current, path):
    old, new = RELEASED["classes"][path], current["classes"][path]
    assert set(old["attributes"]) <= set(new["attributes"])
    for method, arguments in old["calls"].items():
        now = new["calls"][method]
        positional = [name for name, by_keyword_only, _ in arguments if not by_keyword_only]
        assert [name for name, by_keyword_only, _ in now if not by_keyword_only][: len(positional)] == positional
        defaults = {name: default for name, _, default in now}
        assert all(default in (None, defaults[name]) for name, _, default in arguments), method
        assert all(defaults[name] is not None for name in defaults.keys() - {name for name, *_ in arguments})


def test_flags_and_config_keys_remain(current):
    for command, flags in RELEASED["flags"].items():
        assert set(flags) <= set(current["flags"][command])
    assert set(RELEASED["config_keys"]) <= set(current["config_keys"])


@pytest.mark.parametrize("name", ["kmeans", "fcm", "ssfcm", "ssfc", "guided", "gdml+ssfcm"])
def test_stored_models_predict_as_they_did(tmp_path, name):
    ssfcm("predict", MODELS / f"{name}.npz", MODELS / "rows.csv", "--out", tmp_path / "out.csv")
    expected = read_csv(MODELS / "memberships.csv").query("model == @name")
    np.testing.assert_allclose(read_csv(tmp_path / "out.csv").iloc[:, 3:6], expected.iloc[:, 2:], atol=1e-7)


@pytest.mark.parametrize("study", ["trial", "paired"])
def test_stored_studies_are_drawn_with_their_own_scores(tmp_path, study):
    stored = RELEASE / "results" / study
    write_study_report(stored / "findings.npz", ROOT / "data/published", tmp_path, QUICK)
    summary = pd.read_csv(stored / "summary.csv")
    scores = (
        (100 * summary.accuracy).map("{:.1f}".format) if study == "trial" else summary.f_measure.map("{:.3f}".format)
    )
    page = (tmp_path / "report.html").read_text()
    assert [score for score in scores if score not in page] == []


@pytest.mark.parametrize("analysis", ["subtypes", "plain"])
def test_stored_analyses_are_drawn_with_their_own_clusters(tmp_path, analysis):
    stored = RELEASE / "results" / analysis
    said = " ".join(draw_analysis(stored, tmp_path, QUICK))
    sizes = read_csv(stored / "memberships.csv").cluster.value_counts()
    assert all(f"{name} ({size})" in said for name, size in sizes.items())
    assert (tmp_path / "figures/map.png").exists()


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """The release's folder after this version has run in it."""
    project = Project(shutil.copytree(RELEASE, tmp_path_factory.mktemp("upgraded") / "project"))
    project.run("all")
    return project


def test_a_released_config_makes_every_file_and_column(upgraded):
    stored = [path.relative_to(RELEASE / "results") for path in RELEASE.glob("results/*/[!.]*")]
    assert [path for path in (*stored, *RELEASED["drawn"]) if not upgraded.result(path).exists()] == []
    for path in (path for path in stored if path.suffix == ".csv"):
        old, new = (list(pd.read_csv(file).columns) for file in (RELEASE / "results" / path, upgraded.result(path)))
        assert new[: len(old)] == old, path


@pytest.mark.parametrize("study", ["trial", "paired"])
def test_a_released_config_gives_the_same_scores(upgraded, study):
    path = f"{study}/scores.csv"
    old, new = pd.read_csv(RELEASE / "results" / path), pd.read_csv(upgraded.result(path))
    descends = old.method == "lmnn2+ssfcm"  # another processor or BLAS may round to a slightly different optimum
    pd.testing.assert_frame_equal(new.loc[~descends, old.columns], old[~descends])
    assert abs(new.f_measure[descends].sum() - old.f_measure[descends].sum()) <= 0.03 * descends.sum()


def test_a_released_analysis_gives_the_same_memberships(upgraded):
    old, new = read_csv(RELEASE / "results/plain/memberships.csv"), read_csv(upgraded.result("plain/memberships.csv"))
    pd.testing.assert_frame_equal(new[old.columns], old, atol=1e-6)
