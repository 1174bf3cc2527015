"""SSFC with the protection that ShrunkMetric gives to a single metric."""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike

from ssfcm.clustering.base import check_count
from ssfcm.clustering.blocks import Blocks
from ssfcm.clustering.cmeans import best_run
from ssfcm.clustering.ssfc import ClusterMetricFCM, ClusterMetrics
from ssfcm.clustering.starts import seeded_centres
from ssfcm.clustering.whitening import column_moments
from ssfcm.methods.shrinkage import evidence
from ssfcm.methods.shrinkage.blending import (
    FOLD_TOL,
    LEARNED_SHARES,
    NOTHING_HELD_OUT,
    RAW,
    STANDARDISED,
    Shares,
    average_shares,
    describe,
)
from ssfcm.methods.shrinkage.evidence import Fold, split
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.side_information import (
    UNLABELLED,
    SideInformation,
    aligned_with,
    check_side_information,
    encode_groups,
)

LEARNED = "each cluster's own"


class ShrunkClusterMetricFCM(ClusterMetricFCM):
    """`ClusterMetricFCM`, with each metric blended with the plain ones as far as held-out evidence allows.

    The paper's metrics keep only a few features each, at scales that depend on the number of pairs. Here all have one
    scale, and their share is chosen as in `ShrunkMetric`. Each centre starts at the mean of its class.

    Parameters
    ----------
    n_clusters, m, ridge, n_init, max_iter, tol, random_state : as in `ClusterMetricFCM`.
    n_folds : the number of folds of the labels and pairs.

    Attributes
    ----------
    shares_ : the share of each metric by name. They sum to 1.
    choice_ : the same in a sentence.
    Those of `ClusterMetricFCM`.
    """

    solver, label_pairs, shrinkage, common_scale, init = "exact", True, 0.0, True, "seeded"

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        m: float = 1.5,
        ridge: float = 1e-4,
        n_folds: int = 4,
        n_init: int = 10,
        max_iter: int = 1000,
        tol: float = 1e-5,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.ridge = ridge
        self.n_folds = n_folds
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
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from labels, from pairs, or from both.

        Parameters
        ----------
        X : (n, d) rows.
        y : (n,) classes, with -1, None or NaN for an unlabelled row.
        must_link, cannot_link : (p, 2) row numbers.
        groups : (n,) such as each row's patient. The rows of a group are held out together.

        Returns
        -------
        The fitted clusterer.
        """
        self._check_parameters()
        check_count("n_folds", self.n_folds, least=2)
        y = aligned_with(X, y)
        groups = aligned_with(X, groups, "groups")
        rows = self._check_rows(X, reset=True)
        side = check_side_information(len(rows), y, must_link, cannot_link)
        return self._fit(rows, side, partial(self._blend_metrics, groups=encode_groups(groups, len(rows))))

    def _blend_metrics(
        self, rows: Matrix, data: Blocks, side: SideInformation, c: int, rng: RandomState, groups: Indices
    ) -> ClusterMetrics:
        learned = self._learn_metrics(rows, data, side, c, rng)
        plain = _plain_weights(column_moments(data)[1], c)
        folds = split(side, groups, self.n_folds, np.random.default_rng(rng.randint(2**31)))
        if folds:
            with warnings.catch_warnings(action="ignore"):  # such warnings are about a fold, not about the user's data
                by_fold = [self._learn_metrics(rows, data, fold.told, c, rng) for fold in folds]
            starts = [seeded_centres(rows, metrics.seeds, c, rng) for metrics in by_fold]

            def scores(shares: Shares) -> Vector:
                blends = (_blend(shares, plain, metrics.weights) for metrics in by_fold)
                margins = map(partial(self._margins, data, rng), blends, starts, folds)
                return evidence.group_scores(margins, folds)

            candidates = [{name: 1.0} for name in plain]
            of_plain = [scores(candidate) for candidate in candidates]
            base = RAW if of_plain[0].mean() > of_plain[1].mean() else STANDARDISED
            blends = [{base: 1 - share, LEARNED: share} for share in LEARNED_SHARES]
            self.shares_ = average_shares(candidates + blends, [*of_plain, *map(scores, blends)], len(side.classes))
            self.choice_ = describe(self.shares_, folds)
        else:
            self.shares_, self.choice_ = {RAW: 0.0, STANDARDISED: 1.0}, NOTHING_HELD_OUT
        return learned._replace(weights=_blend(self.shares_, plain, learned.weights))

    def _margins(self, data: Blocks, rng: RandomState, weights: Matrix, start: Matrix, fold: Fold) -> Vector:
        _, memberships = best_run(data, [start], self.m, self.max_iter, max(self.tol, FOLD_TOL), rng, weights)
        clusters = np.arange(len(start))
        classes = np.where(clusters < len(fold.told.classes), clusters, UNLABELLED)
        return evidence.margins(lambda rows: memberships[rows], classes, fold)


def _plain_weights(variances: Vector, c: int) -> dict[str, Matrix]:
    """(c, d) for each plain metric. Like the learned ones, they give the rows a total variance of 1."""
    varies = variances > 0
    raw, standardised = np.ones((2, c, len(variances)))
    if varies.any():
        raw /= variances.sum()
        standardised = np.divide(standardised, variances * varies.sum(), out=np.zeros_like(raw), where=varies)
    return {RAW: raw, STANDARDISED: standardised}


def _blend(shares: Shares, plain: dict[str, Matrix], learned: Matrix) -> Matrix:
    weights = plain | {LEARNED: learned}
    return np.sum([share * weights[name] for name, share in shares.items()], axis=0)
