"""Batches, groups, text, gaps and sparse matrices; typicality and mixtures; and a model that was stored."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn.metrics import adjusted_rand_score

from ssfcm import GuidedFCM
from ssfcm.clustering.guided import calibration, sample
from ssfcm.methods.model_file import _attributes
from ssfcm.persistence.trees import build, flatten, unflatten
from ssfcm.utils.errors import InputError
from ssfcm.utils.geometry import one_hot
from tests.clustering.guided.tables import first_labels


def fit(X, y=None, n_clusters="auto", **side):
    return GuidedFCM(n_clusters, random_state=1).fit(X, y, **side)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def cells(rng, truth, n_genes=300):
    return rng.normal(size=(truth.max() + 1, n_genes))[truth] + rng.normal(size=(len(truth), n_genes))


def clinic(rng):
    """Only the text column `stain` tells the classes apart."""
    truth = np.arange(120) % 2
    table = pd.DataFrame({"age": rng.normal(60, 9, 120), "stain": np.array(["weak", "strong"])[truth]})
    table["ward"] = pd.Categorical(rng.choice([1, 2, 3], 120))
    table.loc[100:104, "age"], table.loc[119, "stain"] = np.nan, None
    return table, truth


@pytest.mark.parametrize("lacks_a_class", [False, True])
def test_a_batch_is_no_cluster(rng, lacks_a_class):
    plate, truth = np.repeat([0, 1], 90), np.arange(180) % 3
    if lacks_a_class:
        truth[90:] = np.arange(90) % 2
    X = cells(rng, truth) + 2 * np.outer(plate, rng.normal(size=300))
    y = first_labels(truth, 5)
    assert len(fit(X, y).classes_) > 3
    model = fit(X, y, batch=plate)
    np.testing.assert_array_equal(model.labels_, truth)
    third_plate = X[:60] + 2 * rng.normal(size=300)
    np.testing.assert_array_equal(model.predict(third_plate, batch=["new"] * 60), truth[:60])


def test_a_batch_must_be_named_for_every_row(rng):
    X = rng.normal(size=(20, 3))
    with pytest.raises(InputError, match="batch has no value for 1 rows"):
        fit(X, batch=["a"] * 19 + [None])


def test_replicates_are_no_evidence_of_classes_or_clusters(rng):
    patient = np.arange(90) // 3
    y = np.where(patient < 20, patient % 2, -1)
    tables = [rng.normal(size=(30, 200))[patient] + rng.normal(0, 0.5, (90, 200)) for _ in range(4)]
    grouped = [fit(X, y, groups=patient) for X in tables]
    assert [len(model.classes_) for model in grouped] == [2] * 4
    assert np.mean([model.memberships_[60:].max(axis=1) for model in grouped]) < 0.7
    assert len(fit(tables[0], groups=patient).classes_) == 1


def test_a_few_patients_with_many_cells_each_still_show_a_new_type(rng):
    truth = np.arange(300) % 3
    y = first_labels(np.where(truth < 2, truth, -1), 10)
    np.testing.assert_array_equal(fit(cells(rng, truth), y, groups=np.arange(300) % 4).labels_, truth)


def test_text_columns_and_gaps_are_taken_as_they_come(rng):
    table, truth = clinic(rng)
    model = fit(table, first_labels(truth, 10), None)
    np.testing.assert_array_equal(model.labels_[:119], truth[:119])
    assert model.feature_weights_.round(1).tolist() == [0, 1, 0]
    assert model.get_feature_names_out().tolist() == ["age", "stain=strong", "stain=weak", "ward=1", "ward=2", "ward=3"]
    unseen = table[:1].assign(stain="faint")
    assert model.predict_proba(unseen).max() < model.predict_proba(table[:1]).max()


def test_a_word_among_numbers_is_named(rng):
    table = pd.DataFrame({"crp": [*rng.random(30).round(3).astype(str), "<0.1"], "age": rng.random(31)})
    with pytest.raises(InputError, match="'crp' holds numbers, but also '<0.1'"):
        fit(table)


def test_masked_values_are_gaps(rng):
    X = cells(rng, np.arange(60) % 2, 5)
    mask = rng.random(X.shape) < 0.1
    masked = fit(np.ma.masked_array(np.where(mask, 999, X), mask), None, 2)
    np.testing.assert_array_equal(masked.memberships_, fit(np.where(mask, np.nan, X), None, 2).memberships_)


def test_a_sparse_table_gives_what_its_dense_copy_does(rng):
    truth = np.arange(90) % 3
    X, y = np.maximum(cells(rng, truth) - 1, 0), first_labels(truth, 5)
    np.testing.assert_allclose(fit(sparse.csc_array(X), y).memberships_, fit(X, y).memberships_, atol=1e-9)


def test_a_sparse_table_is_never_made_dense(rng, monkeypatch):
    monkeypatch.setattr(sample, "LEAST_SIDE", 300)
    monkeypatch.setattr(sample, "MAX_CELLS", 90_000)
    truth = np.arange(6000) % 3
    markers = sparse.csr_array(one_hot(truth, 3).repeat(20, axis=1) * rng.poisson(3, (6000, 60)))
    X = sparse.hstack([markers, sparse.random_array((6000, 10_000), density=0.002, random_state=rng)], format="csr")
    tracemalloc.start()
    model = fit(X, first_labels(np.where(truth < 2, truth, -1), 20))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * np.prod(X.shape) / 5
    assert adjusted_rand_score(truth, model.labels_) > 0.99


def test_rows_of_a_kind_never_seen_are_atypical_and_flagged(rng):
    truth = np.arange(240) % 4
    X, is_fitted = cells(rng, truth), (truth < 3) & (np.arange(240) < 120)
    model = fit(X[is_fitted], truth[is_fitted], None)
    own, foreign = X[(truth < 3) & ~is_fitted], X[truth == 3]
    assert model.predict_outliers(foreign).all()
    assert model.predict_outliers(own).mean() < 0.07
    assert model.predict_typicality(foreign).max() < 0.02
    assert 0.35 < model.predict_typicality(own).mean() < 0.65


def test_blends_get_their_shares(rng):
    profiles, truth = rng.gamma(2, 3, (3, 300)), np.arange(45) % 3
    shares = np.vstack([np.eye(3)[truth], rng.dirichlet(np.ones(3), 30)])
    X = shares @ profiles + rng.normal(0, 0.3, (75, 300))
    found = fit(X, np.append(truth, [-1] * 30), None).predict_mixture(X)
    np.testing.assert_allclose(found, shares, atol=0.05)


def test_a_stored_model_with_text_and_batches_answers_as_before(rng):
    (table, truth), site = clinic(rng), np.repeat(["north", "south"], 60)
    model = fit(table, first_labels(truth, 10), None, batch=site)
    arrays = {}
    stored = json.dumps(flatten(_attributes(model) | {"fdr_curve_": model.fdr_curve_}, arrays, "model"))
    restored = GuidedFCM()
    vars(restored).update(build(unflatten(json.loads(stored), arrays)), feature_names_in_=model.feature_names_in_)
    site[:20] = "west"
    for method in (
        "predict_proba",
        "predict_mixture",
        "predict_typicality",
        "predict_outliers",
        "predict_assigned",
        "transform",
    ):
        np.testing.assert_array_equal(getattr(restored, method)(table, site), getattr(model, method)(table, site))


def test_the_gradient_of_the_calibration_matches_finite_differences(rng):
    terms, targets, log_weights = rng.normal(size=(3, 30, 3)), one_hot(rng.integers(3, size=30), 3), rng.normal(size=3)
    numeric = approx_fprime(
        log_weights, lambda point: calibration.penalised_log_loss(point, terms, terms[0], targets)[0]
    )
    np.testing.assert_allclose(
        calibration.penalised_log_loss(log_weights, terms, terms[0], targets)[1], numeric, rtol=1e-4
    )
