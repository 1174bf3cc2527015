"""What was written against a release, or stored by it, keeps working. The `record` scripts made the files."""

import json
import shutil
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest

from ssfcm.config.figures import FigureStyle
from ssfcm.report.analysis.page import draw_analysis
from ssfcm.report.study_page import write_study_report
from tests.compatibility.record import interface
from tests.compatibility.record_models import MODELS, predict
from tests.pipeline.cohort import read_csv, ssfcm
from tests.workflow.project import ROOT, Project

HERE = Path(__file__).parent
RELEASED = {release: json.loads((HERE / release / "interface.json").read_text()) for release in ("0.1", "0.2")}
STUDIES = [("0.1", "trial"), ("0.1", "paired"), ("0.2", "trial")]
QUICK = FigureStyle(formats=["png"], dpi=40)


@pytest.fixture(scope="module")
def current():
    return interface()


@pytest.mark.parametrize(("release", "path"), [(name, path) for name in RELEASED for path in RELEASED[name]["classes"]])
def test_classes_keep_their_arguments_defaults_and_attributes(current, release, path):
    old, new = RELEASED[release]["classes"][path], current["classes"][path]
    assert set(old["attributes"]) <= set(new["attributes"])
    for method, arguments in old["calls"].items():
        now = new["calls"][method]
        positional = [name for name, by_keyword_only, _ in arguments if not by_keyword_only]
        assert [name for name, by_keyword_only, _ in now if not by_keyword_only][: len(positional)] == positional
        defaults = {name: default for name, _, default in now}
        assert all(default in (None, defaults[name]) for name, _, default in arguments), method
        assert all(defaults[name] is not None for name in defaults.keys() - {name for name, *_ in arguments})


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


@pytest.mark.parametrize("release", RELEASED)
def test_flags_and_config_keys_remain(current, release):
    for command, flags in RELEASED[release]["flags"].items():
        assert set(flags) <= set(current["flags"][command])
    assert set(RELEASED[release]["config_keys"]) <= set(current["config_keys"])


@pytest.mark.parametrize("name", ["kmeans", "fcm", "ssfcm", "ssfc", "guided", "gdml+ssfcm"])
def test_models_of_format_1_predict_as_they_did(tmp_path, name):
    stored = HERE / "0.1-models"
    ssfcm("predict", stored / f"{name}.npz", stored / "rows.csv", "--out", tmp_path / "out.csv")
    expected = read_csv(stored / "memberships.csv").query("model == @name")
    np.testing.assert_allclose(read_csv(tmp_path / "out.csv").iloc[:, 3:6], expected.iloc[:, 2:], atol=1e-7)


@pytest.mark.parametrize("name", MODELS)
def test_models_of_format_2_predict_as_they_did(tmp_path, name):
    old = read_csv(HERE / f"0.2-models/{name}.csv")
    new = read_csv(predict(HERE / f"0.2-models/{name}.npz", MODELS[name][0], tmp_path))
    pd.testing.assert_frame_equal(new.iloc[:, : old.shape[1]], old, rtol=0, atol=1e-7, check_dtype=False)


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


@pytest.mark.parametrize(("release", "analysis"), [("0.1", "subtypes"), ("0.1", "plain"), ("0.2", "subtypes")])
def test_stored_analyses_are_drawn_with_their_own_clusters(tmp_path, release, analysis):
    stored = HERE / release / "results" / analysis
    said = " ".join(draw_analysis(stored, tmp_path, QUICK))
    sizes = read_csv(stored / "memberships.csv").cluster.value_counts()
    assert all(f"{name} ({size})" in said for name, size in sizes.items())
    assert (tmp_path / "figures/map.png").exists()


@pytest.fixture(scope="module", params=RELEASED)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def upgraded(release, tmp_path_factory):
    """The release's folder after this version has run in it."""
    project = Project(shutil.copytree(HERE / release, tmp_path_factory.mktemp("upgraded") / "project"))
    project.run("all")
    return project


def test_a_released_config_makes_every_file_and_column(release, upgraded):
    results = HERE / release / "results"
    stored = [path.relative_to(results) for path in results.glob("*/[!.]*")]
    assert [path for path in (*stored, *RELEASED[release]["drawn"]) if not upgraded.result(path).exists()] == []
    for path in (path for path in stored if path.suffix == ".csv"):
        old, new = (list(pd.read_csv(file).columns) for file in (results / path, upgraded.result(path)))
        assert new[: len(old)] == old, path
    for path in (path for path in stored if path.suffix == ".json"):
        assert json.loads((results / path).read_text()).keys() <= json.loads(upgraded.result(path).read_text()).keys()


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
