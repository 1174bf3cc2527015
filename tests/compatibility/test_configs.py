"""The configs and studies of every release run and open. `record.py` made the files."""

import json
import shutil
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd
import pytest

from ssfcm.config.figures import FigureStyle
from ssfcm.report.study_page import write_study_report
from tests.analysis.cohort import read_csv
from tests.workflow.project import ROOT, WarmProject

pytestmark = pytest.mark.slow
HERE = Path(__file__).parent
RELEASED = ("0.1", "0.2", "0.3")
STUDIES = [("0.1", "trial"), ("0.1", "paired"), ("0.2", "trial"), ("0.3", "trial")]
QUICK = FigureStyle(formats=["png"], dpi=40)


@pytest.mark.parametrize(
    "path",
    [
        "ssfcm.clustering.base.DegenerateClustersWarning",
        "ssfcm.clustering.kmeans.KMeans",
        "ssfcm.clustering.kmeans.SeededKMeans",
        "ssfcm.config.root",
        "ssfcm.learners.paper",
        "ssfcm.methods.shrinkage.ssfc.ShrunkClusterMetricFCM",
    ],
)
def test_import_paths_that_a_manual_named_remain(path):
    assert resolve_name(path).__name__.endswith(path.rpartition(".")[2])


@pytest.mark.parametrize(("release", "study"), STUDIES)
def test_stored_studies_are_drawn_with_their_own_scores(tmp_path, release, study):
    stored = HERE / release / "results" / study
    write_study_report(stored / "findings.npz", ROOT / "data/published", tmp_path, QUICK)
    summary = pd.read_csv(stored / "summary.csv")
    scores = (
        (100 * summary.accuracy).map("{:.1f}".format) if study == "trial" else summary.f_measure.map("{:.3f}".format)
    )
    page = (tmp_path / "report.html").read_text()
    assert [score for score in scores if score not in page] == []


@pytest.fixture(scope="module", params=RELEASED)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def upgraded(release, tmp_path_factory):
    """The release's folder after this version has run in it."""
    project = WarmProject(shutil.copytree(HERE / release, tmp_path_factory.mktemp("upgraded") / "project"))
    project.run("all")
    return project


def test_a_released_config_makes_every_file_and_column(release, upgraded):
    results = HERE / release / "results"
    stored = [path.relative_to(results) for path in results.glob("*/[!.]*")]
    assert [
        path
        for path in (*stored, *(HERE / release / "drawn.txt").read_text().split())
        if not upgraded.result(path).exists()
    ] == []
    for path in (path for path in stored if path.suffix == ".csv"):
        old, new = (list(pd.read_csv(file).columns) for file in (results / path, upgraded.result(path)))
        assert new[: len(old)] == old, path
    for path in (path for path in stored if path.suffix == ".json"):
        assert json.loads((results / path).read_text()).keys() <= json.loads(upgraded.result(path).read_text()).keys()


def test_a_released_folder_loses_no_file(release, upgraded):
    for path in (HERE / release / "results").glob("*/[!.]*.*"):
        assert upgraded.result(f"{path.parent.name}/kept/1/{path.name}").read_bytes() == path.read_bytes()


def test_a_released_config_gives_the_same_scores(release, upgraded):
    for path in (f"{study}/scores.csv" for name, study in STUDIES if name == release):
        old, new = pd.read_csv(HERE / release / "results" / path), pd.read_csv(upgraded.result(path))
        descends = old.method == "lmnn2+ssfcm"  # another processor or BLAS may round to a slightly different optimum
        pd.testing.assert_frame_equal(new.loc[~descends, old.columns], old[~descends])
        assert abs(new.f_measure[descends].sum() - old.f_measure[descends].sum()) <= 0.03 * descends.sum()


def test_a_released_analysis_gives_the_same_memberships(release, upgraded):
    path = "plain/memberships.csv"
    old, new = read_csv(HERE / release / "results" / path), read_csv(upgraded.result(path))
    old = old.drop(columns="core", errors="ignore")  # 0.2 called rows core without having measured their stability
    pd.testing.assert_frame_equal(new[old.columns], old, atol=1e-6)
    assert new.core.any() == new.stability.ne("").any() == (release == "0.1")  # the other has `resamples: 0`
