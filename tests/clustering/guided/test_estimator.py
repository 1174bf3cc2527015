"""GuidedFCM as an estimator: its interface, and inputs that break other tools."""

import tracemalloc
import warnings

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import load_wine, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from ssfcm import GuidedFCM
from ssfcm.clustering.base import DegenerateClustersWarning
from ssfcm.clustering.guided import sample
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import ContradictionWarning
from tests.clustering.guided.tables import first_labels

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
WINE, CULTIVARS = load_wine(return_X_y=True)


def fit(X, y=None, n_clusters=None, **pairs):
    return GuidedFCM(n_clusters, random_state=1).fit(X, y, **pairs)


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([GuidedFCM()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(3))
def test_many_blobs_and_wide_blobs_need_no_side_information(seed):
    X, y = make_blobs(1000, 8, centers=25, random_state=seed)
    assert adjusted_rand_score(y, fit(X, n_clusters=25).labels_) >= 0.95
    X, y = make_blobs(150, 200, centers=5, center_box=(-1, 1), random_state=seed)
    assert adjusted_rand_score(y, fit(X, n_clusters=5).labels_) >= 0.95


@pytest.mark.parametrize(("factor", "shift"), [(1e150, 0), (1e-150, 0), (1, 1e7), (np.geomspace(1e-9, 1e9, 13), 0)])
@pytest.mark.parametrize("per_class", [0, 8])
def test_units_do_not_matter(factor, shift, per_class):
    y = first_labels(CULTIVARS, per_class)
    plain, moved = fit(WINE, y, 3), fit(WINE * factor + shift, y, 3)
    np.testing.assert_allclose(moved.memberships_, plain.memberships_, atol=1e-5)
    np.testing.assert_allclose(moved.transform(WINE * factor + shift), plain.transform(WINE), atol=1e-4)
    np.testing.assert_allclose((moved.cluster_centers_ - shift) / factor, plain.cluster_centers_, rtol=1e-5)
    np.testing.assert_allclose((moved.prototypes_ - shift) / factor, plain.prototypes_, rtol=1e-5)


@pytest.mark.parametrize("per_class", [1, 2, 3])
def test_tiny_classes_with_constant_and_duplicated_columns(per_class):
    X = np.column_stack([WINE, WINE[:, 0], np.full(len(WINE), 0.1)])
    model = fit(X, first_labels(CULTIVARS, per_class))
    assert (model.labels_ == CULTIVARS).mean() > 0.85
    assert model.feature_weights_[-1] == 0
    assert model.feature_weights_.sum() == pytest.approx(1)
    np.testing.assert_allclose(model.prototypes_[:, -1], 0.1)


@pytest.mark.parametrize("n_clusters", [3, "auto"])
def test_rows_exactly_on_their_centres(n_clusters):
    y = np.repeat(np.arange(3), 10)
    model = fit(np.eye(3)[y], n_clusters=n_clusters)
    assert adjusted_rand_score(y, model.labels_) == 1
    assert model.memberships_.max(axis=1).min() > 0.99
    assert not model.outliers_.any()


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.integers(0, 10_000), st.integers(1, 30), st.sampled_from([1, 2, 5, 40]), st.sampled_from([None, "auto"]))
def test_any_small_table_gets_a_fuzzy_partition(seed, n_rows, n_features, n_clusters):
    rng = np.random.default_rng(seed)
    X = rng.standard_t(2, (n_rows, n_features)).round(rng.integers(-1, 2))
    y = np.where(rng.random(n_rows) < rng.random(), rng.integers(0, 3, n_rows), -1)
    must, cannot = rng.integers(0, n_rows, (2, rng.integers(0, 4), 2))
    assume(n_clusters or len(np.unique(X + 0.0, axis=0)) >= len(set(y) - {-1}))
    model = fit(X, y, n_clusters, must_link=must, cannot_link=cannot)
    for memberships in (model.memberships_, model.predict_proba(X)):
        assert (memberships >= 0).all()
        np.testing.assert_allclose(memberships.sum(axis=1), 1)
    np.testing.assert_array_equal(model.labels_[y >= 0], y[y >= 0])
    for values in (model.cluster_centers_, model.prototypes_, model.feature_weights_, model.objective_):
        assert np.isfinite(values).all()
    assert sorted(model.suggest_labels(X, n_rows + 1)) == np.flatnonzero(y < 0).tolist()


def test_one_absurd_value_is_an_outlier_and_nothing_more():
    X = WINE.copy()
    X[20, 3] = 1e200
    model = fit(X, first_labels(CULTIVARS, 8))
    assert model.outliers_[20]
    assert (model.labels_ == CULTIVARS).mean() > 0.93


def test_a_seed_decides_the_result_and_global_state_is_untouched():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    X = make_blobs(80, 50, centers=3, random_state=0)[0]
    np.testing.assert_array_equal(fit(X).memberships_, fit(X).memberships_)
    GuidedFCM(3).fit(X)
    np.testing.assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002


def test_prediction_needs_only_public_attributes_and_none_of_the_fitted_rows():
    model = fit(WINE, first_labels(CULTIVARS, 30))
    restored = clone(model)
    for name, value in vars(model).items():
        if name.endswith("_") and getattr(value, "shape", ())[:1] != (len(WINE),):
            setattr(restored, name, value)
    for method in ("predict_proba", "transform", "predict_outliers"):
        np.testing.assert_array_equal(getattr(restored, method)(WINE * 1.5), getattr(model, method)(WINE * 1.5))


def test_without_labels_memberships_follow_from_distances_between_transformed_rows():
    model = fit(WINE, None, 3)
    sq = ((model.transform(WINE)[:, None] - model.transform(model.prototypes_)) ** 2).sum(axis=2)
    # Bezdek's rule with radii: u ** (1 - m) is linear in the squared distance, once each row's total is divided out.
    powers = model.predict_proba(WINE) ** (1 - model.m_)
    ratio = powers[:, 0] / powers[:, 1]
    system = np.column_stack([np.ones(len(WINE)), sq[:, 0], ratio, ratio * sq[:, 1]])
    spectrum = np.linalg.svd(system, compute_uv=False)
    assert spectrum[-1] < 1e-9 * spectrum[-2]


def test_string_labels_name_the_new_cluster():
    y = np.array(["b", "a", None], dtype=object)[first_labels(np.where(CULTIVARS < 2, CULTIVARS, -1), 10)]
    model = fit(WINE, y, 3)
    assert model.classes_.tolist() == ["a", "b", "new_1"]
    assert (model.labels_ == np.array(["b", "a", "new_1"])[CULTIVARS]).mean() > 0.9
    assert model.selection_ == {}


def test_labels_and_pairs_are_both_used_and_a_contradiction_is_named():
    y = first_labels(CULTIVARS, 5)
    with pytest.warns(ContradictionWarning, match=r"must-link \(0, 59\)"):
        model = fit(WINE, y, must_link=[[0, 59], [1, 170], [30, 100]], cannot_link=[[40, 41], [2, 45]])
    labels = model.labels_
    assert (labels[0], labels[59], labels[170]) == (0, 1, 0)
    assert labels[30] == labels[100]
    assert labels[40] != labels[41]
    assert labels[45] != 0


@pytest.mark.parametrize(
    ("parameters", "X", "message"),
    [
        ({"n_clusters": 4}, np.repeat(np.eye(3), 5, axis=0), "n_clusters=4 is more than the 3 distinct rows"),
        ({"n_clusters": "atuo"}, WINE, "Did you mean 'auto'"),
        ({"n_clusters": 2.5}, WINE, "whole number"),
        ({"max_iter": 0}, WINE, "max_iter"),
        ({"tol": -1}, WINE, "tol"),
        ({}, [[0, np.inf], [1, 2]], "infinity"),
    ],
)
def test_bad_input_is_refused(parameters, X, message):
    with pytest.raises(InputError, match=message):
        GuidedFCM(**parameters).fit(X)


def test_warnings():
    y = first_labels(CULTIVARS, 8)
    with warnings.catch_warnings(action="error"):
        fit(WINE, y)
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        GuidedFCM(max_iter=1, tol=0).fit(WINE, y)
    with pytest.warns(UserWarning, match="fewer than the 3 labelled classes"):
        assert len(fit(WINE, y, 2).classes_) == 3
    with pytest.warns(DegenerateClustersWarning) as caught:
        fit(np.vstack([WINE[:20], WINE[:20]]), np.repeat([0, 1], 20))
    assert any("coincide" in str(warning.message) for warning in caught)


def test_a_wide_table_needs_no_square_matrix():
    X, y = make_blobs(30, 6000, centers=2, center_box=(-0.5, 0.5), random_state=0)
    tracemalloc.start()
    model = fit(X, first_labels(y, 4))
    assert model.transform(X).shape == X.shape
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 * 8 / 5
    np.testing.assert_array_equal(model.labels_, y)


def test_a_long_table_is_fitted_on_a_sample_but_described_in_full(monkeypatch):
    monkeypatch.setattr(sample, "MAX_ROWS", 300)
    X, truth = make_blobs([3000, 3000, 4], centers=[[0, 0], [12, 0], [0, 12]], random_state=0)
    y = np.where((np.arange(len(X)) % 2 == 0) | (truth == 2), truth, -1)
    wrong = np.flatnonzero(y == 0)[:20]
    y[wrong] = 1
    model = fit(X, y)
    np.testing.assert_array_equal(model.labels_, np.where(y >= 0, y, truth))
    assert set(wrong) <= set(model.doubtful_labels_)
    means = model.memberships_.T @ X / model.memberships_.sum(axis=0)[:, None]
    np.testing.assert_allclose(model.cluster_centers_, means)
