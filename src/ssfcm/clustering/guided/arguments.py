"""Checks of what a guided fit is given."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ssfcm.clustering import base
from ssfcm.clustering.guided.sample import Sample
from ssfcm.utils.arrays import Matrix
from ssfcm.utils.errors import InputError
from ssfcm.utils.moments import Table
from ssfcm.utils.side_information import SideInformation, aligned_with, encode_groups, names_per_row, with_prior


def whole_sample(table: Table, X: Any, side: SideInformation, batch: Any, groups: Any, prior: Any) -> Sample:
    """The checked `table` with all that is known of it. `X` is the table as it was given, with any index."""
    n_rows = table.shape[0]
    groups, side = aligned_with(X, groups, "groups"), with_prior(side, aligned_with(X, prior, "prior"))
    return Sample(table, np.arange(n_rows), side, encode_groups(groups, n_rows), check_batch(X, batch, n_rows))


def check_batch(X: ArrayLike, batch: ArrayLike | None, n_rows: int) -> NDArray[np.str_] | None:
    if batch is None:
        return None
    batch = aligned_with(X, batch, "batch")
    names = names_per_row(batch, n_rows, "batch")
    if (names == "").any():
        raise InputError(f"batch has no value for {(names == '').sum()} rows. Name their batch, or drop those rows.")
    return names


def fewest_clusters(n_clusters: Any, n_classes: int) -> int:
    """`n_clusters` if it is a number, and otherwise the number that the fit starts from."""
    if isinstance(n_clusters, str):
        base.check_choice("n_clusters", n_clusters, ["auto"])
    elif n_clusters is not None:
        base.check_count("n_clusters", n_clusters)
        return n_clusters
    return n_classes or 1


def count_new_clusters(n_clusters: Any, X: Matrix, n_classes: int) -> int | None:
    """The number of clusters beside the classes, or None if the fit is to choose it."""
    if n_clusters == "auto" or (n_clusters is None and n_classes == 0):
        return None
    n_clusters = base.check_n_clusters(n_clusters, X, n_classes)
    if n_clusters < n_classes:
        message = f"n_clusters={n_clusters} is fewer than the {n_classes} labelled classes. Each gets a cluster."
        warnings.warn(message, stacklevel=3)
    return max(n_clusters - n_classes, 0)
