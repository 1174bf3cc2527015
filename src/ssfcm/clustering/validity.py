"""Indices that judge a fuzzy partition without known classes. Each takes time and memory linear in the rows."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist, pdist
from scipy.special import entr

from ssfcm.utils.arrays import Matrix
from ssfcm.utils.errors import InputError


def partition_entropy(memberships: ArrayLike, power: float = 1.0) -> float:
    """PEm (Ceccarelli and Maratea 2008): the rows' mean entropy, in nats, once memberships are raised to `power`.

    It runs from 0 for a crisp partition to log(c) for a uniform one. At `power=1` it is Bezdek's partition entropy.
    """
    if not 0 < power < np.inf:
        raise InputError(f"power must be a positive number, but is {power}.")
    shares = _check_memberships(memberships)
    raised = (shares / shares.max(axis=1, keepdims=True)) ** power  # the largest stays 1, so no row underflows
    return float(entr(raised / raised.sum(axis=1, keepdims=True)).sum(axis=1).mean())


def xie_beni(X: ArrayLike, memberships: ArrayLike, centres: ArrayLike, m: float = 2.0) -> float:
    """Mean fuzzy scatter over the least squared distance between centres (Xie and Beni 1991). Lower is better.

    It is NaN for one cluster, and infinite when two centres coincide.
    """
    shares = _check_memberships(memberships)
    rows, centres = _check_rows(X, len(shares)), np.asarray(centres, dtype=float)
    if centres.shape != (shares.shape[1], rows.shape[1]):
        raise InputError(
            f"centres must have a row per cluster and a column per feature, {(shares.shape[1], rows.shape[1])}, "
            f"but has shape {centres.shape}."
        )
    if len(centres) < 2:
        return np.nan
    separation = pdist(centres, "sqeuclidean").min()
    scatter = np.vdot(shares**m, cdist(rows, centres, "sqeuclidean")) / len(rows)
    return float(scatter / separation) if separation > 0 else np.inf


def fuzzy_silhouette(X: ArrayLike, memberships: ArrayLike) -> float:
    """The mean silhouette, each row weighted by the lead of its largest membership (Campello and Hruschka 2006).

    Dissimilarity is the squared Euclidean distance, whose mean over a cluster follows exactly from the cluster's
    mean and scatter. Higher is better. It is NaN when all rows fall in one cluster, or no membership leads.
    """
    shares = _check_memberships(memberships)
    rows = _check_rows(X, len(shares))
    _, own, sizes = np.unique(shares.argmax(axis=1), return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return np.nan
    every = np.arange(len(rows))
    to_means = cdist(rows, [rows[own == k].mean(axis=0) for k in range(len(sizes))], "sqeuclidean")
    to_members = to_means + np.bincount(own, to_means[every, own]) / sizes
    within = to_members[every, own] * sizes[own] / np.maximum(sizes[own] - 1, 1)  # a row is not its own neighbour
    to_members[every, own] = np.inf
    between = to_members.min(axis=1)
    larger = np.maximum(within, between)
    widths = np.divide(between - within, larger, out=np.zeros(len(rows)), where=(larger > 0) & (sizes[own] > 1))
    second, first = np.partition(shares, -2, axis=1)[:, -2:].T
    lead = first - second
    return float(lead @ widths / lead.sum()) if lead.any() else np.nan


def _check_memberships(memberships: ArrayLike) -> Matrix:
    shares = np.asarray(memberships, dtype=float)
    if shares.ndim != 2 or shares.size == 0:
        raise InputError(f"memberships must have a row per sample and a column per cluster, not shape {shares.shape}.")
    if not (np.isfinite(shares).all() and (shares >= 0).all() and shares.any(axis=1).all()):
        raise InputError("memberships must be finite and not negative, with a positive value in every row.")
    return shares


def _check_rows(X: ArrayLike, n_rows: int) -> Matrix:
    rows = np.asarray(X, dtype=float)
    if rows.ndim != 2 or len(rows) != n_rows:
        raise InputError(f"X must be a table with the {n_rows} rows of memberships, but has shape {rows.shape}.")
    if not np.isfinite(rows).all():
        raise InputError("X holds NaN or infinity. Fill or drop those cells first.")
    return rows
