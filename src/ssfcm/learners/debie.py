"""A metric from the canonical correlation between the two ends of the must-link pairs."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ssfcm.learners.base import KnownRows, LinearMetric, known_rows
from ssfcm.learners.coordinates import RANK_CUTOFF, generalised_axes, principal_axes
from ssfcm.learners.pairs import must_link_pulls
from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import aligned_with, check_side_information

LEAST_CORRELATION = 1e-9  # anything smaller is rounding error


class DeBie(LinearMetric):
    """The metric of De Bie, Momma and Cristianini (2003): directions in which linked rows agree.

    With X1 and X2 the centred ends of the must-link pairs and Ckl = Xkᵀ Xl, solves

        (C12 + C21) w = λ (C11 + C22 + γ I) w

    on standardised features. It keeps the directions with λ > 0, each scaled so that the ends have variance λ along
    it (ridge included). `objective_` is the sum of those λ. If there are none, the metric only standardises.

    Parameters
    ----------
    n_components : the most output columns, those with the largest λ.
    ridge : γ for each end of a pair. It has no units.

    Examples
    --------
    >>> X = [[0, 0], [0, 9], [1, 0], [1, 9]]
    >>> (abs(DeBie(n_components=1).fit(X, must_link=[[0, 1], [2, 3]]).components_) > 1e-9).tolist()
    [[True, False]]
    """

    uses_labels = True

    def __init__(self, n_components: int | None = None, *, ridge: float = 0.01) -> None:
        self.n_components = n_components
        self.ridge = ridge

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, must_link: ArrayLike | None = None) -> Self:
        """Learn from must-links, from labels, which link every two rows of a class, or from both.

        Parameters
        ----------
        X : (n, d) rows.
        y : (n,) classes, with -1, None or NaN for an unlabelled row.
        must_link : (p, 2) row numbers.

        Returns
        -------
        The fitted learner, with the map (k, d) in `components_`.
        """
        self._check_parameters()
        y = aligned_with(X, y)
        X = self._check_table(X, reset=True)
        side = check_side_information(len(X), y, must_link)
        if (n_labelled := side.labelled.sum()) < 2 and len(side.must_link) == 0:
            raise InputError(f"DeBie needs must_link pairs or 2 labelled rows, but y labels {n_labelled} sample(s).")
        known = known_rows(X, side)
        correlations, factor = _canonical_axes(known, self.ridge)
        if len(correlations) == 0:
            axes, _ = principal_axes(known.standardised.rows)
            factor = axes.T[::-1]
        self._set_components(factor[: self.n_components], known.standardised)
        self.objective_ = float(correlations[: self.n_components].sum())
        self.n_iter_ = 1
        return self


def _canonical_axes(known: KnownRows, ridge: float) -> tuple[Vector, Matrix]:
    """The positive correlations, largest first, and a scaled direction (k, d) for each."""
    rows = known.standardised.rows
    ends = _weighted_ends(known)
    if np.abs(ends).max() ** 2 <= RANK_CUTOFF:
        return np.empty(0), rows[:0]
    axes, variances = principal_axes(ends)
    scores = rows @ axes
    scatter = scores.T @ must_link_pulls(scores, known.bounds, known.must_link)
    # C12 + C21 is C11 + C22 less the scatter of the pairs' differences.
    agreement = np.diag(variances) - scatter / (2 * known.n_must)
    correlations, vectors = generalised_axes(agreement, variances + ridge)
    kept = np.flatnonzero(correlations > LEAST_CORRELATION)[::-1]
    directions = axes @ vectors[:, kept] * np.sqrt(correlations[kept])
    return correlations[kept], directions.T


def _weighted_ends(known: KnownRows) -> Matrix:
    """Centred rows with the covariance of the pairs' ends, in which a row counts once for each of its pairs."""
    rows, class_sizes = known.standardised.rows, np.diff(known.bounds)
    n_pairs = np.bincount(known.must_link.ravel(), minlength=len(rows))
    n_pairs[: known.bounds[-1]] += np.repeat(class_sizes - 1, class_sizes)
    shares = n_pairs / max(n_pairs.sum(), 1)
    return (rows - shares @ rows) * np.sqrt(shares * len(rows))[:, None]
