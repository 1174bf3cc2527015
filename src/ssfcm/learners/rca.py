"""Relevant component analysis."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ssfcm.learners.base import LinearMetric
from ssfcm.learners.coordinates import RANK_CUTOFF, principal_axes, standardise
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import aligned_with, check_side_information, chunklets


class RCA(LinearMetric):
    """Whiten the covariance within chunklets: groups of rows that must-links or a label join (Bar-Hillel et al. 2005).

    Parameters
    ----------
    shrink : whether that covariance, of standardised features, is drawn towards a sphere by the rule of Chen, Wiesel,
        Eldar and Hero (2010). The paper does not, and then needs more linked rows than there are features.

    >>> metric = RCA().fit([[0, 0], [0, 9], [1, 0], [1, 9]], must_link=[[0, 1], [2, 3]])
    >>> bool(np.linalg.norm(metric.transform([[1, 0]])) >= np.linalg.norm(metric.transform([[0, 9]])))
    True
    """

    uses_labels = True

    def __init__(self, shrink: bool = True) -> None:
        self.shrink = shrink

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, must_link: ArrayLike | None = None) -> Self:
        """Learn from the rows (n, d), classes (n,) with -1 for none, and pairs (p, 2) of row numbers."""
        self._check_parameters()
        y = aligned_with(X, y)
        X = self._check_table(X, reset=True).astype(float, copy=False)
        side = check_side_information(len(X), y, must_link)
        if not side.informed.any() or len(X) < 2:
            raise InputError(f"RCA needs must_link pairs or labels, but y labels {side.labelled.sum()} sample(s).")
        table = standardise(X)
        span = principal_axes(table.rows)[0] if table.rows.shape[1] > len(X) else None
        rows = table.rows if span is None else table.rows @ span
        groups = chunklets(side)
        sizes, d = np.bincount(groups), rows.shape[1]
        linked, sums = sizes[groups] > 1, np.zeros((len(sizes), d))
        np.add.at(sums, groups[linked], rows[linked])
        residuals = rows[linked] - (sums / sizes[:, None])[groups[linked]]
        variances, axes = np.linalg.eigh(residuals.T @ residuals / max(len(residuals), 1))
        if self.shrink:
            total, squares, n_free = variances.sum(), np.square(variances).sum(), len(X) - len(sizes)
            excess = (n_free + 1) * (squares - total**2 / d)
            share = min((squares + total**2) / excess, 1) if excess > 0 else 1
            variances = (1 - share) * variances + share * (total / d or 1)
        if variances[0] <= RANK_CUTOFF * variances[-1]:
            raise InputError("The linked rows do not vary in every direction. Link more rows, or set shrink=True.")
        factor = (axes / np.sqrt(variances)) @ axes.T
        self.components_ = table.to_caller(factor if span is None else factor @ span.T)
        return self
