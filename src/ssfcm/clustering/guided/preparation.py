"""From measurements with gaps, in any units, to complete and centred rows on one scale."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import norm

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.columns import Table
from ssfcm.clustering.guided.geometry import TINY, WIDE, principal_axes
from ssfcm.clustering.guided.scaling import Scaling, robust_scaling, with_stronger_curves
from ssfcm.clustering.starts import distinct_rows

# A wide table's columns are taken to share a unit if their standard deviations are this alike (95th over 5th centile).
SHARED_UNIT_RATIO = 15
GAP_AXES = 10
LEAST_GAP_NOISE = 0.05  # of the mean variance: the ridge on the regression that fills gaps
FEW_KINDS_OF_ROW = 10


class Preparation(NamedTuple):
    """z = (arcsinh((x - location) / spread) - mean) * factor, with each gap filled from the rest of its row."""

    columns: Indices  # those of the table that are used; the other fields have a value for each
    locations: Vector
    spreads: Vector
    means: Vector
    factors: Vector
    levels: Vector  # where the columns share a unit, each one's mean in it, on the scale of z; otherwise 0
    loadings: Matrix  # (q, d): probabilistic PCA, in units of its noise

    @property
    def scaling(self) -> Scaling:
        return Scaling(self.locations, self.spreads)

    def apply(self, X: Matrix) -> Matrix:
        """Prepared rows, from the used columns (n, d) of a table."""
        return fill_gaps((self.scaling.apply(X) - self.means) * self.factors, self.loadings)

    def apply_sparse(self, X: Table) -> Matrix:
        """As `apply`, but a column's zeros all get one value, so only the other entries go through the curve."""
        Z = np.tile(self.apply(np.zeros((1, X.shape[1]))), (X.shape[0], 1))
        X.sum_duplicates()
        entries = X.tocoo()
        columns = entries.col
        scaled = Scaling(self.locations[columns], self.spreads[columns]).apply(entries.data)
        Z[entries.row, columns] = (scaled - self.means[columns]) * self.factors[columns]
        return fill_gaps(Z, self.loadings) if np.isnan(scaled).any() else Z

    def unbend(self, Z: Matrix) -> Matrix:
        """Prepared rows with the curves undone, so that they are linear in the measurements again."""
        return np.sinh(Z / self.factors + self.means) * self.factors

    def invert(self, Z: Matrix) -> Matrix:
        return self.scaling.invert(Z / self.factors + self.means)


def fit_preparation(X: Matrix, columns: Indices, keep_all: bool = False) -> Preparation:
    """Fit to X (n, d), which holds these columns of the table. Unless `keep_all`, constant ones are left out."""
    scaling, varies = robust_scaling(X)
    varies |= keep_all
    varies[0] |= not varies.any()  # identical rows still get their one cluster
    X, scaling = X[:, varies], Scaling(scaling.locations[varies], scaling.spreads[varies])
    scaled = scaling.apply(X)
    means, deviations = _moments(scaled)
    if _share_a_unit(deviations * scaling.spreads):
        # Standardising would lift each quiet gene's noise to the level of the genes that really vary.
        factors = scaling.spreads / scaling.spreads.max()
        factors /= np.sqrt(np.mean((factors * deviations) ** 2))
        levels = (scaling.locations / scaling.spreads + means) * factors
    else:
        if deviations.all():
            scaling = with_stronger_curves(X, scaling)
            scaled = scaling.apply(X)
            means, deviations = _moments(scaled)
        factors = 1 / np.where(deviations > 0, deviations, 1)
        levels = np.zeros(X.shape[1])
    loadings = _fit_loadings((scaled - means) * factors)
    return Preparation(columns[varies], *scaling, means, factors, levels, loadings)


def _moments(X: Matrix) -> tuple[Vector, Vector]:
    """The mean and standard deviation of what each column holds."""
    seen = ~np.isnan(X)
    counts = np.maximum(seen.sum(axis=0), 1)
    means = X.sum(axis=0, where=seen) / counts
    return means, np.sqrt(((X - means) ** 2).sum(axis=0, where=seen) / counts)


def _share_a_unit(deviations: Vector) -> bool:
    low, high = np.quantile(deviations, [0.05, 0.95])
    return len(deviations) >= WIDE and high < SHARED_UNIT_RATIO * low


def _fit_loadings(Z: Matrix) -> Matrix:
    """Probabilistic PCA (Tipping and Bishop 1999) of centred rows, with their gaps at the mean."""
    Z = np.where(np.isnan(Z), 0, Z)
    axes = principal_axes(Z, at_most=GAP_AXES)
    variances = np.mean((Z @ axes.T) ** 2, axis=0)
    total = np.vdot(Z, Z) / len(Z)
    leftover = (total - variances.sum()) / max(Z.shape[1] - len(axes), 1)
    noise = max(leftover, LEAST_GAP_NOISE * total / Z.shape[1], TINY)
    return axes * np.sqrt(np.maximum(variances / noise - 1, 0))[:, None]


def fill_gaps(Z: Matrix, loadings: Matrix) -> Matrix:
    """Replace each NaN, in place, by its expected value given the rest of its row."""
    rows = np.flatnonzero(np.isnan(Z).any(axis=1))
    if len(rows) == 0:
        return Z
    n_axes, seen = len(loadings), ~np.isnan(Z[rows])
    observed = np.where(seen, Z[rows], 0)
    products = np.einsum("aj,bj->jab", loadings, loadings).reshape(-1, n_axes**2)
    precisions = (seen @ products).reshape(-1, n_axes, n_axes) + np.eye(n_axes)
    factor_scores = np.linalg.solve(precisions, (observed @ loadings.T)[:, :, None])[:, :, 0]
    Z[rows] = np.where(seen, observed, factor_scores @ loadings)
    return Z


def rounding_noise(X: Matrix) -> Vector:
    """For each column, the variance that its ties hide, over the variance that it shows.

    A column is read as a normal variable that was rounded to the values seen. The result is 0 without ties, 0.57 for
    a fair coin, and 1.6 for counts that are 90% zeros. Clusters get this much noise back, so none is a mere tie.
    """
    # Copies of a whole row are a cluster, and no sign of rounding.
    distinct = X[distinct_rows(X, range(len(X)), len(X))]
    if len(distinct) <= min(X.shape[1], FEW_KINDS_OF_ROW):
        return np.zeros(X.shape[1])
    ordered = np.sort(distinct, axis=0).T  # (d, n), gaps last
    has_ties = (ordered[:, 1:] == ordered[:, :-1]).any(axis=1)
    ordered = ordered[has_ties]
    counts = np.count_nonzero(~np.isnan(ordered), axis=1)

    # A run of equal values covers an interval of the normal distribution, and stands for the mean over it.
    ends_run = np.pad(ordered[:, 1:] != ordered[:, :-1], ((0, 0), (0, 1)), constant_values=True) & ~np.isnan(ordered)
    column, rank = np.nonzero(ends_run)
    upper = (rank + 1) / counts[column]
    lower = np.roll(upper, 1) % 1  # a column's first run follows the last of another, which ends at 1
    density_upper = norm.pdf(ndtri(upper))
    density_lower = np.roll(density_upper, 1)
    reliability = np.bincount(column, (density_lower - density_upper) ** 2 / (upper - lower))
    noise = np.zeros(X.shape[1])
    noise[has_ties] = np.divide(1 - reliability, reliability, out=np.zeros(len(ordered)), where=reliability > 0)
    return noise
