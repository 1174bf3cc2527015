"""Global Distance Metric Learning."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from ssfcm.learners.base import KnownRows, LinearMetric, known_rows
from ssfcm.learners.coordinates import RANK_CUTOFF, Standardised, principal_axes
from ssfcm.learners.descent import Loss, Minimum
from ssfcm.learners.pairs import (
    between_class_blocks,
    cannot_link_pulls,
    factor_gradient,
    incidence_blocks,
    must_link_pulls,
    weigh_pairs,
    with_ones,
)
from ssfcm.learners.xing import NO_SEPARATION, check_bounded, solve_whitened
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import SideInformation, aligned_with, check_side_information

MAX_DENSE_FEATURES = 1000
COINCIDENT = 1e-14  # a squared distance under this share of the points' mean square is rounding error


class GDML(LinearMetric):
    """Global Distance Metric Learning (Xing, Ng, Jordan and Russell 2002).

    Minimises, over the must-link pairs S and the cannot-link pairs D,

        sum_S d² + ridge |S| sum_k A_kk var_k - log sum_D d,

    where A is the metric and var_k the variance of feature k among the labelled and paired rows. Labels add every
    pair of labelled rows to S or D. The first two terms sum to 1/2 at the optimum, which is sparse or of low rank.

    Parameters
    ----------
    diagonal : learn a weight per feature, or else a full matrix.
    ridge : keeps the weights finite in directions where no must-link pair differs. It has no units.
    n_components : the most output columns. A diagonal metric keeps that many features, the strongest first.
    max_iter, tol : stop once an iteration lowers the objective by less than `tol`, or warn after `max_iter`.
    max_rows, random_state : with more labelled rows than `max_rows`, warn and learn from a sample with this seed.

    Examples
    --------
    >>> X = [[0, 0], [0, 9], [1, 0], [1, 9]]
    >>> metric = GDML().fit(X, must_link=[[0, 1], [2, 3]], cannot_link=[[0, 2], [1, 3]])
    >>> (metric.components_.diagonal() > 0).tolist()
    [True, False]
    """

    uses_labels = True

    def __init__(
        self,
        diagonal: bool = True,
        ridge: float = 1e-4,
        n_components: int | None = None,
        *,
        max_iter: int = 1000,
        tol: float = 1e-7,
        max_rows: int | None = 5000,
        random_state: Any = 0,
    ) -> None:
        self.diagonal = diagonal
        self.ridge = ridge
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.max_rows = max_rows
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
        The fitted learner, with the map (k, d) in `components_`.
        """
        self._check_parameters()
        y = aligned_with(X, y)
        X = self._check_table(X, reset=True)
        side = check_side_information(len(X), y, must_link, cannot_link)
        check_side_separates(side)
        known = known_rows(X, side, self.max_rows, self.random_state)
        best = self._fit_diagonal(known) if self.diagonal else self._fit_full(known)
        self._record(best, best.value)
        return self

    def _fit_diagonal(self, known: KnownRows) -> Minimum:
        standardised = known.standardised
        scatter = self._with_ridge(_must_link_squares(standardised.rows, known), known)
        spread = cannot_link_squares(standardised.rows, known)

        def solve(features: Indices) -> Minimum:
            rows = standardised.rows.take(features, axis=1) / np.sqrt(scatter[features])
            start = np.sqrt(spread[features] / scatter[features])
            return solve_whitened(separation(rows, known), start, max_iter=self.max_iter, tol=self.tol)

        _check_columns_bounded(scatter, spread, standardised)
        features = np.flatnonzero(spread)
        best = solve(features)
        height = min(self.n_components or standardised.n_features, standardised.n_features)
        if np.count_nonzero(best.point) > height:
            features = features[_strongest_first(best.point)[:height]]
            again = solve(features)
            best = again._replace(converged=again.converged and best.converged)

        # By default each feature keeps its own output column. With n_components they are ranked.
        columns = standardised.columns[features]
        outputs = columns if self.n_components is None else np.argsort(_strongest_first(best.point))
        scales = np.abs(best.point) / np.sqrt(scatter[features]) / standardised.deviations[features]
        used = scales > 0
        entries = scales[used], (outputs[used], columns[used])
        components = csr_array(entries, shape=(height, standardised.n_features))
        self.components_ = components if standardised.n_features > MAX_DENSE_FEATURES else components.toarray()
        return best

    def _fit_full(self, known: KnownRows) -> Minimum:
        if not cannot_link_squares(known.standardised.rows, known).any():
            raise InputError(NO_SEPARATION)
        axes, _ = principal_axes(known.standardised.rows)
        scores = known.standardised.rows @ axes
        must_link_scatter = scores.T @ must_link_pulls(scores, known.bounds, known.must_link)
        scatter, vectors = np.linalg.eigh(must_link_scatter)
        scatter = self._with_ridge(scatter, known)
        bounded = scatter > 0
        if cannot_link_squares(scores @ vectors[:, ~bounded], known).any():
            raise InputError("In some direction no must-link pair differs, so the metric has no bound. Raise ridge.")
        whitening = vectors[:, bounded] / np.sqrt(scatter[bounded])
        rows = scores @ whitening
        # The axes that would be best if the cannot-link distances were squared, weighted by how good they would be.
        spreads, directions = np.linalg.eigh(rows.T @ cannot_link_pulls(rows, known.bounds, known.cannot_link))
        start = (directions * np.sqrt(np.maximum(spreads, 0))).T[::-1][: self.n_components]
        best = solve_whitened(separation(rows, known), start, max_iter=self.max_iter, tol=self.tol)
        self._set_components(best.point @ whitening.T @ axes.T, known.standardised)
        return best

    def _with_ridge(self, scatter: Vector, known: KnownRows) -> Vector:
        n_pairs = max(known.n_must, 1)
        return np.where(scatter > RANK_CUTOFF * n_pairs, scatter, 0) + self.ridge * n_pairs


def check_side_separates(side: SideInformation) -> None:
    if len(side.classes) < 2 and len(side.cannot_link) == 0:
        raise InputError(
            f"GDML needs cannot_link pairs or labels of 2 classes, but y names {len(side.classes)} class(es)."
        )


def separation(X: Matrix, known: KnownRows) -> Loss:
    """The sum of the cannot-link distances as a function of a factor: a matrix, or the vector of a diagonal one."""
    total_and_pulls = separation_pulls(X, known)

    def total_and_gradient(factor: Matrix) -> tuple[float, Matrix]:
        if factor.ndim == 1:
            total, pulls = total_and_pulls(X * factor)
            return total, 2 * factor * np.einsum("ij,ij->j", X, pulls)
        total, pulls = total_and_pulls(X @ factor.T)
        return total, factor_gradient(factor, X, pulls)

    return total_and_gradient


def separation_pulls(X: Matrix, known: KnownRows) -> Callable[[Matrix], tuple[float, Matrix]]:
    """From the mapped rows to the sum of the cannot-link distances, and the pulls (n, d) of its slopes in each d²."""
    extended = with_ones(X)
    implied = between_class_blocks(known.bounds)
    listed = incidence_blocks(known.cannot_link, X.shape)

    def total_and_pulls(points: Matrix) -> tuple[float, Matrix]:
        mean_square = float(np.vdot(points, points)) / len(points)
        floor = max(COINCIDENT * mean_square, np.finfo(float).tiny)

        def sum_distances(squares: Matrix, *_: slice) -> float:
            """Also overwrites each d² with the slope of d in it, 1 / 2d."""
            np.maximum(squares, floor, out=squares)
            distances = np.sqrt(squares, out=squares)
            total = float(distances.sum())
            np.divide(0.5, distances, out=distances)
            return total

        total, pulls = weigh_pairs(points, extended, implied, sum_distances)
        for pairs in listed:
            differences = pairs @ points
            slopes = np.einsum("ij,ij->i", differences, differences)
            total += sum_distances(slopes)
            pulls += pairs.T @ (slopes[:, None] * (pairs @ X))
        return total, pulls

    return total_and_pulls


def _strongest_first(factor: Vector) -> Indices:
    return np.argsort(-np.abs(factor), kind="stable")


def _check_columns_bounded(scatter: Vector, spread: Vector, standardised: Standardised) -> None:
    """`check_bounded`, with the columns numbered as the caller knows them."""
    all_scatter, all_spread = np.zeros((2, standardised.n_features))
    all_scatter[standardised.columns] = scatter
    all_spread[standardised.columns] = spread
    check_bounded(all_scatter, all_spread > 0)


def _must_link_squares(X: Matrix, known: KnownRows) -> Vector:
    return np.einsum("ij,ij->j", X, must_link_pulls(X, known.bounds, known.must_link))


def cannot_link_squares(X: Matrix, known: KnownRows) -> Vector:
    """The sum of squared differences in each standardised column: exactly 0 where no cannot-link pair differs."""
    squares = np.einsum("ij,ij->j", X, cannot_link_pulls(X, known.bounds, known.cannot_link))
    return np.where(squares > RANK_CUTOFF * known.n_cannot, squares, 0)
