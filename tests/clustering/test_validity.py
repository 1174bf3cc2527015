import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import silhouette_samples

from ssfcm.clustering.validity import fuzzy_silhouette, partition_entropy, xie_beni
from ssfcm.utils.errors import InputError


def partition(seed, n_rows=30, n_clusters=4, n_features=3):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n_rows, n_features)), rng.dirichlet(np.ones(n_clusters), n_rows)


def test_entropy_of_known_partitions():
    assert partition_entropy(np.eye(3)) == 0
    assert partition_entropy(np.full((5, 4), 0.25), power=7) == pytest.approx(np.log(4))
    assert partition_entropy([[2 / 3, 1 / 3]], power=2) == pytest.approx(-0.8 * np.log(0.8) - 0.2 * np.log(0.2))


@given(st.integers(0, 1000), st.floats(1, 5000))
def test_entropy_falls_with_the_power(seed, power):
    _, memberships = partition(seed)
    assert 0 <= partition_entropy(memberships, power + 1) <= partition_entropy(memberships, power)


def test_xie_beni_of_a_known_partition():
    X, memberships = [[0], [2], [10], [12]], np.repeat(np.eye(2), 2, axis=0)
    assert xie_beni(X, memberships, [[1], [11]]) == pytest.approx(1 / 100)
    assert xie_beni([[0]], [[0.5, 0.5]], [[1], [3]]) == pytest.approx(0.25 * (1 + 9) / 4)
    assert xie_beni(X, memberships, [[1], [1]]) == np.inf


@given(st.integers(0, 1000), st.integers(8, 40), st.sampled_from([0, 1e6]))
def test_silhouette_agrees_with_the_pairwise_definition(seed, n_rows, shift):
    X, memberships = partition(seed, n_rows, n_clusters=6)
    ordered = np.sort(memberships, axis=1)
    widths = silhouette_samples(X, memberships.argmax(axis=1), metric="sqeuclidean")
    expected = np.average(widths, weights=ordered[:, -1] - ordered[:, -2])
    assert fuzzy_silhouette(X + shift, memberships) == pytest.approx(expected, abs=1e-7)


def test_one_cluster_has_no_index():
    X, memberships = partition(0, n_clusters=1)
    assert np.isnan(fuzzy_silhouette(X, memberships))
    assert np.isnan(xie_beni(X, memberships, X[:1]))


def test_memory_is_linear_in_the_rows():
    X, memberships = partition(0, n_rows=80_000, n_features=20)
    tracemalloc.start()
    fuzzy_silhouette(X, memberships), xie_beni(X, memberships, X[:4]), partition_entropy(memberships)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * X.nbytes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: partition_entropy([[np.nan, 1]]), "finite"),
        (lambda: partition_entropy([0.5, 0.5]), "column per cluster"),
        (lambda: partition_entropy([[1.0]], power=0), "positive"),
        (lambda: fuzzy_silhouette([[0.0]], np.eye(2)), "2 rows"),
        (lambda: fuzzy_silhouette([[0.0], [np.inf]], np.eye(2)), "infinity"),
        (lambda: xie_beni([[0.0], [1.0]], np.eye(2), [[0.0]]), "row per cluster"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
