"""Whole studies in one process: what each method is given, and what is then said of it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ssfcm.benchmark.datasets import read_dataset, write_dataset
from ssfcm.benchmark.evaluating import evaluate_study
from ssfcm.benchmark.fitting import cluster_block, learn_block
from ssfcm.benchmark.plan import Plan
from ssfcm.benchmark.sampling import read_draws, sample_block
from ssfcm.benchmark.tasks import CLUSTERS, DATA, DRAWS, METRICS
from ssfcm.config.figures import FigureStyle
from ssfcm.data.builtin import load
from ssfcm.report.study.data_tables import cautions, method_section
from ssfcm.report.study.findings import Findings
from ssfcm.report.study.score_tables import noise_table, paper_section
from ssfcm.report.study_page import write_study_report
from ssfcm.utils.errors import InputError
from tests.workflow.project import ROOT

pytestmark = pytest.mark.slow
WRAPPED = {"class": "sklearn.linear_model.LogisticRegression", "params": {"C": "1e1"}}
ENTRIES = {
    "learners": {
        "paired": {"class": "tests.benchmark.lab.FromPairs"},
        "fails": {"class": "tests.benchmark.lab.FailsOnManyLabels"},
        "pca": {"class": "sklearn.decomposition.PCA"},
        "swept": {"class": "ssfcm.ITML", "grid": {"gamma": [0.1, 1]}},
    },
    "clusterers": {
        "own": {"class": "tests.benchmark.lab.KnowsItsOwnRows"},
        "nested": {
            "class": "sklearn.semi_supervised.SelfTrainingClassifier",
            "params": {"estimator": WRAPPED},
            "tune": {"estimator__C": [1, 10]},
            "scaling": "standard",
        },
    },
}


class Study:
    """A study of Wine, or of `table` under its name."""

    def __init__(self, folder, table=None, **keys):
        study = {"datasets": ["wine"], "repeats": 1, "folds": 2} | keys
        plan = Plan(ENTRIES | {"studies": {"s": study}})
        self.folder, self.target, prefix = folder, plan.studies["s"], f"{folder}/"
        for cell in self.target.cells:
            (data,), (draws,), (metrics,), (clusters,) = (
                cell.files(pattern, prefix) for pattern in (DATA, DRAWS, METRICS, CLUSTERS)
            )
            protocol, learner = plan.protocols[cell.wildcards["protocol"]], cell.wildcards["learner"]
            if not Path(data).exists():
                write_dataset(data, cell.dataset, *(table or load(cell.dataset)[:2]))
            if not Path(draws).exists():
                sample_block(protocol, cell.blocks[0], data, draws)
            if learner:
                learn_block(protocol, plan.learners[learner], data, draws, metrics)
            cluster_block(protocol, plan.methods[cell.wildcards["method"]], data, draws, learner and metrics, clusters)
        tables = [prefix + path for path in self.target.cached(DATA)]
        evaluate_study(self.target.study, tables, self.target.fits(prefix), folder / "findings.npz")
        self.found = Findings(folder / "findings.npz", ROOT / "data/published")
        self.scores, self.details = (pd.read_csv(folder / f"{name}.csv") for name in ("scores", "details"))

    def labelled(self, method, amount):
        cell = next(cell for cell in self.target.cells if (cell.method, cell.amount) == (method, amount))
        (data,), (draws,) = (cell.files(pattern, f"{self.folder}/") for pattern in (DATA, DRAWS))
        return read_draws(draws, read_dataset(data))[0].side.labelled


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    methods = ["kmeans", "paired+kmeans", "pca+kmeans", "swept+kmeans", "ssfcm", "svm", "nested"]
    keys = {"datasets": ["wine", "iris"], "per_class": [0, 1, 5], "noise": [0, 0.4], "show": ["reliability"]}
    return Study(tmp_path_factory.mktemp("counted"), methods=methods, **keys)


def test_a_method_that_takes_only_pairs_gets_those_of_the_labels(counted):
    given = counted.details.query("per_class == 5 and noise == 0").groupby("method")[["n_labels", "n_pairs"]].max()
    assert given.n_pairs["paired+kmeans"] == 15 * 14 / 2
    assert list(given.loc["ssfcm"]) == [15, 0] and list(given.loc["kmeans"]) == [0, 0]
    wine = counted.scores.query("dataset == 'wine' and per_class == 5 and noise == 0").groupby("method").accuracy.mean()
    assert wine["paired+kmeans"] > 0.85 > 0.75 > wine["kmeans"] and wine["nested"] > 0.85
    assert "No label or pair of this study reaches the fit of pca+kmeans." in cautions(counted.found)


def test_the_noise_that_was_applied_is_the_one_reported(counted):
    wrong = counted.details.query("method == 'ssfcm' and noise == 0.4").groupby("per_class").n_wrong.max()
    assert list(wrong) == [0, 0, 6]
    assert any("0% in place of 40% on Wine at 1 label a class" in caution for caution in cautions(counted.found))
    settings = method_section(counted.found).blocks[0].groups[0][0]
    assert settings[4:7] == ["none; standard for Support vector machine, nested", "none", "0%, 0% to 40%"]


def test_no_side_information_is_a_point_on_the_curve(counted):
    untold = counted.scores.query("per_class == 0 and dataset == 'iris'").set_index("method")
    assert (untold.fraction == 0).all() and (untold.accuracy[["kmeans", "ssfcm"]] > 0.8).all()
    assert set(untold.status[["svm", "paired+kmeans", "nested"]]) == {"skipped"}
    assert set(counted.scores.query("per_class == 5 and dataset == 'iris'").fraction) == {15 / 75}


def test_the_unlabelled_training_rows_are_scored_too(counted):
    fits = counted.details.query("method == 'ssfcm' and dataset == 'iris' and per_class == 5 and noise == 0")
    assert (fits.unlabelled_accuracy > 0.7).all() and np.allclose((60 * fits.unlabelled_accuracy + 0.5) % 1, 0.5)


def test_the_report_has_the_tables_and_figures_for_a_paper(counted):
    style = FigureStyle(formats=["png"], dpi=30)
    write_study_report(counted.folder / "findings.npz", ROOT / "data/published", counted.folder, style)
    table = (counted.folder / "tables/by-dataset-5-noise0.tex").read_text()
    assert "gamma=1]" in table and "gamma=0.1" not in table and "\nWine & " in table
    noise, sweep, bins = (
        pd.read_csv(counted.folder / f"figures/{name}.csv")
        for name in ("noise", "sensitivity-swept+kmeans-swept.gamma", "reliability")
    )
    assert set(noise.applied) == {0, 0.4} and sweep.query("per_class == 5")[["sd", "baseline_mean"]].notna().all(
        axis=None
    )
    assert bins.query("method == 'ssfcm'").n.sum() == 178 + 150


def test_a_method_that_fails_keeps_its_cell_and_any_method_takes_a_title(tmp_path):
    keys = {"datasets": ["wine", "iris"], "per_class": [5, 20], "noise": [0, 0.2], "titles": {"ssfcm": "Plain"}}
    found = Study(tmp_path, methods=["ssfcm", "fails+ssfcm"], **keys).found
    few, many = ({row[1]: [cell.text for cell in row[2:]] for row in rows} for rows in noise_table(found).groups)
    assert many["fails+ssfcm"] == ["failed", "failed"] and "failed" not in [*few["fails+ssfcm"], *many["Plain"]]
    assert [row[2].text for row in paper_section(found).blocks[1].groups[0]] == ["failed", "failed"]


def test_without_folds_the_fitted_answer_and_its_assigned_rows_are_scored(tmp_path):
    truth = np.repeat([0, 1, 2], 20)
    study = Study(tmp_path, (truth[:, None] * [1.0, 1.0], truth), methods=["own"], folds=None, per_class=2)
    assert list(study.scores.accuracy) == [1]
    assert list(study.details.loc[0, ["assigned_share", "assigned_error"]]) == pytest.approx([1 / 3, 0])


def test_random_pairs_reach_the_rivals(tmp_path):
    methods = ["cop_kmeans", "pck_means", "mpck_means", "itml+kmeans", "rca+kmeans"]
    study = Study(tmp_path, methods=methods, n_pairs=100, scaling="standard", score="nmi")
    assert (study.scores.nmi > 0.7).all() and study.scores.accuracy.isna().all() and set(study.scores.n_pairs) == {100}
    assert set(study.details.query("method != 'rca+kmeans'").n_pairs) == {100}


@pytest.mark.parametrize("sampler", ["easy", "active", {"class": "tests.benchmark.lab.FirstRows"}], ids=str)
def test_each_sampler_spends_the_same_number_of_labels(tmp_path, sampler):
    study = Study(tmp_path, methods=["ssfcm_standard", "logistic"], per_class=4, sampler=sampler)
    assert set(study.details.n_labels) == {12} and (study.scores.accuracy > 0.6).all()
    first, second = (study.labelled(method, 4) for method in ("ssfcm_standard", "logistic"))
    assert (first != second).any() == (sampler == "active")  # each method asks for its own


def test_a_sampler_that_returns_no_row_numbers_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("tests.benchmark.lab.FirstRows.sample", lambda self, X, y, counts, rng: y == 0)
    with pytest.raises(InputError, match="FirstRows.sample must return the numbers of rows"):
        Study(tmp_path, methods=["ssfcm"], sampler={"class": "tests.benchmark.lab.FirstRows"})


def test_an_unknown_number_of_clusters_does_not_give_a_hidden_class_away(tmp_path):
    truth = np.repeat([0, 1, 2], 40)
    table = np.random.default_rng(0).normal(size=(120, 3)) + 12 * np.eye(3)[truth], truth
    keys = {"methods": ["ssfcm", "guided"], "per_class": 5, "hide_class": "0", "folds": None}
    assert list(Study(tmp_path, table, n_clusters="auto", **keys).details.n_clusters) == [2, 3]


def test_a_round_of_checking_measures_an_error_that_the_labels_cannot_show(tmp_path):
    # The hidden class 2 lies on top of class 0, so no method can call it rightly.
    truth = np.repeat([0, 1, 2], [60, 60, 120])
    table = np.random.default_rng(0).normal(size=(240, 4)) + 12 * np.eye(4)[truth % 2], truth
    keys = {"methods": ["guided"], "per_class": 8, "folds": None, "n_clusters": "auto", "check_rows": 20}
    study = Study(tmp_path, table, hide_class="2", **keys)
    (found,) = pd.read_csv(tmp_path / "checking.csv").itertuples()
    assert found.true_before > 0.3 > found.stated_before and found.n_checked == 20
    assert found.n_calls_after == 0 or found.low <= found.true_after <= found.high
    write_study_report(tmp_path / "findings.npz", ROOT / "data/published", tmp_path, {"formats": ["png"], "dpi": 30})
    assert list(pd.read_csv(tmp_path / "figures/checking.csv").true_before) == pytest.approx([found.true_before], 1e-3)
    assert list(study.scores.status) == ["ok"]


def test_an_amount_that_the_table_cannot_give_is_said(tmp_path):
    study = Study(tmp_path, methods=["ssfcm"], per_class=[5, 100])
    assert "There are too few rows for some amounts: 30 in place of 100 labels a class on Wine." in cautions(
        study.found
    )
