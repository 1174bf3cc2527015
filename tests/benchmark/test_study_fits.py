"""Steps 3 and 4 on arrays: what methods are given, and what must not reach them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

from ssfcm import LMNN, SemiSupervisedFCM
from ssfcm.benchmark.datasets import write_dataset
from ssfcm.benchmark.fits import score_fit, scored_classes
from ssfcm.benchmark.fitting import cluster_block, cluster_draw, learn_draw
from ssfcm.benchmark.outcomes import StoredMetric
from ssfcm.benchmark.plan import Plan
from ssfcm.benchmark.sampling import prepare, sample_block
from ssfcm.benchmark.tasks import Features
from ssfcm.config.root import Config
from ssfcm.methods.naming import match_clusters
from ssfcm.methods.resolving import MethodNames
from ssfcm.model_selection.sampling import Protocol, make_draws
from ssfcm.persistence.records import read_records, write_records
from ssfcm.utils.registry import CLUSTERERS, LEARNERS
from tests.analysis.cohort import analyse, read_csv

X, TRUTH = load_wine(return_X_y=True)
PROTOCOL = Protocol(seed=0, dataset="wine", amounts=[0.3], folds=3)
ENTRIES = {
    "learners": {
        "mine": {"class": "tests.benchmark.lab.WithinClassScaler"},
        "tuned": {"class": "tests.benchmark.lab.WithinClassScaler", "tune": {"power": [-1, 0, 1]}},
        "axes": {"class": "sklearn.decomposition.PCA", "tune": {"n_components": [1, 2]}},
        "best": {"class": "sklearn.feature_selection.SelectKBest", "params": {"k": 5}},
        "pca": {"class": "sklearn.decomposition.PCA", "params": {"n_components": 3}},
        "lda": {"class": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"},
    },
    "clusterers": {
        "logistic": {"class": "sklearn.linear_model.LogisticRegression", "scaling": "standard"},
        "spreading": {"class": "sklearn.semi_supervised.LabelSpreading", "params": {"kernel": "knn"}},
        "ward": {"class": "sklearn.cluster.AgglomerativeClustering"},
        "mixture": {"class": "sklearn.mixture.GaussianMixture", "params": {"covariance_type": "diag"}},
        "scaled_kmeans": {"class": "sklearn.cluster.KMeans", "scaling": "standard"},
        "tuned_fcm": {"class": "ssfcm.SemiSupervisedFCM", "tune": {"distance": ["euclidean", "fuzzy_mahalanobis"]}},
    },
}
NAMES = MethodNames(Config.parse(ENTRIES))
STANDARD = Features(scaling="standard")


def first_draw(**changes):
    return next(make_draws(TRUTH, replace(PROTOCOL, **changes), range(1)))


def fit(name, draw, X=X, features=STANDARD):
    method, prepared = NAMES.one(name), prepare(X, draw, features)
    metric = learn_draw(method, draw, prepared) if method.learner else None
    clusters = cluster_draw(method, draw, prepared, metric)
    assert clusters.status == "ok", clusters.traceback
    return metric, clusters


def scores(name, draw, **options):
    found = fit(name, draw, **options)[1]
    return score_fit(
        TRUTH,
        draw,
        found.clusters,
        scored_classes(TRUTH, draw, found.clusters, found.cluster_classes),
        found.memberships,
    )


@pytest.mark.parametrize(
    "name",
    ["gdml+ssfcm", "nca+fcm", "mcml+kmeans", "lmnn+ssfcm", "debie+kmeans", "ssfc", "guided", "logistic", "tuned+ssfcm"],
)
def test_changing_the_test_rows_changes_nothing_fitted(name):
    draw = first_draw(side_information="both")
    features = Features(is_prepared=True, top_features=9, scales_columns=True, scaling="standard")
    with_gaps = np.where(np.random.default_rng(0).random(X.shape) < 0.02, np.nan, X)
    # The same rows have gaps, in other columns. A matrix product's last digit depends on how many rows it fills.
    others = X[::-1] * np.arange(1, 14) ** 3 + 0 * np.roll(with_gaps, 1, axis=1)
    changed = np.where(draw.train[:, None], with_gaps, others)

    def what_was_fitted(metric, found):
        of_training = {
            key: rows[draw.train] for key, rows in found.record().items() if key in ("clusters", "memberships")
        }
        return [metric and metric.apply(np.eye(9)), found.record() | of_training | {"fit_seconds": 0, "assigned": None}]

    first, second = (fit(name, draw, table, features) for table in (with_gaps, changed))
    assert (first[1].clusters != second[1].clusters).any()
    if name != "tuned+ssfcm":  # its learner is no linear map, so what is stored is the transformed rows
        np.testing.assert_equal(what_was_fitted(*first), what_was_fitted(*second))
    np.testing.assert_equal(what_was_fitted(None, first[1]), what_was_fitted(None, second[1]))


@pytest.mark.slow
def test_changing_the_hidden_labels_changes_nothing_fitted(tmp_path):
    plan = Plan({"studies": {"s": {"datasets": ["wine"], "methods": ["nca+ssfcm"], "fractions": [0.2]}}})
    names = plan.studies["s"].cells[0].wildcards
    protocol, data, draws = plan.protocols[names["protocol"]], tmp_path / "data.npz", tmp_path / "draws.npz"

    def fitted(truth):
        write_dataset(data, "wine", X, truth)
        if not draws.exists():
            sample_block(protocol, "repeats0-0", data, draws)
        cluster_block(protocol, plan.methods[names["method"]], data, draws, None, tmp_path / "fits.npz")
        unfitted = dict.fromkeys(["sums", "n_wrong", "fit_seconds"])
        return [record | unfitted for record in read_records(tmp_path / "fits.npz", "clusters")]

    np.testing.assert_equal(fitted(TRUTH), fitted(np.random.default_rng(0).permutation(TRUTH)))


def test_the_stored_metric_gives_what_a_pipeline_gives(tmp_path):
    draw, method = first_draw(), NAMES.one("lmnn+ssfcm")
    write_records(tmp_path / "m.npz", "metrics", [learn_draw(method, draw, X).record()])
    metric = StoredMetric(**read_records(tmp_path / "m.npz", "metrics")[0])
    pipeline = make_pipeline(LMNN(), SemiSupervisedFCM()).fit(X[draw.train], draw.labels)
    np.testing.assert_array_equal(metric.components, pipeline[0].components_)
    np.testing.assert_allclose(cluster_draw(method, draw, X, metric).memberships, pipeline.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize(
    "name", ["mine+ssfcm", "pca+ssfcm", "lda+kmeans", "best+ssfcm", "logistic", "spreading", "ward", "mixture", "lda"]
)
def test_any_estimator_plugs_in(name):
    assert scores(name, first_draw())["accuracy"] > 0.8


def test_a_feature_selector_sees_the_labelled_rows_alone():
    draw = first_draw()
    told = draw.labels >= 0
    expected = SelectKBest(k=5).fit(X[draw.train][told], draw.labels[told]).transform(X)
    np.testing.assert_array_equal(learn_draw(NAMES.one("best+ssfcm"), draw, X).apply(X), expected)


def test_tuning_finds_the_value_that_works_and_says_so():
    raw = Features()
    _, tuned = fit("tuned+ssfcm", first_draw(), features=raw)
    assert tuned.choice == "Tuning chose power=1."
    assert scores("tuned+ssfcm", first_draw(), features=raw)["accuracy"] > 0.9
    assert scores("ssfcm", first_draw(), features=raw)["accuracy"] < 0.8


def test_tuning_works_from_pairs_alone():
    assert fit("axes+kmeans", first_draw(side_information="pairs", amounts=[0.6]))[1].choice.endswith("n_components=2.")


BUILT_IN = [*CLUSTERERS, *(f"{learner}+ssfcm" for learner in LEARNERS), "gdml+kmeans", "nca+fcm"]
BUILT_IN += ["auto+ssfcm", *(f"{learner}_shrunk+ssfcm" for learner in ("gdml", "nca", "mcml", "lmnn"))]
PLUG_INS = ["scaled_kmeans", "mixture", "ward", "logistic", "mine+ssfcm", "pca+mixture", "tuned+tuned_fcm"]


@pytest.mark.parametrize("name", BUILT_IN + PLUG_INS)
def test_a_study_and_an_analysis_give_the_same_memberships(name, tmp_path):
    draw = first_draw(folds=None)
    table = pd.DataFrame(X).add_prefix("x").assign(label=[f"class {code}" if code >= 0 else "" for code in draw.labels])
    uses_labels = name not in ("kmeans", "fcm", "scaled_kmeans", "mixture", "ward")
    table.iloc[:, : None if uses_labels else -1].to_csv(tmp_path / "wine.csv", index=False)
    options = {"table": tmp_path / "wine.csv", "id_column": "none", "label_column": "label" if uses_labels else None}
    analyse(tmp_path, ENTRIES, method=name, clusters=3, folds=0, seed=draw.random_state, **options)

    in_study = fit(name, draw, features=Features())[1]
    expected = np.eye(3)[in_study.clusters] if in_study.memberships is None else in_study.memberships
    in_analysis = read_csv(tmp_path / "memberships.csv").iloc[:, 3:6].to_numpy()
    # A study keeps memberships from distances alone, and an analysis counts a row's own label.
    np.testing.assert_allclose(in_analysis[draw.scored], expected[draw.scored], atol=1e-6)
    if name == "scaled_kmeans":
        assert adjusted_rand_score(TRUTH, in_analysis.argmax(axis=1)) > 0.8  # unscaled, it is 0.37


def test_pairs_alone_leave_accuracy_undefined():
    found = scores("gdml+kmeans", first_draw(side_information="pairs"))
    assert {"f_measure", "ari"} <= set(found) and "accuracy" not in found


@pytest.mark.parametrize("name", ["kmeans", "guided"])
def test_a_new_cluster_stands_for_the_hidden_class(name):
    assert scores(name, first_draw(folds=None, hidden=[0]))["hidden_f1"] > 0.8


def test_clusters_are_matched_one_to_one_by_the_labelled_rows():
    clusters, labels = np.array([0, 0, 0, 1, 1, 1, 2]), np.array([5, 5, 5, 5, 5, 7, 5])
    assert list(match_clusters(clusters, labels, 4, expect_new=False)) == [5, 7, 5, -1]
    assert list(match_clusters(clusters, labels, 4, expect_new=True)) == [5, 7, -1, -1]
