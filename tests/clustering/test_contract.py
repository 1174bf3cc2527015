"""What holds for every clusterer of the papers."""

import copy
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

from ssfcm import ClusterMetricFCM, FuzzyCMeans, SemiSupervisedFCM
from ssfcm.clustering import blocks
from ssfcm.clustering.kmeans import KMeans, SeededKMeans
from ssfcm.clustering.ssfcm import DISTANCES
from ssfcm.methods.shrinkage.ssfc import ShrunkClusterMetricFCM
from ssfcm.utils.errors import InputError
from tests.clustering.literal import blobs

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore::ssfcm.clustering.base.DegenerateClustersWarning"
)

CLUSTERERS = {
    "fcm": FuzzyCMeans(n_init=2),
    "kmeans": KMeans(n_init=2),
    "seeded_kmeans": SeededKMeans(n_init=2),
    **{f"ssfcm_{distance}": SemiSupervisedFCM(distance=distance) for distance in DISTANCES},
    **{f"ssfc_{solver}": ClusterMetricFCM(solver=solver, n_init=2) for solver in ("exact", "annealing")},
    "ssfc_auto": ShrunkClusterMetricFCM(n_init=2),
}
TOO_FEW_CLUSTERS = "sets n_clusters below the number of classes in its y, which a clusterer that reads y refuses"
EXPECTED_FAILURES = dict.fromkeys(
    [
        "check_dont_overwrite_parameters",
        "check_fit2d_1feature",
        "check_fit2d_predict1d",
        "check_methods_sample_order_invariance",
        "check_methods_subset_invariance",
    ],
    TOO_FEW_CLUSTERS,
)


def make(name, **parameters):
    return clone(CLUSTERERS[name]).set_params(**{"n_clusters": 3, "random_state": 0} | parameters)


each = pytest.mark.parametrize("name", CLUSTERERS)


def assert_partition(memberships):
    assert (memberships >= 0).all()
    assert_allclose(memberships.sum(axis=1), 1)


@pytest.mark.filterwarnings("ignore")
@each
def test_estimator_checks(name):
    model = clone(CLUSTERERS[name])
    expected = EXPECTED_FAILURES if model.uses_labels else {}
    results = check_estimator(model, expected_failed_checks=expected, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    excused = {r["check_name"]: str(r["exception"]) for r in results if r["status"] == "xfail"}
    assert excused.keys() == expected.keys()
    assert all("labelled classes" in message for message in excused.values())


@each
def test_data_frames_pipelines_and_string_labels(name):
    X, truth, y = blobs(spread=8)
    names = np.array(["a", "b", "c", None], dtype=object)
    frame = pd.DataFrame(X, columns=list("vwxyz"))
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), make(name))
    found = pipeline.fit_predict(frame, pd.Series(names[y]))
    assert pipeline[-1].feature_names_in_.tolist() == list("vwxyz")
    assert pipeline[-1].classes_.tolist() == (["a", "b", "c"] if pipeline[-1].uses_labels else [0, 1, 2])
    assert adjusted_rand_score(truth, found) > 0.9
    assert set(pipeline.predict(frame)) == set(found)


@each
def test_uses_labels_says_whether_y_is_read(name):
    X, _, y = blobs()
    swapped = np.where(y < 0, -1, (y + 1) % 3)
    same = np.array_equal(make(name).fit(X, y).memberships_, make(name).fit(X, swapped).memberships_)
    assert same != make(name).uses_labels


@each
def test_public_arrays_and_scalars_are_enough_to_predict(name):
    X, _, y = blobs()
    model, restored = make(name).fit(X, y), make(name)
    for key, value in vars(model).items():
        if key.endswith("_") and not key.startswith("_") and key != "shares_":
            assert np.asarray(value).dtype != object
            setattr(restored, key, np.asarray(value)[()])
    assert_array_equal(restored.predict_proba(X + 1), model.predict_proba(X + 1))
    assert_allclose(model.predict_proba(X)[y < 0], model.memberships_[y < 0], atol=1e-10)


@each
@pytest.mark.parametrize(("factor", "shift"), [(1e-200, 0), (1e200, 0), (-3e-7, 0), (1, 1e8)])
def test_scale_and_shift_change_nothing(name, factor, shift):
    X, _, y = blobs()
    plain, moved = make(name).fit(X, y), make(name).fit(X * factor + shift, y)
    assert_allclose(moved.memberships_, plain.memberships_, atol=1e-4)
    assert_allclose(moved.predict_proba((X + 1) * factor + shift), plain.predict_proba(X + 1), atol=1e-4)
    assert_allclose((moved.cluster_centers_ - shift) / factor, plain.cluster_centers_, atol=1e-4)


AWKWARD = {
    "constant and zero columns": lambda X: np.column_stack([X, np.full(len(X), 0.1), np.zeros(len(X))]),
    "duplicated columns": lambda X: np.hstack([X, X]),
    "rank one": lambda X: np.outer(X[:, 0], [1e-9, 0, 3, 1e7]),
    "wide": lambda X: np.hstack([X, np.random.default_rng(0).normal(size=(len(X), 100))]),
    "rows on the centres": lambda X: np.eye(3)[np.arange(len(X)) % 3],
    "single precision": lambda X: np.asfortranarray(X, dtype=np.float32),
    "integers": lambda X: X.astype(int),
}


@each
@pytest.mark.parametrize("table", AWKWARD)
def test_awkward_tables_give_finite_memberships(name, table):
    X, _, y = blobs()
    X = AWKWARD[table](X)
    X.flags.writeable = False
    model = make(name).fit(X, y)
    assert_partition(model.memberships_)
    assert_partition(model.predict_proba(np.vstack([X, model.cluster_centers_, X + 1e100 * np.ones(X.shape)])))


@each
@given(seed=st.integers(0, 999), n=st.integers(8, 30), d=st.integers(1, 6), extra=st.integers(0, 2))
def test_any_small_problem_gives_a_partition(name, seed, n, d, extra):
    X, _, y = blobs(seed, n, d, c=2, spread=1)
    y[2 + seed % 3 :] = -1  # classes of one or two labelled rows
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        model = make(name, n_clusters=2 + extra, max_iter=30).fit(X, y)
    assert model.classes_.tolist() == list(range(2 + extra))
    assert_partition(model.memberships_)
    assert_array_equal(model.labels_, model.memberships_.argmax(axis=1))
    assert np.isfinite(model.objective_)
    assert (X.min(axis=0) - 1e-9 <= model.cluster_centers_).all()
    assert (model.cluster_centers_ <= X.max(axis=0) + 1e-9).all()


@each
def test_one_cluster_of_identical_rows(name):
    model = make(name, n_clusters=1).fit(np.full((4, 2), 0.1), [0, 0, -1, -1])
    assert_allclose(model.cluster_centers_, [[0.1, 0.1]])
    assert_array_equal(model.predict_proba([[5, 5]]), [[1]])


@each
def test_seeds_repeat_and_leave_global_state_alone(name):
    X, _, y = blobs()
    before = copy.deepcopy(np.random.get_state())  # noqa: NPY002
    first, second = (make(name, n_clusters=4).fit(X, y).memberships_ for _ in range(2))
    make(name, n_clusters=4, random_state=None).fit(X, y)
    assert_array_equal(first, second)
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@each
def test_threads_and_the_limit_on_kept_blocks_change_no_byte(name, monkeypatch):
    X, _, y = blobs(n=21_000, d=9, labelled=0.005, spread=1)
    results = []
    for threads, kept_values in [(1, X.size), (3, X.size // 2)]:
        monkeypatch.setattr(blocks, "_KEPT_VALUES", kept_values)
        with threadpool_limits(threads):
            model = make(name, max_iter=4).fit(X, y)
            results.append([model.cluster_centers_, model.memberships_, model.predict_proba(X), model.objective_])
    np.testing.assert_equal(*results)
    assert_allclose(results[0][1][y < 0], results[0][2][y < 0], atol=1e-10)


@each
def test_stopping_early_warns(name):
    X, _, y = blobs(n=300, spread=0.5, labelled=0.05)
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert make(name, max_iter=2).fit(X, y).n_iter_ == 2
    with warnings.catch_warnings():
        warnings.simplefilter("error", ConvergenceWarning)
        assert 2 < make(name).fit(X, y).n_iter_ < 1000


@each
def test_bad_input_is_refused(name):
    X, _, y = blobs()
    with pytest.raises(InputError, match="n_clusters=3 is more than the 2 distinct rows"):
        make(name).fit(np.tile([[0.0], [1], [-0.0]], (20, 1)), y)
    for key, value in [("n_clusters", 0), ("n_clusters", 2.5), ("max_iter", 0), ("tol", -1), ("tol", np.nan)]:
        with pytest.raises(InputError, match=f"{key} must be .* but is {value}"):
            make(name, **{key: value}).fit(X, y)
    model = make(name).fit(X, y)
    for value, word in [(np.nan, "NaN"), (np.inf, "infinity")]:
        X[3, 1] = value
        with pytest.raises(InputError, match=word):
            model.predict(X)
        with pytest.raises(InputError, match=word):
            make(name).fit(X, y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_random_start_is_the_same_rows_in_every_method():
    X, _, y = blobs()
    rows = X[np.random.RandomState(7).permutation(len(X))[:3]]
    for name in ("fcm", "kmeans", "ssfc_exact", "ssfc_annealing"):
        drawn, stated = (make(name, init=init, n_init=1, max_iter=1, random_state=7) for init in ("random", rows))
        assert_array_equal(drawn.fit(X, y).cluster_centers_, stated.fit(X, y).cluster_centers_)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ["seeded_kmeans", "ssfc_exact"])
def test_a_seeded_start_is_the_class_means(name):
    X, _, y = blobs(spread=1)
    stated = make(name, init=[X[y == j].mean(axis=0) for j in range(3)], max_iter=1)
    assert_allclose(make(name, max_iter=1).fit(X, y).cluster_centers_, stated.fit(X, y).cluster_centers_)
