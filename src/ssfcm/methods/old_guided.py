"""Frozen predictors for the GuidedFCM models of ssfcm 0.1 and 0.2. They give what `ssfcm predict` asks, and no more.

They share no code with today's estimator, so that a stored model keeps its predictions whatever becomes of that.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.utils.extmath import randomized_svd

from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.moments import Table, dense

_BLOCK_CELLS = 2_000_000


class _Stored:
    def __init__(self, attributes: dict[str, Any]) -> None:
        self.stored = attributes
        self.classes_, self.feature_weights_ = attributes["classes_"], attributes["feature_weights_"]


class Guided01(_Stored):
    """Prototypes in one metric. It was given dense tables without gaps."""

    def predict_proba(self, X: Matrix) -> Matrix:
        stored = self.stored
        scores = stored["prototype_log_weights_"] - np.log(1 + self._sq_in_radii(X)) / (stored["m_"] - 1)
        owners = stored["prototype_clusters_"]
        return softmax(scores, axis=1) @ (owners[:, None] == np.arange(owners.max() + 1))

    def predict_outliers(self, X: Matrix) -> NDArray[np.bool_]:
        scales = self.stored["plain_scales_"]
        plain = _sq_distances(self._linear(X) * scales, self._linear(self.stored["prototypes_"]) * scales)
        distances = np.sqrt(np.column_stack([self._sq_in_radii(X).min(axis=1), plain.min(axis=1)]))
        return np.asarray((distances > self.stored["outlier_limits_"]).any(axis=1))

    def _linear(self, X: Matrix) -> Matrix:
        return _linear(X, self.stored["feature_locations_"], self.stored["feature_spreads_"])

    def _sq_in_radii(self, X: Matrix) -> Matrix:
        stored = self.stored
        rows, prototypes = np.arcsinh(self._linear(X)), np.arcsinh(self._linear(stored["prototypes_"]))

        def stretched(scaled: Matrix) -> Matrix:
            offsets = (scaled - prototypes[0]) * stored["feature_scales_"]
            return offsets + (offsets @ stored["axes_"].T * (stored["axis_stretches_"] - 1)) @ stored["axes_"]

        return _sq_distances(stretched(rows), stretched(prototypes)) / stored["prototype_radii_"] ** 2


class Guided02(_Stored):
    """A mixture of Student t clusters, whose labelled classes share their part by four weighted distances."""

    def predict_proba(self, X: Table, batch: NDArray[Any] | None = None) -> Matrix:
        return self._map(self._memberships, X, batch)

    def predict_outliers(self, X: Table, batch: NDArray[Any] | None = None) -> NDArray[np.bool_]:
        (limits,) = self._parts("typicality", "limits")
        return np.asarray((self._map(self._distances, X, batch) > limits).any(axis=1))

    def predict_typicality(self, X: Table, batch: NDArray[Any] | None = None) -> Vector:
        (quantiles,), distances = self._parts("typicality", "quantiles"), self._map(self._distances, X, batch)
        nearer = [np.interp(distances[:, k], quantiles[:, k] + 1e-6, np.linspace(0, 1, 101)) for k in range(2)]
        return 1 - np.maximum(*nearer) ** max(np.count_nonzero(quantiles[-1]), 1)

    def _parts(self, owner: str, names: str) -> list[Any]:
        return [self.stored[f"model_{owner}_{name}_"] for name in names.split()]

    def _map(self, work: Callable[[Matrix], Matrix], X: Table, batch: NDArray[Any] | None) -> Matrix:
        """`work` of the prepared rows, a block at a time."""
        (columns,) = self._parts("preparation", "columns")
        shifts, codes = np.zeros((1, len(columns))), np.zeros(X.shape[0], dtype=np.intp)
        if batch is not None and "model_batches_names_" in self.stored:
            names, codes = np.unique(batch, return_inverse=True)
            shifts = np.array([self._shift(name, X, np.flatnonzero(codes == k)) for k, name in enumerate(names)])
        step = max(1, _BLOCK_CELLS // X.shape[1])
        blocks = (slice(start, start + step) for start in range(0, X.shape[0], step))
        return np.vstack([work(self._prepared(dense(X[rows])[:, columns] - shifts[codes[rows]])) for rows in blocks])

    def _prepared(self, X: Matrix) -> Matrix:
        locations, spreads, means, factors, loadings = self._parts(
            "preparation", "locations spreads means factors loadings"
        )
        Z = (np.arcsinh(_linear(X, locations, spreads)) - means) * factors
        for row in np.flatnonzero(np.isnan(Z).any(axis=1)):
            gaps = np.isnan(Z[row])
            seen = loadings[:, ~gaps]
            Z[row, gaps] = np.linalg.solve(seen @ seen.T + np.eye(len(seen)), seen @ Z[row, ~gaps]) @ loadings[:, gaps]
        return Z

    def _log_densities(self, owner: str, Z: Matrix) -> Matrix:
        metric, centres, sq_radii, log_weights, exponent = self._parts(
            owner, "metric centres sq_radii log_weights exponent"
        )
        return log_weights - exponent * np.log1p(_sq_distances(Z @ metric, centres) / sq_radii)

    def _memberships(self, Z: Matrix) -> Matrix:
        memberships = softmax(self._log_densities("clusters", Z), axis=1)
        if "model_classes_log_shares_" not in self.stored:
            return memberships
        (log_shares,), terms = self._parts("classes", "log_shares"), []
        for owner in ("classes_principal", "classes_relevant"):
            log_densities = self._log_densities(owner, Z)[:, : len(log_shares)]
            terms.append(-10 * np.log1p((log_densities.max(axis=1, keepdims=True) - log_densities) / 10))
        coefficients, intercepts = self._parts("classes_linear", "coefficients intercepts")
        terms.append(Z @ coefficients + intercepts)
        features, scales, landmarks, coefficients, intercepts = self._parts(
            "classes_kernel", "features scales landmarks coefficients intercepts"
        )
        terms += [np.exp(-_sq_distances(Z[:, features] * scales, landmarks)) @ coefficients + intercepts, log_shares]
        scores = sum(weight * term for weight, term in zip(self.stored["model_weights_"], terms, strict=True))
        of_classes = memberships[:, : len(log_shares)]
        of_classes[:] = softmax(scores, axis=1) * of_classes.sum(axis=1, keepdims=True)
        return memberships

    def _distances(self, Z: Matrix) -> Matrix:
        """(n, 2): to the nearest cluster in the learned metric, and in plain standard deviations."""
        metric, centres, sq_radii = self._parts("typicality_learned", "metric centres sq_radii")
        scales, plain_centres = self._parts("typicality_plain", "scales centres")
        means, factors = self._parts("preparation", "means factors")
        learned = _sq_distances(Z @ metric, centres) / sq_radii
        plain = _sq_distances(np.sinh(Z / factors + means) * factors * scales, plain_centres)
        return np.sqrt(np.column_stack([learned.min(axis=1), plain.min(axis=1)]))

    def _shift(self, name: str, X: Table, rows: NDArray[Any]) -> Vector:
        """A batch's shift as it was fitted or, for a batch that is new, from its mutual neighbours among landmarks."""
        names, shifts, scales, landmarks = self._parts("batches", "names shifts scales landmarks")
        if name in names:
            return shifts[np.searchsorted(names, name)]
        if len(rows) < 3:
            return np.zeros(len(scales))
        columns, locations, spreads, means, factors = self._parts(
            "preparation", "columns locations spreads means factors"
        )
        rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), 400)).astype(np.intp)]
        filled = np.sinh(self._prepared(dense(X[rows])[:, columns]) / factors + means) * spreads + locations
        moving, fixed = filled - landmarks.mean(axis=0), landmarks - landmarks.mean(axis=0)
        projection = (_principal_axes(np.vstack([moving - moving.mean(axis=0), fixed]) * scales) * scales).T
        starts = np.zeros(projection.shape[1]), (moving @ projection).mean(axis=0)
        matches = [_match(moving @ projection, fixed @ projection, start) for start in starts]
        least_misfit = min(misfit for _, _, misfit in matches)
        pairs, _, _ = min((match for match in matches if match[2] <= 1.1 * least_misfit), key=lambda match: match[1])
        return (pairs.sum(axis=1) @ moving - pairs.sum(axis=0) @ fixed) / pairs.sum()


def _match(moving: Matrix, fixed: Matrix, shift: Vector) -> tuple[NDArray[np.bool_], float, float]:
    """The mutual neighbours once they settle, the squared length of their shift, and the misfit that is left."""
    n_fixed, n_moving = (max(1, round(0.15 * len(side))) for side in (fixed, moving))
    pairs = np.zeros((len(moving), len(fixed)), dtype=bool)
    for _ in range(30):
        sq = _sq_distances(moving - shift, fixed)
        mutual = (sq <= np.sort(sq, axis=1)[:, [n_fixed - 1]]) & (sq <= np.sort(sq, axis=0)[[n_moving - 1]])
        if np.array_equal(mutual, pairs):
            break
        pairs = mutual
        shift = (pairs.sum(axis=1) @ moving - pairs.sum(axis=0) @ fixed) / pairs.sum()
    return pairs, float(shift @ shift), float(min(sq.min(axis=1).mean(), sq.min(axis=0).mean()))


def _principal_axes(centred: Matrix) -> Matrix:
    if centred.shape[1] <= 32:
        return np.linalg.eigh(centred.T @ centred)[1].T[::-1][:15]
    return randomized_svd(centred, min(15, max(len(centred) // 5, 1)), n_oversamples=8, n_iter=2, random_state=0)[2]


def _linear(X: Matrix, locations: Vector, spreads: Vector) -> Matrix:
    return np.clip((X - locations) / spreads, -1e100, 1e100)


def _sq_distances(rows: Matrix, centres: Matrix) -> Matrix:
    return np.maximum((rows**2).sum(axis=1)[:, None] - 2 * rows @ centres.T + (centres**2).sum(axis=1), 0)
