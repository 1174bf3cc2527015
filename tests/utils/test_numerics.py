"""The routines for large tables, against the plain ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import nnls

from ssfcm.clustering.mixtures import nonnegative_solutions
from ssfcm.utils.geometry import scaled_pca
from ssfcm.utils.moments import means_and_spreads, weighted_means


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(300, 20), (100, 400), (150, 3000), (300, 400)])
def test_principal_axes_are_those_of_the_scaled_table_even_beside_a_dominant_one(shape, dtype):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(shape[0], 4)) * [100, 4, 2, 1] @ rng.normal(size=(4, shape[1])) + rng.normal(size=shape) / 10
    centred, scales = X - X.mean(axis=0), rng.uniform(0.5, 2, shape[1])
    axes, scores = scaled_pca(centred.astype(dtype), scales)
    exact = np.linalg.svd(centred * scales, full_matrices=False)[2]
    assert np.abs(axes[:4] @ exact[:4].T) == pytest.approx(np.eye(4), abs=0.01)
    assert scores == pytest.approx(centred * scales @ axes.T, abs=0.01)


@given(st.integers(0, 1000), st.integers(1, 40), st.integers(1, 12))
def test_moments_do_not_depend_on_the_tiles(monkeypatch, seed, n_rows, n_columns):
    for name, size in {"_TILE_CELLS": 20, "_TILE_WIDTH": 5, "_BLOCK_VALUES": 9}.items():
        monkeypatch.setattr(f"ssfcm.utils.moments.{name}", size)
    rng = np.random.default_rng(seed)
    X, weights = rng.poisson(1.0, (n_rows, n_columns)).astype(float), rng.random((n_rows, 2))
    for table in (X, sparse.csr_array(X)):
        assert np.array(means_and_spreads(table)) == pytest.approx(np.array([X.mean(axis=0), X.std(axis=0)]), abs=1e-7)
        assert weighted_means(table, weights) == pytest.approx(weights.T @ X / weights.sum(axis=0)[:, None])
    X[1:][rng.random((n_rows - 1, n_columns)) < 0.3] = np.nan
    assert means_and_spreads(X + 1e9)[1] == pytest.approx(np.nanstd(X, axis=0))


def test_a_sparse_table_with_unsorted_and_repeated_entries_is_left_as_it_is():
    X = sparse.csr_array((np.array([1.0, 2, 3, 4]), np.array([1, 0, 1, 0]), np.array([0, 3, 4])), (2, 2))
    assert np.array(means_and_spreads(X)).tolist() == [[3, 2], [1, 2]]
    assert X.indices.tolist() == [1, 0, 1, 0]


@given(st.integers(0, 1000), st.integers(1, 11))
def test_blends_that_are_solved_together_are_those_of_nnls(seed, n_profiles):
    rng = np.random.default_rng(seed)
    profiles = rng.normal(size=(15, n_profiles)) + 1
    rows = rng.dirichlet(np.full(n_profiles, 0.3), 300) @ profiles.T + rng.normal(size=(300, 15)) / 3
    expected = np.array([nnls(profiles, row)[0] for row in rows])
    assert nonnegative_solutions(profiles.T @ profiles, rows @ profiles) == pytest.approx(expected, abs=1e-8)
