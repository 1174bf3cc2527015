"""How well clusters survive a refit."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from ssfcm.utils.arrays import Indices, Vector

CORE_STABILITY = 0.8


class Stability(NamedTuple):
    """The first two are NaN if no refit was made."""

    of_rows: Vector  # the share of refits that put the row into its own cluster
    of_clusters: Vector  # the mean Jaccard index between the cluster and its counterpart (Hennig 2007)
    refits: Sequence[Indices] = ()  # every row's cluster in some of them, where those were kept


def stability(clusters: Indices, n_clusters: int, refits: Iterable[Indices]) -> Stability:
    """Each of `refits` gives the same rows a cluster. Its clusters are matched one to one with the first fit's."""
    stays, overlaps, n_refits = np.zeros(len(clusters)), np.zeros(n_clusters), 0
    for found in refits:
        n_found = max(n_clusters, found.max() + 1)
        shared = np.bincount(clusters * n_found + found, minlength=n_clusters * n_found).reshape(n_clusters, n_found)
        jaccard = shared / np.maximum(shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared, 1)
        own, counterparts = linear_sum_assignment(jaccard, maximize=True)
        stays += found == counterparts[clusters]
        overlaps += jaccard[own, counterparts]
        n_refits += 1
    return Stability(stays / (n_refits or np.nan), overlaps / (n_refits or np.nan))
