"""The fit that NCA, MCML and LMNN share: descent on a factor of the metric, in whitened coordinates."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from ssfcm.learners.base import KnownRows, LinearMetric, known_rows
from ssfcm.learners.coordinates import principal_axes
from ssfcm.learners.descent import Loss, Minimum, minimise
from ssfcm.learners.pairs import class_residuals
from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import SideInformation, aligned_with, check_side_information

SINGLE_PRECISION_WORK = 10**6  # rows² × rank, from which single precision saves time
SINGLE_PRECISION_TOL = 1e-6  # the finest tolerance that it can resolve
WARM_UP_TOL, WARM_UP_ITER = 3e-4, 50
TOTAL_SHARE = 0.03  # of the total scatter, added to that within the classes, which may be singular
WEAKEST_AXIS = 1e-4  # as a share of the strongest
COLLAPSED = 1e-6  # and in any case: on classes that nothing separates, the optimum is the zero matrix


class Stage(NamedTuple):
    """One descent. Few rows leave many optima, and a `damped` descent finds one that leans little on faint axes."""

    loss_on: Callable[[Matrix], Loss]  # from the rows, in any coordinates and precision, to their mean loss
    damped: bool


class LabelledMetric(LinearMetric):
    """A metric that minimises a non-negative loss over the labelled rows. Subclasses supply the loss."""

    def __init__(
        self,
        n_components: int | None = None,
        *,
        max_iter: int = 1000,
        tol: float = 1e-5,
        max_rows: int | None = 5000,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the labelled rows.

        Parameters
        ----------
        X : (n, d) rows.
        y : (n,) classes, with -1, None or NaN for an unlabelled row.

        Returns
        -------
        The fitted learner, with the map (k, d) in `components_`.
        """
        self._check_parameters()
        y = aligned_with(X, y)
        X = self._check_table(X, reset=True)
        side = check_labels(type(self).__name__, len(X), y)
        known = known_rows(X, side, self.max_rows, self.random_state)
        rows, axes, damping, start = _whitened_problem(known, self.n_components)
        stages = self._stages(known)
        best = self._descend(stages, rows, damping, start)
        factor = _in_principal_axes(best.point)
        self._set_components(factor @ axes.T, known.standardised)
        mean_loss, _ = stages[-1].loss_on(rows)(factor)  # again, in double precision
        self._record(best, self._objective(max(mean_loss, 0), len(rows)))
        return self

    def _stages(self, known: KnownRows) -> list[Stage]:
        """Warm-ups that lead towards a good optimum, then the paper's own loss."""
        raise NotImplementedError

    def _objective(self, mean_loss: float, n_rows: int) -> float:
        return mean_loss * n_rows

    def _descend(self, stages: list[Stage], rows: Matrix, damping: Vector, factor: Matrix) -> Minimum:
        single = len(rows) * rows.size >= SINGLE_PRECISION_WORK and self.tol >= SINGLE_PRECISION_TOL
        precision = np.float32 if single else np.float64
        n_iter = 0
        for stage in stages:
            max_iter, tol = self.max_iter - n_iter, self.tol
            if stage is not stages[-1]:
                max_iter, tol = min(max_iter, WARM_UP_ITER), max(tol, WARM_UP_TOL)
            scales = damping if stage.damped else 1
            loss = stage.loss_on((rows * scales).astype(precision))
            start = (factor / scales).astype(precision)
            best = minimise(loss, start, max_iter=max_iter, tol=tol, bound=0)
            factor = best.point * scales
            n_iter += best.n_iter
        return best._replace(point=factor.astype(float), n_iter=max(n_iter, 1))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def check_labels(learner_name: str, n_rows: int, y: ArrayLike | None) -> SideInformation:
    """The labels, for a learner that needs two classes."""
    if y is None:
        raise InputError(
            f"{learner_name} requires y to be passed, but the target y is None. Give a class or -1 per row."
        )
    side = check_side_information(n_rows, y)
    if len(side.classes) < 2:
        raise InputError(
            f"{learner_name} needs labels of 2 classes or more, but y names {len(side.classes)} class(es)."
        )
    return side


def _whitened_problem(known: KnownRows, n_components: int | None) -> tuple[Matrix, Matrix, Vector, Matrix]:
    """The rows with about unit scatter within the classes, which evens out the curvature of the losses.

    Also the axes (d, rank) that give those rows, a damping of each axis, and a first factor.
    """
    axes, variances = principal_axes(known.standardised.rows)
    scores = known.standardised.rows @ axes
    n_rows, rank = scores.shape
    residuals = class_residuals(scores, known.bounds)
    scatter = residuals.T @ residuals / n_rows + TOTAL_SHARE * np.diag(variances)
    spreads, vectors = np.linalg.eigh(scatter)
    spreads = np.maximum(spreads, TOTAL_SHARE * variances[0])  # the least that they can be, but for rounding
    vectors /= np.sqrt(spreads)
    rows = scores @ vectors
    # The fewer rows there are for each column, the more the faint axes are noise.
    damping = np.sqrt(spreads / (spreads + variances.mean() * rank / n_rows))
    start = np.eye(rank)
    if n_components is not None and n_components < rank:  # Fisher's discriminant axes
        damped = rows * damping
        start = np.linalg.eigh(damped.T @ damped)[1].T[::-1][:n_components]
    start = start * damping
    return rows, axes @ vectors, damping, start / np.linalg.norm(start)


def _in_principal_axes(factor: Matrix) -> Matrix:
    """The same metric with its strongest axis first, and a floor under the axes that descent was removing.

    How far those have shrunk is an accident of when it stopped. The floor keeps the map safely invertible.
    """
    squares, axes = np.linalg.eigh(factor.T @ factor)
    strengths = np.sqrt(np.maximum(squares, max(WEAKEST_AXIS**2 * squares[-1], COLLAPSED**2)))
    return (axes * strengths).T[::-1][: len(factor)]
