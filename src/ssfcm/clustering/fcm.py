"""Fuzzy c-means (Bezdek 1981)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ssfcm.clustering import base
from ssfcm.clustering.blocks import Blocks
from ssfcm.clustering.cmeans import best_run, estimate_fuzzifier, memberships_to_centres
from ssfcm.clustering.starts import random_generator, starting_centres, starts_differ
from ssfcm.utils.arrays import Matrix


class FuzzyCMeans(base.FuzzyClusterer):
    """Minimise sum_ij u_ij**m |x_i - v_j|**2 over centres v and memberships u whose rows sum to 1 (Bezdek 1981).

    Parameters
    ----------
    n_clusters : by default the number of centres in `init`, or else 2.
    m : the fuzzifier, above 1. "auto" is the estimate of Schwämmle and Jensen 2010, capped at 2.
    init : "k-means++", "random" (distinct rows) or an array of centres.
    n_init : starts, of which the lowest objective is kept. Past 20,000 rows they compete on a sample.
    max_iter, tol : stop when no membership moves by `tol`. With `tol=0` every iteration runs.
    random_state : seeds the starts.

    Attributes
    ----------
    cluster_centers_, memberships_, labels_, classes_, objective_, n_iter_, and m_, the fuzzifier used.

    >>> FuzzyCMeans(2, init=[[0], [9]]).fit([[0], [1], [8], [9]]).predict([[2], [7]])
    array([0, 1])
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        m: float | str = "auto",
        init: str | ArrayLike = "k-means++",
        n_init: int = 10,
        max_iter: int = 1000,
        tol: float = 1e-5,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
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
            Ignored.

        Returns
        -------
        self
        """
        base.check_count("n_init", self.n_init)
        base.check_count("max_iter", self.max_iter)
        base.check_number("tol", self.tol)
        given_m = None if isinstance(self.m, str) and self.m == "auto" else base.check_fuzzifier(self.m)
        rows = self._check_rows(X, reset=True)
        c = base.check_n_clusters(self.n_clusters, rows, init=self.init)
        rng, data = random_generator(self.random_state), Blocks(rows)
        m = given_m or estimate_fuzzifier(len(rows), int(np.count_nonzero(data.reach)))
        n_starts = self.n_init if starts_differ(self.init, c) else 1
        starts = [starting_centres(self.init, rows, c, rng) for _ in range(n_starts)]
        run, memberships = best_run(data, starts, m, self.max_iter, self.tol, rng)

        self.m_, self.n_iter_ = m, run.n_iter
        self.cluster_centers_ = data.outward(run.centres)
        self.objective_ = run.objective * data.unit * data.unit
        self._set_partition(np.arange(c), memberships)
        base.warn_if_cut_short(self, run.change)
        base.warn_if_degenerate(memberships, self.classes_, m)
        return self

    def _memberships(self, X: Matrix) -> Matrix:
        return memberships_to_centres(X, self.cluster_centers_, self.m_)
