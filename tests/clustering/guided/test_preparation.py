"""No width, order of the columns, unit or batch may decide the clusters."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from ssfcm import GuidedFCM
from ssfcm.clustering.guided.space import weighted_by_variance
from ssfcm.utils.errors import BatchWarning
from tests.clustering.guided.tables import first_labels

WIDTHS = [20, 199, 200, 2000]
TRUTH = np.arange(90) % 3


def fit(X, y=None, n_clusters=3, **side):
    return GuidedFCM(n_clusters, random_state=1).fit(X, y, **side)


def table(width, rng):
    """A tenth of the columns, or eight, hold the classes."""
    n_telling = max(width // 10, 8)
    centres = 3 * (np.arange(n_telling) % 3 == np.arange(3)[:, None])
    return rng.normal(size=(90, width)) + np.pad(centres, ((0, 0), (0, width - n_telling)))[TRUTH]


@pytest.mark.parametrize("per_class", [0, 5])
@pytest.mark.parametrize("width", WIDTHS)
def test_the_order_of_the_columns_changes_nothing_and_their_units_no_cluster(width, per_class):
    rng = np.random.default_rng(width)
    X, y = table(width, rng), first_labels(TRUTH, per_class)
    X[rng.random(X.shape) < 0.01] = np.nan
    model = fit(X, y)
    assert adjusted_rand_score(TRUTH, model.labels_) > 0.9

    order = rng.permutation(width)
    shuffled = fit(X[:, order], y)
    np.testing.assert_allclose(shuffled.memberships_, model.memberships_, atol=1e-5)
    np.testing.assert_allclose(shuffled.feature_weights_, model.feature_weights_[order], atol=1e-6)
    np.testing.assert_array_equal(shuffled.assigned_, model.assigned_)

    np.testing.assert_allclose(fit(X * 1e3 + 250, y).memberships_, model.memberships_, atol=1e-5)
    for units in (np.ones(width), rng.uniform(1, 8, width)):
        units[[0, -1, -2]] = [1e-4, 1e5, 1e3]
        np.testing.assert_array_equal(fit(X * units, y).labels_, model.labels_)


@pytest.mark.parametrize(("width", "is_telling", "gain"), [(2000, True, 3), (2000, False, 1), (24, True, 1)])
def test_loud_features_weigh_more_only_where_many_show_that_they_tell_more(width, is_telling, gain):
    is_loud = np.arange(width) % 4 == 0
    relevance = np.where(is_loud == is_telling, 2.0, 1.0)
    gains = weighted_by_variance(relevance, np.where(is_loud, 3.0, 1.0)) / relevance
    assert gains[0] / gains[1] == pytest.approx(gain)


def test_a_batch_that_is_a_class_keeps_it_and_is_named():
    truth = np.arange(80) % 2
    X = np.random.default_rng(0).normal(size=(80, 50)) + np.outer(truth, np.arange(50) < 20) * 2
    with pytest.warns(BatchWarning, match="cannot be told apart"):
        model = fit(X, first_labels(truth, 6), 2, batch=truth)
    np.testing.assert_array_equal(model.labels_, truth)
    assert not any("shift" in sentence for sentence in model.preparation_sentences_)


def test_labels_keep_the_classes_of_lopsided_batches_apart():
    rng = np.random.default_rng(0)
    plate, truth = np.repeat([0, 1], 60), np.repeat([0, 1, 0, 1], [52, 8, 8, 52])
    X = rng.normal(size=(120, 50)) + np.outer(truth, np.arange(50) < 20) * 2 + np.outer(plate, rng.normal(size=50))
    y = np.where(np.isin(np.arange(120) % 60, [0, 1, 2, 3, 56, 57, 58, 59]), truth, -1)
    np.testing.assert_array_equal(fit(X, y, 2, batch=plate).labels_, truth)


@pytest.mark.filterwarnings("error::ssfcm.utils.errors.BatchWarning")
@pytest.mark.parametrize("run", [np.arange(90) // 3, np.arange(90) % 30], ids=["mixed", "of one class"])
def test_tiny_batches_without_an_effect_cost_nothing(run):
    X = table(100, np.random.default_rng(0))
    np.testing.assert_array_equal(fit(X, first_labels(TRUTH, 5), batch=run).labels_, TRUTH)


@pytest.mark.filterwarnings("error")
def test_a_new_batch_of_another_kind_is_not_called_and_a_slightly_shifted_one_is():
    rng = np.random.default_rng(0)
    site = np.arange(90) // 45
    model = fit(table(100, rng) + 0.3 * site[:, None], first_labels(TRUTH, 5), batch=site)
    assert np.mean(model.predict(table(100, rng) + 0.2 * rng.normal(size=100), ["new"] * 90) == TRUTH) > 0.97
    liver = rng.normal(size=(30, 100)) + 3 * (np.arange(100) > 90)
    with pytest.warns(BatchWarning, match="liver"):
        assert not model.predict_assigned(liver, ["liver"] * 30).any()


@pytest.mark.filterwarnings("error::ssfcm.utils.errors.BatchWarning")
def test_an_unlabelled_plate_of_one_class_does_not_drift_onto_another():
    plate = np.arange(180) // 60
    truth = np.where(plate < 2, np.arange(180) % 3, 0)
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(180, 8)) + 1.8 * rng.normal(size=(3, 8))[truth]
        assert np.mean(fit(X, first_labels(truth, 5), batch=plate).labels_[120:] == 0) > 0.9


def test_a_far_shift_is_removed_only_if_labels_or_a_mix_of_classes_identify_it():
    rng = np.random.default_rng(0)
    X = np.vstack([table(100, rng), table(100, rng) + 3, rng.normal(size=(30, 100)) + 3 * (np.arange(100) > 90)])
    y = np.append(first_labels(TRUTH, 5), np.full(120, -1))
    X[180:] += table(100, rng)[TRUTH == 0].mean(axis=0)
    with pytest.warns(BatchWarning) as caught:
        model = fit(X, y, batch=np.repeat(["first", "mixed", "pure"], [90, 90, 30]))
    assert len(caught) == 1 and "pure" in str(caught[0].message)
    assert not model.assigned_[180:].any()
    np.testing.assert_array_equal(model.labels_[90:180], TRUTH)
