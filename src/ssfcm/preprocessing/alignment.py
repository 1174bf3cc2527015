"""New rows against known classes: their shift, each feature's gain and the classes' shares, estimated together.

A shift from means or from nearest neighbours alone goes wrong when the shares differ. Here the new rows are taken to be
gain * (a row of some class) + shift, and EM alternates between each row's class and the rest.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector
from ssfcm.utils.geometry import TINY, centroids, principal_axes, softmax, softmax_and_log_total, sq_distances
from ssfcm.utils.moments import Table, dense, means_and_spreads

PAIR_FEATURES = 160  # for each pair of classes, divided by a power of their number
MOST_AXES = 15  # of the variation within classes
MOST_STARTS = 8
N_STEPS = 20
DEGREES = 8  # of freedom of a class's tails, so that rows of no class pull little
AS_GOOD = 0.25  # nats a row. Of alignments that fit within this of the best, the shortest wins
SAME_CLASSES = 0.8  # the overlap of two alignments' memberships
LEAST_MIX = 2.0  # the variance between a batch's classes, over that within one, that can identify a shift
LEAST_AGREEMENT = 0.6  # of the arrangement of those classes with the known one, in direction and in size
FENCE = 4  # lower half-spreads above the median distance, beyond which a row does not count
MOST_IN_PLACE = 0.6  # of the rows, that must lie at a class for the shift to be small
WIDER = 1.5  # than the 99% limit of normal rows, which real ones exceed
NO_CHANCE = 0.02  # standard errors from 0, within which a mean was put there
SMALL_SHIFT = 1 / 3  # of the way to the next class


class Template(NamedTuple):
    """Classes as means and one shared covariance. All but `centre` and `spreads` is in those standard units."""

    centre: Vector
    spreads: Vector  # within classes
    means: Matrix  # (k, d)
    sizes: Vector
    features: Indices  # that tell the classes apart
    contrasts: Matrix  # (k, features): the means there, shrunk by their noise
    axes: Matrix  # (q, features): with these taken off, rows vary within a class by 1 in every direction

    @classmethod
    def of(cls, X: Matrix, weights: Matrix) -> "Template":
        """From complete rows, and their weights (n, k) in the classes."""
        means, sizes = centroids(X, weights), weights.sum(axis=0) + TINY
        centre, residuals = means.mean(axis=0), X - means[weights.argmax(axis=1)]
        variances = np.sum(residuals**2, axis=0) / max(len(X) - len(means), 1)
        spreads = np.sqrt(variances + 0.05 * means.var(axis=0))  # a feature may be constant within each class
        spreads[spreads <= TINY * np.abs(centre)] = 1
        means, residuals = (means - centre) / spreads, residuals / spreads

        middle = sizes @ means / sizes.sum()
        f_ratios = sizes @ (means - middle) ** 2 / max(len(means) - 1, 1)
        features = _telling_features((means - middle) * (1 - 1 / f_ratios.clip(1)) * spreads)
        contrasts = (middle + (means - middle) * (1 - 1 / f_ratios.clip(1)))[:, features]
        axes = principal_axes(residuals[:, features], at_most=MOST_AXES)
        # Among few rows, the leading axes of mere noise are this long (Marchenko and Pastur).
        lengths = (residuals[:, features] @ axes.T).std(axis=0) / (1 + np.sqrt(len(features) / len(X)))
        return cls(centre, spreads, means, sizes, features, contrasts, axes * np.sqrt(1 - 1 / lengths.clip(1))[:, None])

    def standard(self, X: Matrix) -> Matrix:
        """With each gap at the mean of these rows."""
        Z = (X - self.centre) / self.spreads
        return np.where(np.isnan(Z), np.nan_to_num(means_and_spreads(Z)[0]), Z)

    def whitened(self, of_features: Matrix) -> Matrix:
        return of_features - of_features @ self.axes.T @ self.axes


def _telling_features(means: Matrix) -> Indices:
    """For each ordered pair of classes, the features that are most above in the first (Aran et al. 2019)."""
    n_classes, n_features = means.shape
    n_each = max(round(PAIR_FEATURES / n_classes**0.6), 1)
    if n_classes == 1 or n_features <= 2 * n_each:
        return np.arange(n_features)
    below = (np.delete(means, k, axis=0) - mean for k, mean in enumerate(means))
    return np.unique([np.argpartition(each, n_each, axis=1)[:, :n_each] for each in below])


class Alignment(NamedTuple):
    """(X - shift) / gains is on the template's scale."""

    shift: Vector
    gains: Vector
    memberships: Callable[[Matrix], Matrix]  # of any rows of this batch
    is_identified: bool  # by a mix of classes in the known arrangement, or by being too small to mistake a class


def align(template: Template, X: Matrix) -> Alignment:
    """If nothing identifies the shift, it is the one that lies nearest to none."""
    Z = template.standard(X)
    points, centres = template.whitened(Z[:, template.features]), template.whitened(template.contrasts)
    span = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)[2][: max(len(centres) - 1, 1)].T
    in_place = _fit_shift(points @ span, centres @ span, None)
    kept = sq_distances(points, centres).min(axis=1) < WIDER * chdtri(points.shape[1], 0.01)
    candidates = []
    if kept.mean() > MOST_IN_PLACE and _is_small(template, Z[kept], in_place.memberships[kept]):
        # The other rows are then more likely of an unknown class than a sign of a shift.
        Z, points = Z[kept], points[kept]
        candidates.append(in_place := _fit_shift(points @ span, centres @ span, None))

    largest = np.argsort(-template.sizes, kind="stable")[:MOST_STARTS]
    middles = [template.sizes @ centres / template.sizes.sum(), centres.mean(axis=0), *centres[largest]]
    starts = [np.zeros(span.shape[1]), *((points.mean(axis=0) - middle) @ span for middle in middles)]
    fits = [_fit_shift(points @ span, centres @ span, start) for start in starts]
    candidates += [fit for fit in fits if _is_arranged(points, centres, fit.memberships)]
    good = [fit for fit in candidates if fit.likelihood >= max(each.likelihood for each in candidates) - AS_GOOD]
    best = min(good or fits, key=lambda fit: fit.shift @ fit.shift)
    # An estimate that leaves most rows in the same classes only refines it.
    alike = [fit for fit in good if np.minimum(fit.memberships, best.memberships).sum(axis=1).mean() > SAME_CLASSES]
    best = max(alike or [best], key=lambda fit: fit.likelihood)

    def classify(rows: Matrix) -> Matrix:
        moved = template.whitened(template.standard(rows)[:, template.features]) @ span - best.shift
        log_densities = _log_densities(sq_distances(moved, centres @ span), best.variance, span.shape[1])
        return softmax(log_densities + np.log(best.shares))

    kept, is_mixed = _typical_rows(points, centres, best), _is_arranged(points, centres, best.memberships)
    Z, memberships = Z[kept], best.memberships[kept]
    expected = memberships.mean(axis=0) @ template.means
    if good and best is not in_place:
        gains = _gains(template, Z, memberships)
        shift = (Z.mean(axis=0) - gains * expected) * template.spreads + (1 - gains) * template.centre
        return Alignment(shift, gains, classify, True)
    if good and not is_mixed:  # to move them would make a class nearby look like a known one
        return Alignment(np.zeros(len(expected)), np.ones(len(expected)), classify, True)
    shift, noise = Z.mean(axis=0) - expected, _noise(template, memberships)
    trust = 1 - noise / max(np.mean(shift**2), noise)  # James and Stein
    return Alignment(trust * shift * template.spreads, np.ones(len(shift)), classify, bool(good))


def are_centred(means: Vector, spreads: Vector, n_rows: int) -> bool:
    """Whether most columns were centred on these very rows."""
    errors = np.abs(means[spreads > 0]) / spreads[spreads > 0] * np.sqrt(n_rows)
    return len(errors) > 1 and bool(np.quantile(errors, 0.5, method="higher") < NO_CHANCE)


def are_own_components(X: Table, columns: Indices) -> bool:
    """Whether these columns come from a PCA of these very rows. No shift or gain aligns its axes to another's."""
    values = np.nan_to_num(dense(X[:, columns[:MOST_AXES]]))
    if not are_centred(*means_and_spreads(values), len(values)):
        return False
    correlations = np.corrcoef(values[:, values.any(axis=0)].T)
    return bool(np.abs(np.triu(correlations, 1)).max() * np.sqrt(len(values)) < 10 * NO_CHANCE)


class _Fit(NamedTuple):
    shift: Vector
    variance: float
    shares: Vector
    memberships: Matrix
    likelihood: float  # the mean of its logarithm


def _fit_shift(points: Matrix, centres: Matrix, start: Vector | None) -> _Fit:
    """EM for Student t classes with these centres, moved by one shift, with one variance and any shares.

    Without a `start`, the shift stays at none.
    """
    n_axes, shares = points.shape[1], np.full(len(centres), 1 / len(centres))
    shift = np.zeros(n_axes) if start is None else start
    variance = max(sq_distances(points - shift, centres).min(axis=1).mean() / n_axes, 1)
    for _ in range(N_STEPS):
        sq = sq_distances(points - shift, centres)
        memberships, likelihoods = softmax_and_log_total(_log_densities(sq, variance, n_axes) + np.log(shares))
        weights = memberships * (DEGREES + n_axes) / (DEGREES + sq / variance)
        if start is not None:
            shift = (weights.sum(axis=1) @ points - weights.sum(axis=0) @ centres) / weights.sum()
        shares = (memberships.sum(axis=0) + 1) / (len(points) + len(centres))
        variance = max(np.sum(weights * sq) / points.size, 1)
    return _Fit(shift, variance, shares, memberships, float(likelihoods.mean()))


def _log_densities(sq: Matrix, variance: float, n_axes: int) -> Matrix:
    return -(DEGREES + n_axes) / 2 * np.log1p(sq / variance / DEGREES) - n_axes / 2 * np.log(variance)


def _is_arranged(points: Matrix, centres: Matrix, memberships: Matrix) -> bool:
    """Whether the rows fall into several classes that lie to each other as the known ones do."""
    weights = memberships[:, memberships.sum(axis=0) > 2]
    sizes = weights.sum(axis=0)
    if len(sizes) < 2:
        return False
    shares, found, known = sizes / sizes.sum(), centroids(points, weights), centres[memberships.sum(axis=0) > 2]
    noise = shares @ centroids(sq_distances(points, found), weights).diagonal() * (len(sizes) - 1) / sizes.sum()
    found, known = found - shares @ found, known - shares @ known
    of_known, of_both, of_found = (shares @ np.sum(product, axis=1) for product in (known**2, known * found, found**2))
    is_as_wide = of_both > LEAST_AGREEMENT * of_known
    is_parallel = of_both**2 > LEAST_AGREEMENT**2 * of_known * (of_found - noise)
    return bool(of_known > LEAST_MIX and is_as_wide and is_parallel)


def _typical_rows(points: Matrix, centres: Matrix, fit: _Fit) -> Mask:
    """Rows of an unknown class would pass for a shift, and the features that set them apart for gains."""
    residuals = points - fit.memberships @ centres
    distances = np.linalg.norm(residuals - np.median(residuals, axis=0), axis=1)
    return distances <= np.median(distances) + FENCE * (np.median(distances) - np.quantile(distances, 0.25))


def _noise(template: Template, memberships: Matrix) -> float:
    """The variance that sampling gives an estimated shift, in each direction."""
    return float(1 / len(memberships) + memberships.mean(axis=0) ** 2 @ (1 / template.sizes))


def _is_small(template: Template, Z: Matrix, memberships: Matrix) -> bool:
    """Whether the rows lie at their classes, but for noise and a small part of the way to the next class."""
    shares, centres = memberships.mean(axis=0), template.whitened(template.contrasts)
    shift = template.whitened((Z.mean(axis=0) - shares @ template.means)[template.features])
    between = sq_distances(centres, centres) + np.diag(np.full(len(centres), np.inf if len(centres) > 1 else 0))
    allowed = max(SMALL_SHIFT**2 * shares @ between.min(axis=1), 1)
    return bool(shift @ shift <= allowed + _noise(template, memberships) * (len(shift) + 3 * np.sqrt(2 * len(shift))))


def _gains(template: Template, Z: Matrix, memberships: Matrix) -> Vector:
    """Each feature's spread over the one that these shares imply, shrunk by empirical Bayes as far as it is noise."""
    shares = memberships.mean(axis=0)
    expected = 1 + shares @ (template.means - shares @ template.means) ** 2
    varies = Z.var(axis=0) > TINY
    squares = (Z[:, varies] - Z[:, varies].mean(axis=0)) ** 2
    logs = np.log(squares.mean(axis=0) / expected[varies]) / 2
    kurtosis = squares.var(axis=0) / squares.mean(axis=0) ** 2
    noise = kurtosis / 4 * (1 / len(Z) + 1 / template.sizes.sum())
    common = np.median(logs)
    # The median of a squared standard normal is 0.455.
    signal = max(np.median((logs - common) ** 2) / 0.455 - np.median(noise), 0)
    gains = np.ones(Z.shape[1])
    gains[varies] = np.exp(common + (logs - common) * signal / (signal + noise + TINY))
    return gains
