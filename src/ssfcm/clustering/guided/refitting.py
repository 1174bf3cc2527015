"""GuidedFCM in two halves, for the many refits that assess a fit and that need only memberships.

The first half needs no labels, so refits can share it. The second leaves out the outliers, the calls and the blends.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator

from ssfcm.clustering.blocks import RowBlocks, serial_blas
from ssfcm.clustering.guided.arguments import count_new_clusters, fewest_clusters, whole_sample
from ssfcm.clustering.guided.fitting import prepare
from ssfcm.clustering.guided.networks import MOST_ANCHORS
from ssfcm.clustering.guided.novelty import GRAPH_ROWS
from ssfcm.clustering.guided.odds import fit_odds
from ssfcm.clustering.guided.sample import Sample, choose_columns, draw_rows, wild_rows
from ssfcm.clustering.guided.search import unguided_clusters
from ssfcm.clustering.guided.space import PreparedRows, rounding_noise
from ssfcm.clustering.starts import random_generator
from ssfcm.preprocessing.scaling import ArcsinhScaling
from ssfcm.preprocessing.step import Chain, Step, unfitted
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import softmax, working_type
from ssfcm.utils.moments import Table, dense, row_block
from ssfcm.utils.side_information import check_side_information, cluster_names

_MARGIN = 1.25  # the kernel may move a new row a little more than it moved any fitted one


@dataclass(eq=False)
class GuidedScale(Step):
    """GuidedFCM's choice of columns, their scale and the filling of gaps."""

    seed: int = 0
    counts_groups: bool = False  # worth its time only if several refits will search for new clusters
    columns: Indices = unfitted()
    scaling: ArcsinhScaling = field(default_factory=ArcsinhScaling)
    steps: Chain = field(default_factory=Chain)
    noise: Vector = unfitted()
    n_groups: int | None = None

    def fit(self, X: Table, **about: Any) -> Self:
        """`about` holds the `side` information, which only says which rows are to be in the sample."""
        every, side, rng = np.arange(X.shape[0]), about["side"], random_generator(self.seed)
        sample, columns = choose_columns(draw_rows(Sample(X, every, side, every, None), len(side.classes) or 1, rng))
        with serial_blas():
            sample, self.steps, self.scaling, Z = prepare(sample)
            self.columns, self.noise = columns.used, rounding_noise(sample.X)
            if self.counts_groups:
                some = rng.permutation(len(Z))[:GRAPH_ROWS]
                self.n_groups = unguided_clusters(self.rows(Z[some], 2), rng).shape[1]
        return self

    def rows(self, Z: Matrix, least_axes: int) -> PreparedRows:
        return PreparedRows(Z, self.noise, self.scaling.deviations, least_axes, self.n_groups)

    def transform(self, X: Table, **about: Any) -> Table:
        dtype = working_type(X.shape[0] * len(self.columns))
        if issparse(X) and not np.isnan(X.data).any():
            return self.scaling.less_zero(X[:, self.columns], dtype)  # no distance depends on the origin
        Z = np.empty((X.shape[0], len(self.columns)), dtype)
        for rows in RowBlocks(*Z.shape).slices:
            Z[rows] = self.steps.transform(dense(row_block(X, rows)[:, self.columns]))
        return Z


class ScaledFCM(BaseEstimator):
    """GuidedFCM's memberships, for rows that have been through `scale`.

    `weights` are those of the terms, if they are not to be calibrated. With `standardised`, the features' own spreads
    count for nothing, as if the table had been standardised. The other parameters are GuidedFCM's.
    """

    uses_labels: ClassVar[bool] = True
    gives_probabilities: ClassVar[bool] = True

    def __init__(
        self,
        scale: GuidedScale,
        n_clusters: Any,
        max_iter: int,
        tol: float,
        random_state: Any,
        weights: Any = None,
        standardised: bool = False,
    ) -> None:
        self.scale = scale
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.weights = weights
        self.standardised = standardised

    def fit(
        self,
        X: Table,
        y: Any = None,
        must_link: Any = None,
        cannot_link: Any = None,
        groups: Any = None,
        prior: Any = None,
    ) -> Self:
        side, rng = check_side_information(X.shape[0], y, must_link, cannot_link), random_generator(self.random_state)
        whole = whole_sample(X, X, side, None, groups, prior)
        n_classes = len(whole.side.classes)
        sample = draw_rows(whole, fewest_clusters(self.n_clusters, n_classes), rng)
        sample = sample.take(rng.permutation(len(sample.rows)))  # so that any stretch is a fair sample
        sample = sample._replace(X=_filled(sample.X))
        if (is_wild := wild_rows(sample.X - sample.X.mean(axis=0)) & ~sample.side.labelled).any():
            sample = sample.take(np.flatnonzero(~is_wild))

        n_new = count_new_clusters(self.n_clusters, sample.X, n_classes)
        rows = self.scale.rows(sample.X, max(n_classes + (n_new or 0), 2))
        rows.spreads = np.ones_like(rows.spreads) if self.standardised else rows.spreads
        with serial_blas():
            odds = fit_odds(rows, sample, n_new, self.max_iter, self.tol, rng, self.weights)
        self.terms_ = [term._replace(network=term.network.for_rows_of(X.dtype)) for term in odds.terms]
        # The most by which the other terms favour one cluster over another, in any fitted row, with a margin.
        self.swing_ = _MARGIN * sum(np.ptp(term(sample.X), axis=1).max() for term in self.terms_[1:])
        self.owners_, self.classes_ = odds.owners, cluster_names(whole.side.classes, odds.n_clusters)
        return self

    def predict_proba(self, X: Table) -> Matrix:
        memberships = np.zeros((X.shape[0], len(self.classes_)))
        for rows in _blocks(X):
            Z = _filled(row_block(X, rows))
            memberships[rows, self.owners_] = softmax(np.sum([term(Z) for term in self.terms_], axis=0))
        return memberships

    def predict(self, X: Table) -> Any:
        """The kernel is most of the cost, so it is spared the rows whose leading cluster it cannot overturn."""
        (density, *others), best = self.terms_, np.empty(X.shape[0], dtype=np.intp)
        for rows in _blocks(X):
            Z = _filled(row_block(X, rows))
            scores = np.asfortranarray(density(Z))
            is_close = (scores > scores.max(axis=1, keepdims=True) - self.swing_).sum(axis=1) > 1
            if is_close.any():
                scores[is_close] += sum(term(Z[is_close]) for term in others)
            best[rows] = scores.argmax(axis=1)
        return self.classes_[self.owners_[best]]


def _blocks(X: Table) -> list[slice]:
    return RowBlocks(X.shape[0], (X.shape[1] + MOST_ANCHORS) // 4).slices


def _filled(X: Table) -> Matrix:
    return X.toarray() if issparse(X) else X
