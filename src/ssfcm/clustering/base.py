"""What the clusterers share as scikit-learn estimators: checks of the input, prediction and warnings."""

import math
import warnings
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from ssfcm.clustering.starts import distinct_rows
from ssfcm.utils.arrays import Matrix
from ssfcm.utils.errors import InputError, listing, unknown_name
from ssfcm.utils.side_information import LabelWarning, aligned_with, encode_labels, masked_as_gaps

DEFAULT_CLUSTERS = 2  # with neither n_clusters, labels nor given centres
_FLAT = 0.05  # the mean top membership is within this share of 1/c
_COINCIDING = 0.01  # two columns of memberships differ by less than this share of their length


class DegenerateClustersWarning(UserWarning):
    """The fit ended with clusters that cannot be told apart."""


class FuzzyClusterer(ClusterMixin, BaseEstimator):
    """A subclass has a `fit` that sets `classes_`, `memberships_` and `labels_`, and a `_memberships` for new rows.

    `_memberships` may read only parameters and public fitted arrays and scalars, which are all that a model file holds.
    """

    uses_labels: ClassVar[bool] = False
    chooses_n_clusters: ClassVar[bool] = False  # whether it takes n_clusters="auto"
    classes_: NDArray[Any]
    labels_: NDArray[Any]
    memberships_: Matrix

    def _memberships(self, X: Matrix) -> Matrix:
        raise NotImplementedError

    def predict_proba(self, X: ArrayLike) -> Matrix:
        """Memberships from distances alone.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)

        Returns
        -------
        memberships : ndarray of shape (n_rows, n_clusters)
            A column for each of `classes_`. Each row sums to 1.
        """
        check_is_fitted(self, "classes_")
        return self._memberships(self._check_rows(X, reset=False))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The cluster in which each row has its highest membership.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)

        Returns
        -------
        labels : ndarray of shape (n_rows,)
            Values from `classes_`.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def fit_predict(self, X: ArrayLike, y: ArrayLike | None = None, **pairs: Any) -> NDArray[Any]:
        """Fit, and return the cluster of each fitted row.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,), optional
            Classes, with -1, None or NaN for an unlabelled row.
        **pairs
            Any further arguments of `fit`, such as `must_link`.

        Returns
        -------
        labels : ndarray of shape (n_rows,)
            The same as `labels_`.
        """
        return self.fit(X, y, **pairs).labels_

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """How well the predicted clusters agree with known classes. Rows without a label in `y` do not count.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)

        Returns
        -------
        score : float
            The accuracy, for a clusterer whose clusters are named by labels. For the others, the adjusted Rand index.
        """
        predicted = self.predict(X)
        y = aligned_with(X, y)
        classes, codes = encode_labels(y, len(predicted))
        if len(classes) == 0:
            raise InputError("score needs labelled rows, but y has none. Give the known classes of these rows.")
        truth, predicted = classes[codes[codes >= 0]], predicted[codes >= 0]
        if self.uses_labels:
            return float(np.mean(predicted == truth))
        from sklearn.metrics import adjusted_rand_score  # slow to load

        return float(adjusted_rand_score(truth, predicted))

    def _check_rows(self, X: ArrayLike, *, reset: bool, **options: Any) -> Matrix:
        try:
            return validate_data(self, masked_as_gaps(X), reset=reset, dtype=[np.float64, np.float32], **options)
        except ValueError as error:
            # After its first line on NaN, scikit-learn goes on to recommend supervised estimators.
            message = str(error)
            if message.startswith(("Input X contains NaN", "Input X contains infinity")):
                masked = " Masked values count as NaN." if np.ma.is_masked(X) else ""
                message = f"{message.splitlines()[0]}{masked} Fill those cells or drop their rows."
            raise InputError(message) from error

    def _set_partition(self, classes: NDArray[Any], memberships: Matrix) -> None:
        self.classes_, self.memberships_ = classes, memberships
        self.labels_ = classes[memberships.argmax(axis=1)]


def check_count(name: str, value: Any, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, but is {value!r}.")


def check_number(name: str, value: Any, least: float = 0, most: float = math.inf) -> None:
    if not _is_number(value) or not least <= value <= most:
        bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise InputError(f"{name} must be a number {bounds}, but is {value!r}.")


def check_choice(name: str, value: Any, options: Collection[Any]) -> None:
    if not isinstance(value, str | bool | np.bool_) or value not in options:
        raise InputError(unknown_name(name, value, options))


def check_fuzzifier(m: Any) -> float:
    if not _is_number(m) or m <= 1:
        raise InputError(f"m must be a number greater than 1, but is {m!r}. Use 1.1 for crisp clusters, 2 for soft.")
    return float(m)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def check_n_clusters(n_clusters: Any, X: Matrix, n_classes: int = 0, init: Any = "") -> int:
    """`n_clusters` or, for None, the number of given centres, of labelled classes, or 2. Each needs a distinct row."""
    if n_clusters is None:
        n_given = len(init) if hasattr(init, "__len__") and not isinstance(init, str) else 0
        n_clusters = n_given or n_classes or DEFAULT_CLUSTERS
        if n_classes == 1 and not n_given:
            warnings.warn(
                "Only one class has labels, so all the rows go into one cluster. Label a second class, or set "
                'n_clusters: to a number or, in GuidedFCM, to "auto".',
                LabelWarning,
                stacklevel=3,
            )
    check_count("n_clusters", n_clusters)
    n_distinct = len(distinct_rows(X, range(len(X)), n_clusters))
    if n_distinct < n_clusters:
        raise InputError(
            f"n_clusters={n_clusters} is more than the {n_distinct} distinct rows of X (n_samples={len(X)}). "
            "Ask for fewer clusters, or give more rows."
        )
    return int(n_clusters)


def warn_if_cut_short(estimator: Any, change: float) -> None:
    if change > estimator.tol:
        warnings.warn(
            f"{type(estimator).__name__} stopped at max_iter={estimator.max_iter} while memberships still moved by "
            f"{change:.2g}, more than tol={estimator.tol}. Raise max_iter or tol.",
            ConvergenceWarning,
            stacklevel=3,
        )


def warn_if_degenerate(memberships: Matrix, classes: NDArray[Any], m: float, advice: str | None = None) -> None:
    """Warn of flat memberships and of coinciding centres. Both are judged on distance-only memberships: no units."""
    c = len(classes)
    sample = memberships[:: max(1, len(memberships) // 2000)]
    advice = advice or f"Use a lower m, such as {1 + (m - 1) / 4:.3g}."
    if c > 1 and sample.max(axis=1).mean() * c < 1 + _FLAT:
        warnings.warn(
            f"At m={m:.3g} the memberships are all close to 1/{c}, so they say little about the rows. {advice}",
            DegenerateClustersWarning,
            stacklevel=3,
        )
    products = memberships.T @ memberships
    lengths = np.add.outer(products.diagonal(), products.diagonal())
    same = [(i, j) for i, j in np.argwhere(lengths - 2 * products < _COINCIDING**2 * lengths / 2) if i < j]
    if same:
        warnings.warn(
            f"The centres of these clusters coincide: {listing(f'{classes[i]} and {classes[j]}' for i, j in same)}. "
            f"There may be fewer than {c} clusters, or the start was poor, or m={m:.3g} is too high. {advice}",
            DegenerateClustersWarning,
            stacklevel=3,
        )
