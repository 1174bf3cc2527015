"""Fuzzy c-means with a learned metric for each cluster (Ceccarelli and Maratea 2008)."""

import copy
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from ssfcm.clustering import base
from ssfcm.clustering.blocks import Blocks, power_of_two, serial_blas
from ssfcm.clustering.cluster_metrics import anneal, cluster_problem, solve_each, temper
from ssfcm.clustering.cmeans import best_run, memberships_to_centres
from ssfcm.clustering.pair_classes import classes_of_paired_rows
from ssfcm.clustering.starts import random_generator, starting_centres, starts_differ
from ssfcm.clustering.whitening import column_moments
from ssfcm.learners.xing import solve_diagonal
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.side_information import SideInformation, aligned_with, check_side_information, cluster_names

_SAFE_UNITS = (2.0**-400, 2.0**400)  # beyond them a weight, in 1 / unit², would not fit in a float


class ClusterMetrics(NamedTuple):
    weights: Matrix  # (c, d), in the units of the blocks
    objectives: Vector  # (c,)
    seeds: Indices  # (n,) the cluster whose start each row counts towards, or -1


LearnMetrics = Callable[[Matrix, Blocks, SideInformation, int, RandomState], ClusterMetrics]


class ClusterMetricFCM(base.FuzzyClusterer):
    """Learn a diagonal metric A_j for each cluster, then minimise sum_ij u_ij**m (x_i - v_j)' A_j (x_i - v_j).

    A_j minimises sum_S d² - log sum_D d over the must-links S and cannot-links D with an end in class j
    (Ceccarelli and Maratea 2008). Paired rows without a label are first given a class, a must-link group at a time.

    Parameters
    ----------
    n_clusters : by default the number of labelled classes, or 2 without labels.
    m : the fuzzifier, above 1.
    solver : "exact" finds the optimum, which is sparse. "annealing" is the paper's random search.
    label_pairs : whether labels imply all their pairs, or only say which class each given pair belongs to.
    ridge : adds this share of each feature's variance to every must-link pair, so that an optimum exists.
    shrinkage : from 0 to 1, how far each metric moves towards the Euclidean one.
    common_scale : gives every metric the same mean squared distance, so that none swallows the other clusters.
    init : "seeded" (the means of the classes), "random", "k-means++" or an array of centres.
    n_init, max_iter, tol, random_state : as in `FuzzyCMeans`.

    Attributes
    ----------
    feature_weights_ : the diagonal of each A_j, (c, d). A cluster without pairs of its own has the others' mean.
    metric_objectives_ : what each solver reached, before shrinkage and scaling; NaN for a cluster without pairs.
    cluster_centers_, memberships_, labels_, classes_, objective_, n_iter_.

    >>> X = [[0, 0], [0.1, 9], [1, 0], [1.1, 9], [0.2, 4]]
    >>> ClusterMetricFCM().fit(X, [0, 0, 1, 1, -1]).labels_
    array([0, 0, 1, 1, 0])
    """

    uses_labels = True

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        m: float = 1.5,
        solver: str = "exact",
        label_pairs: bool = True,
        ridge: float = 1e-4,
        shrinkage: float = 0.0,
        common_scale: bool = False,
        init: str | ArrayLike = "seeded",
        n_init: int = 10,
        max_iter: int = 1000,
        tol: float = 1e-5,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.solver = solver
        self.label_pairs = label_pairs
        self.ridge = ridge
        self.shrinkage = shrinkage
        self.common_scale = common_scale
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
    ) -> Self:
        """Learn from labels, from pairs, or from both.

        Parameters
        ----------
        X : (n, d) rows.
        y : (n,) classes, with -1, None or NaN for an unlabelled row.
        must_link, cannot_link : (p, 2) row numbers.

        Returns
        -------
        The fitted clusterer.
        """
        self._check_parameters()
        y = aligned_with(X, y)
        rows = self._check_rows(X, reset=True)
        return self._fit(rows, check_side_information(len(rows), y, must_link, cannot_link), self._learn_metrics)

    def _fit(self, rows: Matrix, side: SideInformation, learn_metrics: LearnMetrics) -> Self:
        c = base.check_n_clusters(self.n_clusters, rows, len(side.classes), self.init)
        classes, rng, data = cluster_names(side.classes, c), random_generator(self.random_state), Blocks(rows)
        with serial_blas():
            # The metrics draw from a copy, so that a random start is the one that FuzzyCMeans and KMeans get.
            weights, self.metric_objectives_, codes = learn_metrics(rows, data, side, c, copy.deepcopy(rng))
        n_starts = self.n_init if starts_differ(self.init, c, int(codes.max()) + 1) else 1
        starts = [starting_centres(self.init, rows, c, rng, codes) for _ in range(n_starts)]
        size = power_of_two(weights.max())
        run, memberships = best_run(data, starts, self.m, self.max_iter, self.tol, rng, weights / size)

        self.feature_weights_ = weights / np.clip(data.unit, *_SAFE_UNITS) ** 2
        self.cluster_centers_ = data.outward(run.centres)
        self.objective_, self.n_iter_ = run.objective * size, run.n_iter
        self._set_partition(classes, memberships)
        base.warn_if_cut_short(self, run.change)
        base.warn_if_degenerate(memberships, classes, self.m)
        return self

    def _check_parameters(self) -> None:
        base.check_fuzzifier(self.m)
        base.check_choice("solver", self.solver, ("exact", "annealing"))
        base.check_choice("label_pairs", self.label_pairs, (True, False))
        base.check_choice("common_scale", self.common_scale, (True, False))
        base.check_number("ridge", self.ridge)
        base.check_number("shrinkage", self.shrinkage, 0, 1)
        base.check_count("n_init", self.n_init)
        base.check_count("max_iter", self.max_iter)
        base.check_number("tol", self.tol)

    def _learn_metrics(
        self, rows: Matrix, data: Blocks, side: SideInformation, c: int, rng: RandomState
    ) -> ClusterMetrics:
        named = side.informed
        known = side.take(named)
        points, variances = data.inward(rows[named]), column_moments(data)[1]
        codes = known.codes
        if not known.labelled.all():
            codes = classes_of_paired_rows(points / np.sqrt(np.where(variances > 0, variances, 1)), known, c, rng)
        problems = (cluster_problem(points, known, codes == j, self.label_pairs, rng) for j in range(c))
        solve = _solve_exactly if self.solver == "exact" else partial(anneal, rng=rng)
        weights, objectives = solve_each(problems, solve, variances, self.ridge)
        if np.isnan(objectives).all() and named.any() and c > 1:
            warnings.warn(
                "No class has both a must-link and a cannot-link pair, so every cluster keeps the Euclidean metric. "
                "Give must_link pairs, or label two rows of a class and leave label_pairs=True.",
                stacklevel=4,
            )
        seeds = side.codes.copy()
        seeds[named] = np.where(codes >= len(side.classes), codes, known.codes)
        return ClusterMetrics(temper(weights, variances, self.shrinkage, self.common_scale), objectives, seeds)

    def _memberships(self, X: Matrix) -> Matrix:
        return memberships_to_centres(X, self.cluster_centers_, self.m, self.feature_weights_)


def _solve_exactly(scatter: Vector, cannot_sq: Matrix) -> tuple[Vector, float]:
    solution = solve_diagonal(scatter, cannot_sq)
    if not solution.converged:
        warnings.warn(
            f"A cluster's metric had not converged after {solution.n_iter} iterations. Raise ridge.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return solution.weights, solution.objective
