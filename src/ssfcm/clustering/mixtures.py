"""Each row as a blend of the clusters' pure profiles."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.moments import Table, weighted_means, weighted_sums

# Weights of the equation that the shares sum to 1, beside the profiles' mean squared length.
FIXED_TOTAL, FREE_TOTAL = 1e4, 1e-6
RIDGE = 1e-8  # settles a tie between blends, where the profiles are more than the features can tell apart
PIVOTS, FEWEST_ALIKE = 8, 10  # rounds of solving rows together, and the rows that make it worth while


class Profiles(NamedTuple):
    """Rows are compared with the pure profiles as (row - origin) * scales."""

    origin: Vector
    scales: Vector
    pure: Matrix  # (k, d), already in those terms
    total_weight: float
    errors: Vector | float = 0  # the squared length that its own noise adds to each profile

    def shares(self, rows: Table) -> Matrix:
        """The shares s >= 0, (n, k), that minimise |row - s @ pure|, scaled to sum to 1."""
        weights = (self.pure * self.scales).T
        products = rows @ weights - self.origin @ weights  # (n, k), without making a sparse table dense
        unit = np.vdot(self.pure, self.pure) / len(self.pure) or 1.0
        # The normal equations have a row per cluster, so each solve is small however many features there are.
        gram = self.pure @ self.pure.T / unit + self.total_weight + RIDGE * np.eye(len(self.pure))
        # Noise in the profiles would pull every row towards an even blend, as it flattens any regression.
        gram -= np.eye(len(gram)) * np.minimum(self.errors / unit, np.linalg.eigvalsh(gram)[0] / 2)
        shares = nonnegative_solutions(gram, products / unit + self.total_weight) + 1e-300
        return shares / shares.sum(axis=1, keepdims=True)


def nonnegative_solutions(gram: Matrix, targets: Matrix) -> Matrix:
    """For each row b of `targets` (n, k), the s >= 0 that minimises s @ gram @ s / 2 - b @ s.

    Rows that guess the same positive shares are solved together, and each swaps the shares that break the conditions
    for a minimum (block principal pivoting; Kim and Park 2011). Those that this leaves open are solved one by one.
    """
    shares, is_open = np.zeros(targets.shape), np.ones(len(targets), dtype=bool)
    is_positive = targets @ np.linalg.inv(gram) > 0
    for _ in range(PIVOTS):
        rows = np.flatnonzero(is_open)
        guesses = np.packbits(is_positive[rows], axis=1)
        order = np.lexsort(guesses.T)
        for alike in np.split(rows[order], np.flatnonzero(np.diff(guesses[order], axis=0).any(axis=1)) + 1):
            if len(alike) < FEWEST_ALIKE:
                continue
            free, own, found = is_positive[alike[0]].copy(), targets[alike], np.zeros((len(alike), len(gram)))
            found[:, free] = np.linalg.solve(gram[np.ix_(free, free)], own[:, free].T).T
            is_wrong = np.where(free, found, found @ gram - own) < 0
            shares[alike], is_positive[alike], is_open[alike] = found, free ^ is_wrong, is_wrong.any(axis=1)

    root, rows = np.linalg.cholesky(gram), np.flatnonzero(is_open)
    for row, target in zip(rows, np.linalg.solve(root, targets[rows].T).T, strict=True):
        shares[row] = nnls(root.T, target, maxiter=100 * len(root))[0]
    return shares


def make_profiles(means: Matrix, scales: Vector, zero: Vector | None = None) -> Profiles:
    """Blends of `means` (k, d). Given the `zero` of the measurements, a row may be any multiple of a blend."""
    origin = means.mean(axis=0) if zero is None else zero
    return Profiles(origin, scales, (means - origin) * scales, FIXED_TOTAL if zero is None else FREE_TOTAL)


def pure_weights(memberships: Matrix, labelled_in: Indices) -> Matrix:
    """How much each row counts in each pure profile. `labelled_in` is the cluster of a row's label, or -1.

    A cluster with labelled rows has only those, since an unlabelled row may itself be a blend.
    """
    labelled = labelled_in[:, None] == np.arange(memberships.shape[1])
    return np.where(labelled.any(axis=0), labelled, memberships**2)


def fit_profiles(amounts: Table, weights: Matrix, any_total: bool, relevance: Vector | float = 1) -> Profiles:
    """The means under `weights` (n, k), with each feature in units of its noise about them.

    Only amounts add up in a blend, so give no logarithms. With `any_total`, a row's depth or brightness is no share.
    """
    middle = np.nan_to_num(weighted_means(amounts, weights.sum(axis=1, keepdims=True))[0])
    masses, sums, squares = weighted_sums(amounts, weights, middle)
    offsets = sums / np.where(masses > 0, masses, np.inf)
    within = np.maximum(squares - sums * offsets, 0).sum(axis=0)
    # One row's worth of the whole variance keeps a feature that is quiet by chance from deciding alone.
    noise = (within + squares.sum(axis=0) / np.maximum(masses.sum(axis=0), 1)) / (masses.sum(axis=0) + 1)
    scales = relevance / np.sqrt(np.where(noise > (1e-12 * middle) ** 2, noise, np.inf))
    profiles = make_profiles(middle + offsets, scales, np.zeros_like(middle) if any_total else None)
    scatter = scales**2 @ (within / np.maximum(masses.sum(axis=0) - len(masses), 1))
    return profiles._replace(errors=scatter / np.maximum(weights.sum(axis=0), 1))
