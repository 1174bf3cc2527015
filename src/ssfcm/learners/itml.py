"""Information-theoretic metric learning."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from ssfcm.learners.base import LinearMetric
from ssfcm.learners.coordinates import principal_axes, standardise
from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.compiling import compiled
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import aligned_with, check_side_information, random_pairs

PERCENTILES = (5, 95)  # of the squared distances: the bounds for must-links and for cannot-links
PAIRS_FOR_BOUNDS = 2000


class ITML(LinearMetric):
    """The metric nearest the standardised one that brings must-links near and keeps cannot-links far.

    Minimises D(A, I) + γ D(diag ξ, diag ξ0), with D the LogDet divergence, such that d²_A ≤ ξ for each must-link and
    d²_A ≥ ξ for each cannot-link (Davis, Kulis, Jain, Sra and Dhillon 2007). ξ0 is the 5th or the 95th percentile of
    the squared distances. From c labelled classes, 20 c² random pairs are taken, as in the paper.

    Parameters
    ----------
    gamma : γ. The higher it is, the more firmly the pairs are held to their bounds.
    max_iter : the most passes over the pairs.
    tol : it stops when a pass changes the dual variables by less than this share.
    random_state : seeds the pairs that are drawn.

    >>> metric = ITML().fit([[0, 0], [0, 9], [1, 0], [1, 9]], must_link=[[0, 1], [2, 3]], cannot_link=[[0, 2]])
    >>> bool(np.linalg.norm(metric.transform([[1, 0]])) > np.linalg.norm(metric.transform([[0, 9]])))
    True
    """

    uses_labels = True

    def __init__(self, gamma: float = 1.0, *, max_iter: int = 1000, tol: float = 1e-3, random_state: Any = 0) -> None:
        self.gamma = gamma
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
        """Learn from the rows (n, d), classes (n,) with -1 for none, and pairs (p, 2) of row numbers."""
        self._check_parameters()
        if self.gamma == 0:
            raise InputError("gamma must be above 0, or the pairs would count for nothing.")
        y = aligned_with(X, y)
        X = self._check_table(X, reset=True).astype(float, copy=False)
        side = check_side_information(len(X), y, must_link, cannot_link)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        of_labels = random_pairs(np.flatnonzero(side.labelled), 20 * len(side.classes) ** 2, rng)
        pairs = np.vstack([side.must_link, side.cannot_link, of_labels])
        if len(pairs) == 0:
            raise InputError(f"ITML needs pairs or 2 labelled rows, but y labels {side.labelled.sum()} sample(s).")
        signs = np.repeat([1.0, -1.0], [len(side.must_link), len(side.cannot_link)])
        signs = np.append(signs, np.where(np.equal(*side.codes[of_labels.T]), 1.0, -1.0))

        table = standardise(X)
        rows = table.rows
        if rows.shape[1] > len(rows):  # A leaves the identity only within the span of the rows
            span = principal_axes(rows)[0]
            rows = rows @ span
        squares = np.square(np.subtract(*rows[random_pairs(np.arange(len(rows)), PAIRS_FOR_BOUNDS, rng).T])).sum(axis=1)
        self.bounds_ = np.percentile(squares[squares > 0] if squares.any() else [1.0], PERCENTILES)
        slacks = np.where(signs > 0, *self.bounds_)
        A, self.n_iter_ = _project(
            np.subtract(*rows[pairs.T]), signs, slacks, float(self.gamma), self.max_iter, self.tol
        )
        if self.n_iter_ == self.max_iter:
            message = f"ITML was still improving after {self.max_iter} passes. Raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        values, vectors = np.linalg.eigh(A)
        factor = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
        self.components_ = table.to_caller(factor if rows is table.rows else factor @ span.T)
        return self


@compiled(fastmath=True)
def _project(
    differences: Matrix, signs: Vector, slacks: Vector, gamma: float, max_iter: int, tol: float
) -> tuple[Matrix, int]:
    """The paper's Algorithm 1: a Bregman projection onto each pair's bound in turn. Also gives the passes made."""
    d = differences.shape[1]
    A, duals, image = np.eye(d), np.zeros(len(signs)), np.empty(d)
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        change = 0.0
        for pair, sign in enumerate(signs):
            square = 0.0
            for i in range(d):
                total = 0.0
                for j in range(d):
                    total += A[i, j] * differences[pair, j]
                image[i] = total
                square += total * differences[pair, i]
            if square <= 0:  # two equal rows, which no metric can move
                continue
            # The exact projection. The paper prints this step for γ = 1.
            alpha = min(duals[pair], sign * gamma / (gamma + 1) * (1 / square - 1 / slacks[pair]))
            if alpha != 0:
                duals[pair] -= alpha
                slacks[pair] = 1 / (1 / slacks[pair] + sign * alpha / gamma)
                beta = sign * alpha / (1 - sign * alpha * square)
                for i in range(d):
                    step = beta * image[i]
                    for j in range(d):
                        A[i, j] += step * image[j]
                change += abs(alpha)
        if change <= tol * duals.sum():
            break
    return A, n_iter
