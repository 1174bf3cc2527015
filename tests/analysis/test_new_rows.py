"""Batch correction never makes one class look like another, and new rows are on the model's scale or are not called."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import ssfcm
from ssfcm.methods.model_file import write_model
from ssfcm.utils.errors import InputError
from ssfcm.utils.registry import CLUSTERERS

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:No row", "ignore:Most rows", "ignore:Batch and")]

QUICK = {"folds": 0, "resamples": 0}
NAMES = np.array(list("ABC"))


def rows(sizes, seed, width=12, labelled=0):
    """Up to three classes, with so many labels each."""
    codes = np.repeat(range(len(sizes)), sizes)
    means = 2.5 * (np.arange(width) % 3 == np.arange(3)[:, None])
    table = pd.DataFrame(means[codes] + np.random.default_rng(seed).normal(size=(len(codes), width))).add_prefix("m")
    truth = pd.Series(NAMES[codes])
    return table.assign(label=truth.where(truth.groupby(truth).cumcount() < labelled)) if labelled else table, truth


def fit(table, **options):
    return ssfcm.analyse(table, label_column="label", **QUICK, **options)


def shifted(table, seed, size=2):
    return table + size * np.random.default_rng(seed).normal(size=table.shape[1])


def plates(*tables):
    return pd.concat([table.assign(plate=f"p{k}") for k, table in enumerate(tables)], ignore_index=True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("size", [40, 100])
def test_a_plate_of_an_unlabelled_class_gets_no_known_name(seed, size):
    first, second = (rows([30, 30], seed + k, labelled=5)[0] for k in (10, 20))
    third = rows([0, 0, size], seed)[0]
    together = fit(plates(first, second, third), batch_column="plate").memberships["call"]
    assert not together[120:].isin(["A", "B"]).any() and together[:120].isin(["A", "B"]).mean() > 0.8
    later = fit(plates(first, second), batch_column="plate").predict(third.assign(plate="new"))
    assert (later.memberships["call"] == "unassigned").all()


@pytest.mark.parametrize("seed", range(3))
def test_a_shifted_plate_is_called_if_it_holds_a_mix_and_never_wrongly(seed):
    first, (mixed, truth) = rows([30, 30, 30], seed + 10, labelled=5)[0], rows([0, 40, 15], seed)
    table = plates(first, shifted(mixed, seed), shifted(rows([0, 0, 40], seed + 20)[0], seed + 1))
    calls = fit(table, batch_column="plate").memberships["call"].to_numpy()
    assert (calls[90:145] == truth).mean() > 0.8
    assert not np.isin(calls[145:], ["A", "B"]).any()


def test_plates_that_are_the_classes_are_said_first_and_are_not_merged():
    table, truth = rows([50, 50, 50], 0)
    result = ssfcm.analyse(table.assign(plate=truth), batch_column="plate", **QUICK)
    assert result.summary["concerns"][0] == "batch_is_class"
    assert pd.crosstab(truth, result.memberships["cluster"].to_numpy()).max().tolist() == [50, 50, 50]


@pytest.mark.parametrize(("width", "gain"), [(50, 0), (200, 1.5)])
@pytest.mark.parametrize("sizes", [[20, 20], [34, 6]])
def test_a_new_cohort_is_aligned_to_a_fit_that_had_no_batch(width, gain, sizes):
    result, (new, truth) = fit(rows([20, 20], 0, width, labelled=6)[0]), rows(sizes, 1, width)
    new = shifted(new * (1 + gain * np.random.default_rng(2).uniform(size=width)), 3)
    found = result.predict(new.assign(site="second"), batch_column="site").memberships
    assert (found["cluster"] == truth).all() and (found["call"] == truth).mean() > 0.85


@pytest.mark.parametrize("known", [[0, 1, 2], [1, 2]])
def test_a_batch_that_lies_in_place_is_not_moved_for_a_class_that_it_lacks_or_adds(known):
    X, y = load_iris(return_X_y=True, as_frame=True)
    is_new = (X.index % 2 == 1) & ((y == 2) | (len(known) == 2))
    first = (X.index % 2 == 0) & y.isin(known)
    result = ssfcm.analyse(X[first], labels=y[first][::2], **QUICK)
    calls = result.predict(X[is_new].assign(site="x"), batch_column="site").memberships["call"]
    assert np.mean((calls != "unassigned") & (calls != y[is_new].astype(str))) < 0.2 < np.mean(calls == "2")


def test_a_batch_column_that_cannot_be_used_is_refused():
    table = rows([20, 20], 0, labelled=6)[0]
    with pytest.raises(InputError, match="--batch-column"):
        fit(table, method="rca+fcm").predict(table.assign(site="second"), batch_column="site")
    with pytest.raises(InputError, match="site"):
        fit(table).predict(table, batch_column="site")


def standardised(X):
    return ((X - X.mean()) / X.std()).round(4)


def components(X):
    return pd.DataFrame(np.linalg.svd(X - X.mean(), full_matrices=False)[0][:, :5]).add_prefix("PC")


@pytest.mark.parametrize(("prepared", "cause"), [(standardised, "scaled"), (components, "principal components")])
def test_a_scaling_or_pca_of_the_new_rows_own_is_refused_but_not_the_fitted_table(prepared, cause):
    table, truth = rows([40, 40, 40], 0, labelled=8)
    first = prepared(table.drop(columns="label"))
    result = fit(first.assign(label=table["label"]))
    with pytest.raises(InputError, match=cause):
        result.predict(prepared(rows([100, 10, 10], 1)[0]))
    for part in (first[::-1], first[:40]):
        assert (result.predict(part).memberships["call"] == truth[part.index]).mean() > 0.7


def patients(sizes, seed):
    rng, codes = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    levels = np.array([[1, 4, 250], [5, 3, 150], [60, 4, 250]])[codes]
    values = levels * np.exp(rng.normal(size=levels.shape) * [0.3, 0.06, 0.1])
    return pd.DataFrame(values, columns=["bilirubin", "albumin", "platelets"])


@pytest.fixture(scope="module")
def of_patients():
    return ssfcm.analyse(patients([120, 80], 0), clusters=2, **QUICK)


@pytest.mark.parametrize(("column", "factor"), [("bilirubin", 17.1), ("albumin", 10), ("platelets", 0.1)])
def test_a_column_in_other_units_is_refused_by_name(of_patients, column, factor):
    new = patients([50, 50], 1)
    with pytest.raises(InputError, match=column):
        of_patients.predict(new.assign(**{column: factor * new[column]}))


def test_an_honest_cohort_of_one_class_or_an_unseen_one_is_not_refused(of_patients):
    for sizes in ([60], [0, 60]):
        assert of_patients.predict(patients(sizes, 1)).summary["n_assigned"] > 45
    assert of_patients.predict(patients([0, 0, 60], 1)).summary["n_assigned"] == 0
    assert of_patients.predict(patients([30, 0, 30], 1)).summary["n_assigned"] > 20


@pytest.mark.parametrize("method", [*CLUSTERERS, "rca+fcm"])
def test_no_row_can_be_rebuilt_from_a_model_even_if_it_is_a_cluster_by_itself(tmp_path, method):
    """Whatever scales and shifts a model applies to the columns, a stored row would show as an exact match."""
    table = rows([30, 30, 1], 0, labelled=5)[0]
    table.iloc[-1, :-1] *= 8
    labels = None if method in ("kmeans", "fcm") else table["label"]
    model = ssfcm.analyse(table.drop(columns="label"), labels=labels, method=method, clusters=3, **QUICK).model
    write_model(tmp_path / "model.npz", model)
    X = table.drop(columns="label").to_numpy()
    views = [X, model.see(X)]
    if guided := getattr(model.clusters.estimator, "model_", None):
        Z = guided.preparation.transform(X)
        views += [Z, guided.template.standard(X), guided.scaling.linear(Z) * guided.centres.plain_scales]
        views += [part.network.points(Z) for part in (*guided.terms, *guided.supports)]
    n_compared = 0
    with np.load(tmp_path / "model.npz") as stored:
        for name, array in stored.items():
            for view in (view for view in views if array.ndim in (1, 2) and array.shape[-1] == view.shape[1] > 0):
                gaps = np.linalg.norm(np.atleast_2d(array)[:, None] - view, axis=2)
                assert gaps.min(initial=np.inf) > 0.01 * view.std(axis=0).mean(), name
                n_compared += 1
    assert n_compared
