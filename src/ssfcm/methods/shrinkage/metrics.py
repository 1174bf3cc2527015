"""The metrics that go into a blend, each scaled so that the fitted rows have a total variance of 1 in it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ssfcm.learners.base import LinearMetric
from ssfcm.learners.coordinates import Standardised, principal_axes
from ssfcm.learners.gdml import MAX_DENSE_FEATURES
from ssfcm.methods.clusters import finite
from ssfcm.utils.arrays import Matrix, Vector

LINEAR_TOLERANCE = 1e-6  # as a share of the transformed rows' spread


@dataclass(frozen=True)
class Diagonal:
    """A weight on the square of each standardised column."""

    weights: Vector


@dataclass(frozen=True)
class Embedded:
    """The fitted rows (n, k), placed so that their Euclidean distances are the metric's."""

    points: Matrix


@dataclass(frozen=True)
class Linear(Embedded):
    """With the map (k, d) of the standardised columns that places them."""

    factor: Matrix


@dataclass(frozen=True)
class NonLinear(Embedded):
    """With the fitted transformer that places them, and the factor on its output."""

    transformer: Any
    scale: float


Metric = Diagonal | Embedded
Blend = Sequence[tuple[float, Metric]]  # a share of each metric's squared distances


def own_copy(estimator: Any, X: Matrix) -> Matrix:
    """A user's estimator may write to its argument. Ours do not."""
    return X if type(estimator).__module__.startswith("ssfcm.") else X.copy()


def raw_metric(table: Standardised) -> Diagonal:
    squares = (table.deviations / table.deviations.max()) ** 2
    return Diagonal(squares / squares.sum())


def standardised_metric(table: Standardised) -> Diagonal:
    return Diagonal(np.full(len(table.columns), 1 / len(table.columns)))


def learned_metric(learner: Any, X: Matrix, table: Standardised) -> Metric:
    """The metric of a fitted transformer, in the simplest form that gives the same distances among the rows of X."""
    points = finite(learner.transform(own_copy(learner, X)), "transformed rows")
    points = points - points.mean(axis=0)
    spread = float(np.linalg.norm(points)) / len(points) ** 0.5
    if spread == 0:
        raise ValueError("it maps every row to one point")
    for find_factor in (_stated_factor, _probed_factor):
        factor = find_factor(learner, X, table)
        if factor is None or not (isinstance(learner, LinearMetric) or _gives(factor, table, points)):
            continue
        if (factor != 0).sum(axis=1).max() <= 1:
            return Diagonal(((factor / spread) ** 2).sum(axis=0))
        return Linear(points / spread, (factor.toarray() if sparse.issparse(factor) else factor) / spread)
    return NonLinear(points / spread, learner, 1 / spread)


def _gives(factor: Any, table: Standardised, points: Matrix) -> bool:
    if factor.shape[0] != points.shape[1]:
        return False
    return bool(np.linalg.norm(table.rows @ factor.T - points) <= LINEAR_TOLERANCE * np.linalg.norm(points))


def _stated_factor(learner: Any, X: Matrix, table: Standardised) -> Any:
    components: Any = getattr(learner, "components_", None)
    if np.shape(components)[1:] != (X.shape[1],):
        return None
    if sparse.issparse(components):
        return (sparse.csr_array(components)[:, table.columns] * table.deviations).tocsr()
    return np.asarray(components, dtype=float).take(table.columns, axis=1) * table.deviations


def _probed_factor(learner: Any, X: Matrix, table: Standardised) -> Any:
    """What a step of one deviation along each column does to the output. LDA, for one, does not state its map."""
    blocks = []
    with suppress(Exception):  # a transformer that refuses such rows is not linear
        origin = finite(learner.transform(X[:1].copy()), "transformed rows")
        for first in range(0, len(table.columns), MAX_DENSE_FEATURES):
            block = slice(first, first + MAX_DENSE_FEATURES)
            columns = table.columns[block]
            probes = np.tile(X[0], (len(columns), 1))
            probes[np.arange(len(columns)), columns] += table.deviations[block]
            blocks.append(sparse.csr_array(finite(learner.transform(probes), "transformed rows") - origin))
        return sparse.vstack(blocks).T.tocsr()
    return None


def blended_points(blend: Blend, table: Standardised) -> Matrix:
    """The fitted rows, with squared distances that are the blend's sum. The columns of the table come first."""
    parts = [np.sqrt(share) * metric.points for share, metric in blend if not isinstance(metric, Diagonal)]
    if len(parts) < len(blend):
        parts.insert(0, table.rows * np.sqrt(_diagonal_weights(blend)))
    return np.hstack(parts)


def output_points(blend: Blend, table: Standardised) -> Matrix:
    """The same in the columns that `transform` would give, for a clusterer to which the axes matter."""
    if table.n_features > MAX_DENSE_FEATURES or not all(isinstance(metric, Diagonal | Linear) for _, metric in blend):
        return blended_points(blend, table)
    return table.rows @ _symmetric_root(blend)


def compressed(metric: Metric, table: Standardised) -> Metric:
    """The same distances among the fitted rows of a wide table, in no more columns than there are rows."""
    if not isinstance(metric, Diagonal):
        return metric
    used = np.flatnonzero(metric.weights)
    points = table.rows.take(used, axis=1) * np.sqrt(metric.weights[used])
    if len(used) > len(points):
        squares, vectors = np.linalg.eigh(points @ points.T)
        points = vectors * np.sqrt(np.maximum(squares, 0))
    return Embedded(points)


def blended_components(blend: Blend, table: Standardised) -> Any:
    """The linear part of a blend as one map of the caller's columns: (d, d), or sparse and taller on a wide table."""
    weights = _diagonal_weights(blend)
    factors = [np.sqrt(share) * metric.factor for share, metric in blend if isinstance(metric, Linear)]
    columns, d = table.columns, table.n_features
    diagonal = sparse.csr_array((np.sqrt(weights) / table.deviations, (columns, columns)), shape=(d, d))
    if not factors:
        return diagonal if d > MAX_DENSE_FEATURES else diagonal.toarray()
    if d > MAX_DENSE_FEATURES:
        # The folds' maps largely overlap. Their principal axes keep every distance among the fitted rows.
        stacked = np.vstack(factors)
        axes, _ = principal_axes(table.rows @ stacked.T)
        return sparse.vstack([diagonal, _full_rows(axes.T @ stacked, table)], format="csr")
    components = np.zeros((d, d))
    components[columns] = table.to_caller(_symmetric_root(blend))
    return components


def _symmetric_root(blend: Blend) -> Matrix:
    """Of all factors of a linear blend, this one keeps each output column closest to its own feature."""
    gram = np.diag(_diagonal_weights(blend))
    gram += sum(share * metric.factor.T @ metric.factor for share, metric in blend if isinstance(metric, Linear))
    squares, axes = np.linalg.eigh(gram)
    return (axes * np.sqrt(np.maximum(squares, 0))) @ axes.T


def _full_rows(factor: Matrix, table: Standardised) -> Any:
    """`table.to_caller(factor)` as a sparse array, built without searching it for zeros."""
    height, width = factor.shape
    entries = (factor / table.deviations).ravel(), np.tile(table.columns, height), width * np.arange(height + 1)
    return sparse.csr_array(entries, shape=(height, table.n_features))


def apply_components(components: Any, X: Matrix) -> Matrix:
    """`X @ components.T`. The rows below a sparse diagonal are full, and multiply far faster as a dense array."""
    if not sparse.issparse(components):
        return X @ components.T
    d = X.shape[1]
    return np.hstack([X * components.diagonal(), X @ components[d:].toarray().T])


def _diagonal_weights(blend: Blend) -> Vector:
    return np.sum([share * metric.weights for share, metric in blend if isinstance(metric, Diagonal)], axis=0)
