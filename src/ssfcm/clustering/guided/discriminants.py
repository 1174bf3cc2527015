"""Two maps that send each class towards its own corner of a simplex, by ridge regression on the labelled rows."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.geometry import TINY, one_hot, sq_distances
from ssfcm.clustering.guided.table import PreparedTable

# Penalties are in units of a labelled row's mean squared length.
LINEAR_PENALTY, KERNEL_PENALTY = 0.3, 0.5
WHITENING_SHRINKAGE = 0.2
KERNEL_FEATURES = 200
KERNEL_SHARPNESS = 1.0  # the kernel is exp(-this) at the rows' root mean squared distance from their mean


class LinearMap(NamedTuple):
    coefficients: Matrix  # (d, classes)
    intercepts: Vector

    def apply(self, Z: Matrix) -> Matrix:
        return Z @ self.coefficients + self.intercepts


class KernelMap(NamedTuple):
    """A linear map of a row's Gaussian similarities to a few landmarks."""

    features: Indices
    scales: Vector
    landmarks: Matrix  # (m, features), scaled
    coefficients: Matrix  # (m, classes)
    intercepts: Vector

    def apply(self, Z: Matrix) -> Matrix:
        similarities = np.exp(-sq_distances(Z[:, self.features] * self.scales, self.landmarks))
        return similarities @ self.coefficients + self.intercepts


def ridge(rows: Matrix, targets: Matrix, penalty: float) -> LinearMap:
    """Ridge regression with a free intercept, solved in the smaller of its two forms."""
    mean_row, mean_target = rows.mean(axis=0), targets.mean(axis=0)
    rows, targets = rows - mean_row, targets - mean_target
    is_wide = rows.shape[1] > len(rows)
    gram = rows @ rows.T if is_wide else rows.T @ rows
    gram[np.diag_indices_from(gram)] += penalty * np.trace(gram) / len(rows) + TINY
    factor = cho_factor(gram, check_finite=False)
    coefficients = rows.T @ cho_solve(factor, targets) if is_wide else cho_solve(factor, rows.T @ targets)
    return LinearMap(coefficients, mean_target - mean_row @ coefficients)


def fit_linear_map(table: PreparedTable, codes: Indices, n_classes: int) -> LinearMap:
    """Ridge regression once the scatter of all rows is whitened, so that no large factor hides a small contrast."""
    variances = table.axis_variances
    floor = WHITENING_SHRINKAGE * (variances @ variances) / (table.variances.sum() + TINY) + TINY
    leftover = max(table.variances.sum() - variances.sum(), 0) / max(min(table.Z.shape) - len(variances), 1)
    stretches = np.sqrt((leftover + floor) / (variances + floor))

    def whiten(rows: Matrix) -> Matrix:
        return rows + (rows @ table.axes.T * (stretches - 1)) @ table.axes

    labelled = codes >= 0
    fitted = ridge(whiten(table.Z[labelled]), one_hot(codes[labelled], n_classes), LINEAR_PENALTY)
    return LinearMap(whiten(fitted.coefficients.T).T, fitted.intercepts)


def fit_kernel_map(table: PreparedTable, codes: Indices, n_classes: int, relevance: Vector) -> KernelMap:
    """Kernel ridge regression on the most relevant features, in the Nyström approximation."""
    features = table.strongest_features(relevance, KERNEL_FEATURES)
    sq_spread = relevance[features] ** 2 @ table.variances[features] + TINY
    scales = relevance[features] * np.sqrt(KERNEL_SHARPNESS / sq_spread)
    landmarks = table.landmarks[:, features] * scales
    root = np.linalg.cholesky(np.exp(-sq_distances(landmarks, landmarks)) + 1e-6 * np.eye(len(landmarks)))

    labelled = codes >= 0
    similarities = np.exp(-sq_distances(table.Z[labelled][:, features] * scales, landmarks))
    embedded = solve_triangular(root, similarities.T, lower=True, check_finite=False).T
    fitted = ridge(embedded, one_hot(codes[labelled], n_classes), KERNEL_PENALTY)
    coefficients = solve_triangular(root.T, fitted.coefficients, check_finite=False)
    return KernelMap(features, scales, landmarks, coefficients, fitted.intercepts)
