"""What every learner promises."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from ssfcm import GDML, LMNN, MCML, NCA, DeBie, ShrunkMetric
from ssfcm.learners.base import SubsampleWarning, known_rows
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import check_side_information
from tests.learners.literal import blobs, learned_distances

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::sklearn.exceptions.ConvergenceWarning")

ITERATIVE = [GDML(), GDML(diagonal=False), NCA(), MCML(), LMNN()]
every_learner = pytest.mark.parametrize("learner", [*ITERATIVE, DeBie()], ids=repr)
every_iterative = pytest.mark.parametrize("learner", ITERATIVE, ids=repr)


def fit(learner, X, y, **parameters):
    return clone(learner).set_params(**parameters).fit(X, y)


@every_learner
def test_passes_the_estimator_checks(learner):
    results = check_estimator(learner, on_skip=None, on_fail=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}


@every_learner
def test_works_on_data_frames_in_a_pipeline(learner):
    X, y = load_iris(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(clone(learner).set_params(n_components=2), KNeighborsClassifier())
    assert pipeline.set_output(transform="pandas").fit(X, y).score(X, y) > 0.8
    mapped, name = pipeline[0].transform(X), type(learner).__name__.lower()
    assert list(mapped.columns) == [f"{name}0", f"{name}1"]
    np.testing.assert_array_equal(mapped, X.to_numpy() @ pipeline[0].components_.T)


@every_learner
def test_unlabelled_rows_change_nothing_however_they_are_marked(learner):
    X, y = blobs()
    expected = fit(learner, X, y).components_
    more = np.insert(X, [0, 5], 1e9, axis=0)
    names = np.array(["a", "b", "c"], dtype=object)[y]
    for labels in (
        np.insert(y, [0, 5], -1),
        np.insert(y.astype(float), [0, 5], np.nan),
        np.insert(names, [0, 5], None),
        pd.Series(np.insert(names, [0, 5], None), dtype="string"),
    ):
        np.testing.assert_array_equal(fit(learner, more, labels).components_, expected)


@every_learner
@pytest.mark.parametrize(("factor", "shift"), [(1e150, 0), (1e-150, 0), (1e300, 0), (1, 1e8)])
def test_scale_and_shift_change_no_learned_distance(learner, factor, shift):
    X, y = load_iris(return_X_y=True)  # full of tied distances
    expected = learned_distances(fit(learner, X, y), X)
    moved = X * factor + shift
    np.testing.assert_allclose(learned_distances(fit(learner, moved, y), moved), expected, atol=1e-3 * expected.max())


@every_learner
@given(
    sizes=st.lists(st.integers(1, 5), min_size=2, max_size=5),
    n_features=st.sampled_from([1, 2, 5, 40]),
    n_components=st.sampled_from([None, 1, 20]),
    coarse=st.booleans(),
    seed=st.integers(0, 999),
)
def test_tiny_classes_and_degenerate_columns_give_a_finite_metric(
    learner, sizes, n_features, n_components, coarse, seed
):
    X, y = blobs(sizes, n_features, seed=seed)
    X = np.sign(X) if coarse else X  # rows then coincide, within and between classes
    X[0, 0] += 5
    X = np.column_stack([X, X[:, 0], np.full(len(X), 0.1)])
    fitted = fit(learner, X, y, n_components=n_components)
    assert np.isfinite(fitted.objective_)
    assert 0 < learned_distances(fitted, X).max() < np.inf
    assert not fitted.components_[:, -1].any()
    if n_components:
        assert fitted.components_.shape == (min(n_components, X.shape[1]), X.shape[1])


@every_learner
def test_all_classes_may_be_single_rows(learner):
    X, _ = blobs((1,) * 5)
    assert learned_distances(fit(learner, X, np.arange(5)), X).min() > 0


@every_learner
def test_axes_beyond_the_rank_are_exactly_zero(learner):
    X, y = blobs((4, 4), n_features=30)
    components = fit(learner, X, y, n_components=20).components_
    assert components.shape == (20, 30)
    assert 0 < components.any(axis=1).sum() == np.linalg.matrix_rank(components, rtol=1e-7) < 8


@every_learner
@pytest.mark.parametrize("shape", [((500, 500), 120), ((10, 10), 5000)], ids=["tall", "wide"])
def test_memory_holds_neither_all_differences_nor_a_wide_square(learner, shape):
    X, y = blobs(*shape, spread=0.1)
    limit = {"tol": 1} if "tol" in learner.get_params() else {}
    fit(learner, X, y, **limit)  # compiling takes memory too
    tracemalloc.start()
    fit(learner, X, y, **limit)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 25 * X.nbytes


@every_iterative
def test_being_cut_short_warns(learner):
    with pytest.warns(ConvergenceWarning, match="after 2 iterations"):
        assert fit(learner, *blobs(), max_iter=2).n_iter_ == 2


@every_iterative
@pytest.mark.parametrize("seed", [0, None])
def test_many_rows_are_subsampled_without_touching_global_state(learner, seed):
    X, y = blobs((60, 40))
    before = np.random.get_state()[1:3]  # noqa: NPY002
    with pytest.warns(SubsampleWarning, match="30 of the 100"):
        first, second = (fit(learner, X, y, max_rows=30, random_state=seed).components_ for _ in range(2))
    assert np.array_equal(first, second) == (seed is not None)
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


def test_the_sample_keeps_proportions_rare_classes_and_listed_pairs():
    X, y = blobs((600, 300, 2))
    pair = np.flatnonzero(y == 0)[None, :2]
    with pytest.warns(SubsampleWarning):
        known = known_rows(X, check_side_information(len(X), y, pair), max_rows=92)
    assert np.diff(known.bounds).tolist() == [60, 30, 2]
    first, second = known.standardised.rows[known.must_link[0]] * known.standardised.deviations
    np.testing.assert_allclose(first - second, X[pair[0, 0]] - X[pair[0, 1]])


@every_learner
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_missing_value_is_refused_even_in_an_unlabelled_row(learner, bad):
    X, y = blobs()
    X[4, 2], y[4] = bad, -1
    with pytest.raises(InputError, match="row 4, column 2"):
        fit(learner, X, y)


@every_learner
def test_equal_rows_are_refused(learner):
    with pytest.raises(InputError, match="all equal"):
        fit(learner, np.ones((4, 2)), [0, 0, 1, 1])


@pytest.mark.parametrize(
    ("learner", "name", "value"),
    [
        (NCA(), "n_components", 0),
        (NCA(), "random_state", "x"),
        (MCML(), "tol", np.nan),
        (MCML(), "max_iter", None),
        (LMNN(), "n_neighbors", 2.5),
        (LMNN(), "max_rows", 1),
        (GDML(), "diagonal", "no"),
        (DeBie(), "ridge", -1),
    ],
)
def test_a_bad_parameter_is_named(learner, name, value):
    with pytest.raises(InputError, match=f"{name} must be .* but is {value!r}"):
        fit(learner, *blobs(), **{name: value})


@pytest.mark.parametrize("kind", [GDML, NCA, DeBie, ShrunkMetric])
def test_labels_in_another_order_and_masked_cells_are_noticed(kind):
    X, y = load_iris(return_X_y=True, as_frame=True)
    with pytest.raises(InputError, match="reindex"):
        kind().fit(X, y[::-1])
    with pytest.raises(InputError, match="NaN"):
        kind().fit(np.ma.masked_greater(X.to_numpy(), 7), y)
