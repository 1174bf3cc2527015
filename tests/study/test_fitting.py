"""Steps 3 and 4 on arrays: what methods are given, and what must not reach them."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline

from ssfcm import LMNN, SemiSupervisedFCM
from ssfcm.evaluation.fits import score_fit
from ssfcm.methods.resolving import resolve_method
from ssfcm.pipeline.study.clustering import assign_rows, match_clusters
from ssfcm.pipeline.study.learning import learn_metrics
from ssfcm.sampling.draws import Protocol, make_draws
from ssfcm.storage.records import read_records, write_records

X, TRUTH = load_wine(return_X_y=True)
PROTOCOL = Protocol(seed=0, dataset="wine", fractions=[0.3], folds=3)
ENTRIES = {
    "learners": {
        "mine": {"class": "tests.study.lab.WithinClassScaler"},
        "pca": {"class": "sklearn.decomposition.PCA", "params": {"n_components": 3}},
        "lda": {"class": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"},
    },
    "clusterers": {
        "logistic": {"class": "sklearn.linear_model.LogisticRegression", "scaling": "standard"},
        "spreading": {"class": "sklearn.semi_supervised.LabelSpreading", "params": {"kernel": "knn"}},
        "ward": {"class": "sklearn.cluster.AgglomerativeClustering"},
        "mixture": {
            "class": "sklearn.mixture.GaussianMixture",
            "params": {"n_components": 3, "covariance_type": "diag"},
        },
    },
}


def first_draw(**changes):
    return next(make_draws(TRUTH, replace(PROTOCOL, **changes), range(1)))


def fit(name, draw, X=X, scaling="standard", preparation=None):
    method, features = resolve_method(name, ENTRIES, "test"), {"scaling": scaling, "preparation": preparation}
    metrics = list(learn_metrics(X, [draw], features, method["learner"])) if method["learner"] else None
    [clusters] = assign_rows(X, [draw], features, method["clusterer"], metrics)
    assert clusters["status"] == "ok", clusters["message"]
    return (metrics or [{}])[0], clusters


@pytest.mark.parametrize(
    "name", ["gdml+ssfcm", "nca+fcm", "mcml+kmeans", "lmnn+ssfcm", "debie+kmeans", "ssfc", "guided", "logistic"]
)
def test_changing_the_test_rows_changes_nothing_fitted(name):
    draw, preparation = first_draw(side_information="both"), {"top_features": 9, "scale": "columns"}
    with_gaps = np.where(np.random.default_rng(0).random(X.shape) < 0.02, np.nan, X)
    changed = np.where(draw.train[:, None], with_gaps, X[::-1] * np.arange(1, 14) ** 3)
    (metric, clusters), (metric_2, clusters_2) = (
        fit(name, draw, table, preparation=preparation) for table in (with_gaps, changed)
    )
    np.testing.assert_equal(metric, metric_2)
    assert (clusters["clusters"] != clusters_2["clusters"]).any()
    for record in (clusters, clusters_2):
        record |= {key: record[key][draw.train] for key in ("clusters", "memberships") if key in record}
    np.testing.assert_equal(clusters, clusters_2)


def test_the_stored_metric_gives_what_a_pipeline_gives(tmp_path):
    draw, features = first_draw(), {"scaling": "none", "preparation": None}
    method = resolve_method("lmnn+ssfcm", ENTRIES, "test")
    write_records(tmp_path / "m.npz", "metrics", learn_metrics(X, [draw], features, method["learner"]))
    metrics = read_records(tmp_path / "m.npz", "metrics")
    [stored] = assign_rows(X, [draw], features, method["clusterer"], metrics)
    pipeline = make_pipeline(LMNN(), SemiSupervisedFCM()).fit(X[draw.train], draw.labels)
    np.testing.assert_array_equal(metrics[0]["components"], pipeline[0].components_)
    np.testing.assert_allclose(stored["memberships"], pipeline.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("name", ["mine+ssfcm", "pca+ssfcm", "lda+kmeans", "logistic", "spreading", "ward", "mixture"])
def test_any_estimator_plugs_in(name):
    draw = first_draw()
    assert score_fit(TRUTH, draw, fit(name, draw)[1])["accuracy"] > 0.8


def test_pairs_alone_leave_accuracy_undefined():
    draw = first_draw(side_information="pairs")
    assert set(score_fit(TRUTH, draw, fit("gdml+kmeans", draw)[1])) == {"f_measure", "ari"}


@pytest.mark.parametrize("name", ["kmeans", "guided"])
def test_a_new_cluster_stands_for_the_hidden_class(name):
    draw = first_draw(folds=None, hidden=[0])
    assert score_fit(TRUTH, draw, fit(name, draw)[1])["hidden_f1"] > 0.8


def test_clusters_are_matched_one_to_one_by_the_labelled_rows():
    clusters, labels = np.array([0, 0, 0, 1, 1, 1, 2]), np.array([5, 5, 5, 5, 5, 7, 5])
    assert list(match_clusters(clusters, labels, 4, expect_new=False)) == [5, 7, 5, -1]
    assert list(match_clusters(clusters, labels, 4, expect_new=True)) == [5, 7, -1, -1]
