"""GDML and MCML as Lai, Garibaldi and Reps (2014) ran them. They serve the reproduction, and reach no optimum."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags, check_random_state

from ssfcm.learners.base import KnownRows, LinearMetric, known_rows
from ssfcm.learners.gdml import MAX_DENSE_FEATURES, cannot_link_squares, check_side_separates
from ssfcm.learners.labelled import check_labels
from ssfcm.learners.paper_solvers import newton_gdml, principal_factor, projected_gdml, projected_mcml
from ssfcm.learners.xing import NO_SEPARATION
from ssfcm.utils.arrays import Matrix
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import aligned_with, check_side_information

START_NOISE = 1e-4  # the toolbox adds this to the identity


class PaperGDML(LinearMetric):
    """GDML by the solvers of Xing, Ng, Jordan and Russell (2002), from the identity in the caller's units.

    Parameters
    ----------
    diagonal : learn a weight per feature by Newton-Raphson, or else a full matrix by gradient steps and projections.
    max_iter : the most steps. Reaching it is one of the authors' stopping rules, and raises no warning.
    """

    uses_labels = True

    def __init__(self, diagonal: bool = True, *, max_iter: int = 100) -> None:
        self.diagonal = diagonal
        self.max_iter = max_iter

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
        The fitted learner, with `components_` (d, d).
        """
        self._check_parameters()
        y = aligned_with(X, y)
        X = self._check_table(X, reset=True)
        side = check_side_information(len(X), y, must_link, cannot_link)
        check_side_separates(side)
        known = known_rows(X, side)
        if not cannot_link_squares(known.standardised.rows, known).any():
            raise InputError(NO_SEPARATION)
        if known.n_must == 0:
            raise InputError("PaperGDML needs must_link pairs or two labelled rows of a class. GDML does without.")
        rows = _in_caller_units(known)
        if self.diagonal:
            best = newton_gdml(rows, known, self.max_iter)
            self.components_ = np.diag(np.sqrt(best.point))
        else:
            best = projected_gdml(rows, known, self.max_iter)
            self.components_ = principal_factor(best.point)
        self.objective_, self.n_iter_ = best.value, best.n_iter
        return self


class PaperMCML(LinearMetric):
    """MCML by projected gradient steps (Globerson and Roweis 2006), from the identity in the caller's units.

    Parameters
    ----------
    n_components : the number of output columns; by default one per feature.
    toolbox : also follow van der Maaten's toolbox, which Lai et al. used. Its probabilities underflow on a table in
        large units, where it then stays at its start. With `n_components` it keeps the metric's leading eigenvectors
        and drops their eigenvalues.
    max_iter : the most steps. Reaching it is one of the toolbox's stopping rules, and raises no warning.
    random_state : seeds the faint noise on the start.
    """

    def __init__(
        self, n_components: int | None = None, *, toolbox: bool = True, max_iter: int = 100, random_state: Any = 0
    ) -> None:
        self.n_components = n_components
        self.toolbox = toolbox
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the labelled rows.

        Parameters
        ----------
        X : (n, d) rows.
        y : (n,) classes, with -1, None or NaN for a row to ignore.

        Returns
        -------
        The fitted learner, with `components_` (n_components, d).
        """
        self._check_parameters()
        y = aligned_with(X, y)
        X = self._check_table(X, reset=True)
        known = known_rows(X, check_labels(type(self).__name__, len(X), y))
        rows, d = _in_caller_units(known), X.shape[1]
        noise = START_NOISE * check_random_state(self.random_state).standard_normal((d, d))
        best = projected_mcml(rows, known.bounds, np.eye(d) + noise + noise.T, self.max_iter, self.toolbox)
        if self.toolbox and self.n_components is not None:
            factor = np.linalg.eigh(best.point)[1].T[::-1]
        else:
            factor = principal_factor(best.point)
        self.components_ = factor[: self.n_components]
        self.objective_, self.n_iter_ = best.value, best.n_iter
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _in_caller_units(known: KnownRows) -> Matrix:
    """The known rows, centred, with every column. One that is constant among them keeps its starting weight."""
    table = known.standardised
    if table.n_features > MAX_DENSE_FEATURES:
        raise InputError(
            f"The papers' solvers take at most {MAX_DENSE_FEATURES} features, but X has {table.n_features}. "
            "Use GDML or MCML, which form no features × features matrix."
        )
    rows = np.zeros((len(table.rows), table.n_features))
    rows[:, table.columns] = table.rows * table.deviations
    return rows
