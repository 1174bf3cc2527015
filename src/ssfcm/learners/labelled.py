"""The fit that NCA, MCML and LMNN share: descent on a factor of the metric, in whitened coordinates."""

from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from ssfcm.arrays import Matrix
from ssfcm.errors import InputError
from ssfcm.learners.base import KnownRows, LinearMetric, known_rows
from ssfcm.learners.coordinates import generalised_axes, principal_axes
from ssfcm.learners.lbfgs import Loss, Minimum, minimise
from ssfcm.learners.pairs import class_residuals
from ssfcm.side_information import check_side_information

Stage: TypeAlias = Callable[[Matrix], Loss]  # from the rows, in any coordinates and precision, to their mean loss

SINGLE_PRECISION_WORK = 10**6  # rows² × rank, from which single precision saves time
SINGLE_PRECISION_TOL = 1e-6  # the finest tolerance that it can resolve
WARM_UP_TOL = 3e-4
TOTAL_SHARE = 0.03  # of the total scatter, added to that within the classes, which may be singular
WEAKEST_AXIS = 1e-4  # as a share of the strongest


class LabelledMetric(LinearMetric):
    """A metric that minimises a non-negative loss over the labelled rows. Subclasses supply the loss."""

    # How far the whitening is shrunk towards the standardised features. A convex loss has the same optimum for any
    # amount, and reaches it soonest with little.
    _shrinkage: ClassVar[float] = 1e-6

    max_iter: int
    tol: float
    max_rows: int | None
    random_state: Any

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the labelled rows of X. In `y`, -1, None and NaN mark a row to ignore."""
        self._check_parameters()
        X = self._check_table(X, reset=True)
        name = type(self).__name__
        if y is None:
            raise InputError(f"{name} requires y to be passed, but the target y is None. Give a class or -1 per row.")
        side = check_side_information(len(X), y)
        if len(side.classes) < 2:
            raise InputError(f"{name} needs labels of 2 classes or more, but y names {len(side.classes)} class(es).")
        known = known_rows(X, side, self.max_rows, self.random_state)
        rows, axes, within = _discriminant_coordinates(known, self._shrinkage)
        start = np.eye(rows.shape[1])[: self.n_components] / np.sqrt(within[: self.n_components].sum())
        stages = self._stages(known)
        best = self._descend(stages, rows, start)
        factor = _in_principal_axes(best.point.astype(float))
        self._set_components(factor @ axes.T, known.standardised)
        self._record(best, self._objective(max(stages[-1](rows)(factor)[0], 0), len(rows)))
        return self

    def _stages(self, known: KnownRows) -> list[Stage]:
        """The paper's loss, after any smoother ones that lead towards its optimum."""
        raise NotImplementedError

    def _objective(self, mean_loss: float, n_rows: int) -> float:
        return mean_loss * n_rows

    def _descend(self, stages: list[Stage], rows: Matrix, factor: Matrix) -> Minimum:
        if len(rows) * rows.size >= SINGLE_PRECISION_WORK and self.tol >= SINGLE_PRECISION_TOL:
            rows, factor = rows.astype(np.float32), factor.astype(np.float32)
        n_iter = 0
        for stage in stages:
            tol = self.tol if stage is stages[-1] else max(self.tol, WARM_UP_TOL)
            best = minimise(stage(rows), factor, max_iter=self.max_iter - n_iter, tol=tol, bound=0)
            factor, n_iter = best.point, n_iter + best.n_iter
        return best._replace(n_iter=n_iter)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _discriminant_coordinates(known: KnownRows, shrinkage: float) -> tuple[Matrix, Matrix, Matrix]:
    """The rows along Fisher's axes, best first; those axes (d, rank); and the variance within the classes along each.

    The axes are scaled to bring that variance near 1, which evens out the curvature of the losses.
    """
    axes, variances = principal_axes(known.standardised.rows)
    scores = known.standardised.rows @ axes
    n_rows, rank = scores.shape
    residuals = class_residuals(scores, known.bounds)
    scatter = residuals.T @ residuals / n_rows + TOTAL_SHARE * np.diag(variances)
    # The fewer rows there are for each column, the more the faint axes are noise.
    ridge = shrinkage * variances.mean() * rank / n_rows
    ratios, vectors = generalised_axes(scatter + ridge * np.eye(rank), variances + ridge)
    vectors /= np.sqrt(ratios)
    return scores @ vectors, axes @ vectors, 1 - ridge * np.einsum("ij,ij->j", vectors, vectors)


def _in_principal_axes(factor: Matrix) -> Matrix:
    """The same metric with its strongest axis first, and a floor under the axes that descent was removing.

    How far those have shrunk is an accident of when it stopped. The floor keeps the map safely invertible.
    """
    squares, axes = np.linalg.eigh(factor.T @ factor)
    strengths = np.sqrt(np.maximum(squares, WEAKEST_AXIS**2 * squares[-1]))
    return (axes * strengths).T[::-1][: len(factor)]
