"""scikit-learn's k-means, with the starts and the interface of the fuzzy clusterers."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn import cluster

from ssfcm.clustering import base
from ssfcm.clustering.blocks import power_of_two
from ssfcm.clustering.cmeans import memberships_to_centres
from ssfcm.clustering.starts import first_lowest, random_generator, start_sample, starting_centres, starts_differ
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.side_information import aligned_with, cluster_names, encode_labels


class KMeans(base.FuzzyClusterer):
    """Minimise the sum of squared distances from each row to its nearest centre. Memberships are 0 or 1.

    The parameters are those of `FuzzyCMeans`, without m. A membership moves by 1 or not at all, so any `tol`
    below 1 stops when no row changes cluster.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        init: str | ArrayLike = "k-means++",
        n_init: int = 10,
        max_iter: int = 1000,
        tol: float = 1e-5,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Cluster the rows of X.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,), optional
            Classes, with -1, None or NaN for an unlabelled row. Only `SeededKMeans` reads them.

        Returns
        -------
        self
        """
        base.check_count("n_init", self.n_init)
        base.check_count("max_iter", self.max_iter)
        base.check_number("tol", self.tol)
        rows = self._check_rows(X, reset=True)
        labels = y if self.uses_labels else None
        labels = aligned_with(X, labels)
        labelled_classes, codes = encode_labels(labels, len(rows))
        c = base.check_n_clusters(self.n_clusters, rows, len(labelled_classes), self.init)
        classes, rng = cluster_names(labelled_classes, c), random_generator(self.random_state)
        n_starts = self.n_init if starts_differ(self.init, c, len(labelled_classes)) else 1
        seeds = codes if self.uses_labels else None
        starts = [starting_centres(self.init, rows, c, rng, seeds) for _ in range(n_starts)]
        if n_starts > 1:
            sample = start_sample(rows, c, rng)
            starts = [starts[first_lowest(_lloyd(sample, start, self.max_iter)[2] for start in starts)]]
        self.cluster_centers_, groups, spread, self.n_iter_ = _lloyd(rows, starts[0], self.max_iter)
        unit = _unit(rows)
        self.objective_ = spread * unit * unit
        self._set_partition(classes, self._memberships(rows))
        base.warn_if_cut_short(self, float(self.n_iter_ == self.max_iter and (classes[groups] != self.labels_).any()))
        return self

    def _memberships(self, X: Matrix) -> Matrix:
        memberships = memberships_to_centres(X, self.cluster_centers_, 2)
        nearest = memberships.argmax(axis=1)
        memberships[:] = 0
        memberships[np.arange(len(X)), nearest] = 1
        return memberships


class SeededKMeans(KMeans):
    """k-means from the means of the labelled classes (Basu, Banerjee and Mooney 2002), which name the clusters."""

    uses_labels = True

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        init: str | ArrayLike = "seeded",
        n_init: int = 10,
        max_iter: int = 1000,
        tol: float = 1e-5,
        random_state: Any = None,
    ) -> None:
        super().__init__(n_clusters, init=init, n_init=n_init, max_iter=max_iter, tol=tol, random_state=random_state)


def _unit(X: Matrix) -> float:
    return power_of_two(max(float(X.max()), -float(X.min())))


def _lloyd(X: Matrix, start: Matrix, max_iter: int) -> tuple[Matrix, Indices, float, int]:
    """The centres, the groups whose means they are, the sum of squares in `_unit(X)`, and the number of updates."""
    origin, unit = start[0], _unit(X)
    points = np.subtract(X, origin, order="C", dtype=np.float64)
    points /= unit
    centres = (start - origin) / unit
    if max_iter > 1:
        fitted = cluster.KMeans(len(start), init=centres, n_init=1, max_iter=max_iter - 1, tol=0, copy_x=False)
        groups, n_iter = fitted.fit(points).labels_, fitted.n_iter_ + 1
    else:
        groups, n_iter = memberships_to_centres(points, centres, 2).argmax(axis=1), 1
    # The last update is made here, because scikit-learn's sums round differently on different numbers of threads.
    members = csr_array((np.ones(len(X)), (groups, np.arange(len(X)))), shape=(len(start), len(X)))
    sizes = np.bincount(groups, minlength=len(start))[:, None]
    centres = np.divide(members @ points, sizes, out=centres, where=sizes > 0)
    spread = 0.0
    for first in range(0, len(X), 4096):
        residuals = points[first : first + 4096] - centres[groups[first : first + 4096]]
        spread += float(np.einsum("ij,ij->", residuals, residuals))
    return centres * unit + origin, groups, spread, n_iter
