import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import load_iris, load_wine, make_circles
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from ssfcm import GDML, LMNN, MCML, NCA, ClusterMetricFCM, DeBie, FuzzyCMeans, SemiSupervisedFCM
from ssfcm.clustering.kmeans import KMeans
from ssfcm.config.root import Config
from ssfcm.methods.fitting import learn_metric
from ssfcm.methods.problem import Problem
from ssfcm.methods.resolving import MethodNames
from ssfcm.methods.shrinkage import ShrunkMetric
from ssfcm.methods.shrinkage.blending import LEARNED_PRIOR, LEARNED_SHARES, average_shares
from ssfcm.methods.shrinkage.evidence import candidate_weights, split
from ssfcm.model_selection.sampling import cannot_links, must_links, stratified_rows
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import ClassCodes, check_side_information
from tests.benchmarks.shrinkage_tables import nested_classes

pytestmark = pytest.mark.filterwarnings("ignore::ssfcm.clustering.base.DegenerateClustersWarning")


def few_labels(y, fraction, seed=0):
    labels = np.full(len(y), -1)
    told = stratified_rows(y, fraction, np.random.default_rng(seed))
    labels[told] = y[told]
    return labels


def some_pairs(y, fraction, seed=0):
    rng = np.random.default_rng(seed)
    must = must_links(y, fraction, rng)
    return {"must_link": must, "cannot_link": cannot_links(y, must, rng)}


def accuracy(X, y, labels):
    return (SemiSupervisedFCM().fit(X, labels).predict(X) == y)[labels < 0].mean()


def buried_classes(n_rows=240, n_noise=20):
    """Two columns tell three classes apart. The others share a factor, which standardising does not remove."""
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % 3
    noise = rng.normal(size=(n_rows, 1)) + 0.5 * rng.normal(size=(n_rows, n_noise))
    return np.hstack([5 * np.eye(3)[y, :2] + rng.normal(size=(n_rows, 2)), 5 * noise]), y


class Memoriser(TransformerMixin, BaseEstimator):
    """Perfect on the rows whose labels it was given, and noise on all others."""

    def fit(self, X, y):
        self.known_ = {row.tobytes(): label for row, label in zip(X, y, strict=True)}
        return self

    def transform(self, X):
        return np.eye(3)[[self.known_.get(row.tobytes(), int(abs(row.sum()) * 1e6) % 3) for row in X]]


class NeedsRows(NCA):
    least = 0

    def fit(self, X, y):
        if len(X) < self.least:
            raise ValueError("too few rows")
        return super().fit(X, y)


def test_passes_the_estimator_checks():
    results = check_estimator(ShrunkMetric(NCA()), on_skip=None, on_fail=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}


@pytest.mark.parametrize("learner", [None, GDML(), NCA(), MCML(), LMNN(), LinearDiscriminantAnalysis()], ids=repr)
def test_a_learner_that_helps_gets_a_share_and_a_linear_map(learner):
    X, y = buried_classes()
    labels = few_labels(y, 0.4)
    metric = ShrunkMetric(learner).fit(X, labels)
    assert (
        accuracy(StandardScaler().fit_transform(X), y, labels) < 0.85 < 0.95 < accuracy(metric.transform(X), y, labels)
    )
    np.testing.assert_array_equal(metric.transform(X), X @ metric.components_.T)
    assert sum(metric.shares_.values()) == pytest.approx(1)
    assert metric.transform(X).var(axis=0).sum() == pytest.approx(X.shape[1])
    assert metric.choice_.endswith("chosen on 96 held-out labels.")


def test_a_learner_that_memorises_its_labels_gets_no_share():
    X, y = load_wine(return_X_y=True)
    metric = ShrunkMetric(Memoriser()).fit(X, few_labels(y, 0.5))
    assert metric.shares_["Memoriser"] < 0.02
    assert metric.shares_["standardised Euclidean"] > 0.95


class NearestKnown(TransformerMixin, BaseEstimator):
    """Maps a row to the class of the nearest labelled one."""

    def fit(self, X, y):
        self.classifier_ = KNeighborsClassifier(1).fit(X, y)
        return self

    def transform(self, X):
        return self.classifier_.predict_proba(X)


def test_a_learner_that_only_recognises_patients_gains_nothing_once_they_are_groups():
    rng = np.random.default_rng(0)
    patient = np.arange(400) // 4
    y = patient % 2
    X = rng.normal(size=(100, 8))[patient] + 0.05 * rng.normal(size=(400, 8))
    X[:, 0] += 2 * y
    by_row, by_patient = (ShrunkMetric(NearestKnown()).fit(X, y, groups=groups) for groups in (None, patient))
    assert by_patient.shares_["NearestKnown"] < 0.3 < 0.5 < by_row.shares_["NearestKnown"]


def test_groups_of_one_row_change_nothing():
    X, y = load_wine(return_X_y=True)
    labels, names = few_labels(y, 0.2), [f"patient {row}" if row % 3 else None for row in range(len(y))]
    expected = ShrunkMetric(GDML()).fit(X, labels).shares_
    assert ShrunkMetric(GDML()).fit(X, labels, groups=names).shares_ == pytest.approx(expected)


def test_classes_that_each_lie_in_one_group_leave_nothing_to_hold_out():
    X, y = load_wine(return_X_y=True)
    assert ShrunkMetric().fit(X, y, groups=y).shares_["standardised Euclidean"] == 1


def test_the_judge_scales_the_columns_as_the_clusterer_will():
    """Standardising afterwards undoes a diagonal metric, so GDML can neither gain nor lose weight."""
    X, y = buried_classes()
    side = check_side_information(len(y), few_labels(y, 0.4))
    shares = {}
    for name in ("ssfcm", "ssfcm_standard"):
        method = MethodNames(Config()).one(f"gdml_shrunk+{name}")
        shares[name] = learn_metric(method, Problem(X, side, 3, 0)).learner.shares_["GDML"]
    assert shares["ssfcm"] > 0.6
    assert shares["ssfcm_standard"] == pytest.approx(LEARNED_PRIOR * np.mean(LEARNED_SHARES), abs=1e-3)


def test_a_clusterer_to_which_axes_matter_is_tried_on_the_final_columns():
    widths = set()

    class Spy(GaussianMixture):
        def fit(self, X, y=None):
            widths.add(X.shape[1])
            return super().fit(X)

    X, y = load_iris(return_X_y=True)
    ShrunkMetric(NCA(), Spy(3, covariance_type="diag")).fit(X, few_labels(y, 0.3))
    assert widths == {4}


def test_nested_classes_come_to_no_harm():
    X, y = nested_classes(np.random.default_rng(0))
    labels = few_labels(y, 0.1)
    plain = accuracy(X, y, labels)
    assert accuracy(GDML().fit(X, labels).transform(X), y, labels) < plain - 0.05
    for learner in (GDML(), LMNN(), None):
        assert accuracy(ShrunkMetric(learner).fit(X, labels).transform(X), y, labels) > plain - 0.01


@pytest.mark.parametrize(("learner", "clusterer"), [(None, None), (None, KMeans(3)), (DeBie(), FuzzyCMeans(3))])
def test_learns_from_pairs_alone(learner, clusterer):
    X, y = buried_classes(n_noise=6)
    metric = ShrunkMetric(learner, clusterer).fit(X, **some_pairs(y, 0.6))
    before, after = (adjusted_rand_score(y, KMeans(3, random_state=0).fit(Z).labels_) for Z in (X, metric.transform(X)))
    assert before < 0.1 < 0.8 < after
    assert "held-out pairs" in metric.choice_


@pytest.mark.parametrize(
    "clusterer", [KMeans(), GaussianMixture(3, covariance_type="spherical"), AgglomerativeClustering(3)], ids=repr
)
def test_any_clusterer_can_judge(clusterer):
    X, y = buried_classes()
    assert ShrunkMetric(NCA(), clusterer).fit(X, few_labels(y, 0.4)).shares_["NCA"] > 0.5


def test_a_clusterer_that_takes_pairs_is_told_none_of_those_held_out():
    told = []

    class Spy(ClusterMetricFCM):
        def fit(self, X, y=None, must_link=None, cannot_link=None):
            told.append(len(must_link))
            return super().fit(X, y, must_link, cannot_link)

    X, y = load_iris(return_X_y=True)
    ShrunkMetric(clusterer=Spy(3, n_init=1)).fit(X, **some_pairs(y, 32 / 150))
    assert set(told) == {12}


def radius(X):
    return np.linalg.norm(X, axis=1, keepdims=True)


def test_a_transformer_that_is_not_linear_is_kept():
    X, y = make_circles(200, noise=0.05, factor=0.4, random_state=0)
    labels = few_labels(y, 0.3)
    metric = ShrunkMetric(PCA(1)).fit(X, labels).set_params(learner=FunctionTransformer(radius)).fit(X, labels)
    assert not hasattr(metric, "components_")
    assert accuracy(metric.transform(X), y, labels) > 0.95
    assert len(metric.get_feature_names_out()) == metric.transform(X[:1]).shape[1]


@pytest.mark.parametrize(("least", "takes_part"), [(23, True), (30, False)])
def test_survives_folds_in_which_the_learner_fails(monkeypatch, least, takes_part):
    X, y = buried_classes(n_noise=4)
    monkeypatch.setattr(NeedsRows, "least", least)  # of 30 labels, two folds keep 22 and two keep 23
    metric = ShrunkMetric(NeedsRows()).fit(X, np.where(np.arange(len(y)) < 30, y, -1))
    assert ("NeedsRows" in metric.shares_) == takes_part
    assert ("NeedsRows could not be fitted" in metric.choice_) != takes_part


def test_one_label_per_class_gives_the_standardised_metric():
    X, y = load_wine(return_X_y=True)
    metric = ShrunkMetric().fit(X, few_labels(y, 0))
    np.testing.assert_allclose(pdist(metric.transform(X)), pdist(StandardScaler().fit_transform(X)))


@pytest.mark.parametrize(
    ("metric", "side", "message"),
    [
        (ShrunkMetric(), {}, "Give some labels"),
        (ShrunkMetric(NCA()), {"must_link": [[0, 1]]}, "NCA learns from labels"),
        (ShrunkMetric(NCA), {"y": np.arange(150) // 50}, "learner must be an estimator object"),
        (ShrunkMetric(n_folds=1), {"y": np.arange(150) // 50}, "n_folds must be"),
        (ShrunkMetric(scaling="z"), {"y": np.arange(150) // 50}, "scaling"),
        (ShrunkMetric(), {"y": np.arange(150) // 50, "groups": [1, 2]}, "groups must hold a value for each"),
        (ShrunkMetric(LMNN(n_neighbors=0)), {"y": np.arange(150) // 50}, "n_neighbors must be"),
    ],
)
def test_bad_arguments_are_named(metric, side, message):
    with pytest.raises(InputError, match=message):
        metric.fit(load_iris().data, **side)


def test_a_wide_table_gets_a_sparse_map_and_no_square_matrix():
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    X = rng.normal(size=(40, 6000)) + 2 * np.outer(y, np.arange(6000) < 100)
    ShrunkMetric().fit(X[:, :5], y)  # loads the compiled code
    tracemalloc.start()
    metric = ShrunkMetric().fit(X, few_labels(y, 0.5))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 * 8 / 4
    assert sparse.issparse(metric.components_)
    np.testing.assert_allclose(metric.transform(X), X @ metric.components_.T, atol=1e-10)
    assert metric.transform(X).var(axis=0).sum() == pytest.approx(6000)


def test_a_long_table_is_sampled_with_its_pairs_renumbered():
    X, y = buried_classes(n_rows=6000, n_noise=4)
    assert ShrunkMetric(clusterer=KMeans(3)).fit(X, **some_pairs(y, 0.02)).shares_["GDML"] > 0.5


@pytest.mark.parametrize(("factor", "shift"), [(1e150, 0), (1e-150, 0), (1, 1e6)])
def test_units_and_a_constant_column_change_nothing(factor, shift):
    X, y = load_wine(return_X_y=True)
    labels = few_labels(y, 0.4)
    moved = np.insert(X, 2, 7, axis=1) * factor + shift
    expected, found = (pdist(ShrunkMetric(GDML()).fit(Z, labels).transform(Z)) for Z in (X, moved))
    np.testing.assert_allclose(found, expected, rtol=1e-3)


@pytest.mark.parametrize(("n_labels", "expected"), [(6, 0.1), (30, 0.5), (300, 0.5)])
def test_few_labels_per_class_favour_the_plain_metrics_in_a_tie(n_labels, expected):
    shares = average_shares([{"raw": 1}, {"standardised": 1}, {"learned": 1}], [np.ones(n_labels)] * 3, n_classes=3)
    assert shares["learned"] == pytest.approx(expected)


def test_weights_leave_the_prior_as_evidence_grows():
    scores, prior = np.array([[1.0, 1, 0, 0, 1], [1, 1, 1, 1, 0]]), np.array([0.75, 0.25])
    assert candidate_weights(scores, prior)[0] > 0.5
    assert candidate_weights(np.tile(scores, 200), prior)[0] < 0.01


@pytest.mark.filterwarnings("ignore::UserWarning")  # random labels and pairs contradict each other
@given(seed=st.integers(0, 10**6), n_labels=st.integers(0, 12), n_pairs=st.integers(0, 10), size=st.integers(1, 8))
def test_nothing_scored_in_a_fold_is_told_in_it(seed, n_labels, n_pairs, size):
    rng = np.random.default_rng(seed)
    labels = np.where(np.arange(20) < n_labels, rng.integers(4, size=20), -1).view(ClassCodes)
    side = check_side_information(20, labels, *rng.integers(20, size=(2, n_pairs, 2)))
    groups = rng.permutation(20) // size
    folds = split(side, groups, 4, rng)
    for fold in folds:
        assert not fold.told.labelled[fold.rows].any()
        informed = {*np.flatnonzero(fold.told.labelled), *fold.told.must_link.ravel(), *fold.told.cannot_link.ravel()}
        assert set(groups[fold.rows]).isdisjoint(groups[list(informed)])
        assert not any(informed.issuperset(pair) for pair in [*fold.must_link, *fold.cannot_link])
        assert set(fold.told.codes) == set(side.codes) | {-1}
    scored = [row for fold in folds for row in fold.rows]
    assert len(scored) == len(set(scored))
