"""What every learned linear map shares: input checks, the choice of rows, and `transform`."""

import warnings
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ssfcm.learners.coordinates import Standardised, standardise
from ssfcm.learners.descent import Minimum
from ssfcm.learners.pairs import class_bounds
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import SideInformation, masked_as_gaps

# name: (type, least value, whether None is allowed)
NUMERIC_PARAMETERS: dict[str, tuple[Any, int, bool]] = {
    "n_components": (Integral, 1, True),
    "n_neighbors": (Integral, 1, False),
    "max_iter": (Integral, 1, False),
    "max_rows": (Integral, 2, True),
    "random_state": (Integral, 0, True),
    "gamma": (Real, 0, False),
    "ridge": (Real, 0, False),
    "tol": (Real, 0, False),
}
SWITCHES = ("diagonal", "toolbox", "shrink")
LEAST_PER_CLASS = 4  # rows that a sample keeps of every class: one, and its target neighbours in LMNN


class SubsampleWarning(UserWarning):
    """There were more than `max_rows` labelled rows, and the metric was learned from a sample of them."""


@dataclass(frozen=True)
class KnownRows:
    """The labelled rows, sorted by class, then those that only a pair names. The pairs are renumbered to match."""

    standardised: Standardised
    bounds: Indices
    must_link: Indices
    cannot_link: Indices

    @property
    def n_must(self) -> int:
        """The must-links that are listed, and those that the labels imply."""
        sizes = np.diff(self.bounds)
        return len(self.must_link) + int(sizes @ (sizes - 1)) // 2

    @property
    def n_cannot(self) -> int:
        sizes = np.diff(self.bounds)
        return len(self.cannot_link) + int(sizes @ (sizes.sum() - sizes)) // 2


def known_rows(X: Matrix, side: SideInformation, max_rows: int | None = None, random_state: Any = 0) -> KnownRows:
    labelled = np.flatnonzero(side.labelled)
    if max_rows is not None and len(labelled) > max_rows:
        warnings.warn(
            f"Learning from a stratified sample of {max_rows} of the {len(labelled)} labelled rows, since time grows "
            "with the square of their number. Set max_rows=None to use them all.",
            SubsampleWarning,
            stacklevel=3,
        )
        labelled = labelled[_stratified_sample(side.codes[labelled], max_rows, random_state)]
    labelled = labelled[np.argsort(side.codes[labelled], kind="stable")]
    paired = np.concatenate([side.must_link, side.cannot_link])
    rows = np.concatenate([labelled, np.setdiff1d(paired, labelled)])
    position = np.zeros(len(X), dtype=np.intp)
    position[rows] = np.arange(len(rows))
    standardised = standardise(X[rows].astype(float, copy=False))
    return KnownRows(
        standardised, class_bounds(side.codes[labelled]), position[side.must_link], position[side.cannot_link]
    )


def _stratified_sample(codes: Indices, size: int, random_state: Any) -> Indices:
    """Positions of `size` rows: a few of every class first, so that rare ones survive, then in proportion."""
    generator = np.random.RandomState() if random_state is None else check_random_state(random_state)
    shuffled = generator.permutation(len(codes))
    order = shuffled[np.argsort(codes[shuffled], kind="stable")]
    counts = np.bincount(codes)
    class_starts = np.cumsum(counts) - counts
    rank_in_class = np.arange(len(codes)) - np.repeat(class_starts, counts)
    share_of_class = rank_in_class / np.repeat(counts, counts)
    priority = np.where(rank_in_class < LEAST_PER_CLASS, rank_in_class - LEAST_PER_CLASS, share_of_class)
    return np.sort(order[np.argsort(priority, kind="stable")[:size]])


class LinearMetric(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A metric d(x, y) = |L(x - y)|, with L stored as `components_` in the caller's units."""

    n_components: int | None
    components_: Matrix

    def transform(self, X: ArrayLike) -> Matrix:
        """Map rows so that Euclidean distances between them are the learned distances.

        Parameters
        ----------
        X : (n, d) rows in the units of the fitted table.

        Returns
        -------
        (n, k), which is `X @ components_.T`.
        """
        check_is_fitted(self, "components_")
        return self._check_table(X, reset=False) @ self.components_.T

    @property
    def _n_features_out(self) -> int:
        return self.components_.shape[0]

    def _check_table(self, X: ArrayLike, *, reset: bool) -> Matrix:
        table = validate_data(
            self, masked_as_gaps(X), reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False
        )
        if not np.isfinite(table).all():
            row, column = np.argwhere(~np.isfinite(table))[0]
            raise InputError(f"X holds NaN or infinity, first at row {row}, column {column}. Fill or drop such cells.")
        return table

    def _check_parameters(self) -> None:
        for name in SWITCHES:
            if not isinstance(switch := getattr(self, name, True), bool | np.bool_):
                raise InputError(f"{name} must be True or False, but is {switch!r}.")
        for name, (kind, least, optional) in NUMERIC_PARAMETERS.items():
            value: Any = getattr(self, name, least)
            if (value is None and optional) or (name == "random_state" and isinstance(value, np.random.RandomState)):
                continue
            if not (isinstance(value, kind) and least <= value < np.inf):
                wanted = "a whole number" if kind is Integral else "a finite number"
                raise InputError(f"{name} must be {wanted} of at least {least}, but is {value!r}.")

    def _set_components(self, factor: Matrix, standardised: Standardised) -> None:
        """Store a map of the standardised columns, with rows of zeros up to a height that its rank does not affect."""
        height = min(self.n_components or len(standardised.rows), standardised.n_features)
        largest = np.take_along_axis(factor, np.abs(factor).argmax(axis=1)[:, None], axis=1)
        factor = factor * np.sign(largest)  # eigenvectors come with either sign
        padded = np.pad(factor, ((0, height - len(factor)), (0, 0)))
        self.components_ = standardised.to_caller(padded)

    def _record(self, minimum: Minimum, objective: float) -> None:
        self.objective_, self.n_iter_ = float(objective), minimum.n_iter
        if not minimum.converged:
            warnings.warn(
                f"{type(self).__name__} was still improving after {minimum.n_iter} iterations. Raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=3,
            )
