"""Coordinates in which the Mahalanobis distance is the Euclidean one."""

from typing import NamedTuple

import numpy as np

from ssfcm.clustering.blocks import Blocks
from ssfcm.utils.arrays import Matrix, Vector


class Whitening(NamedTuple):
    """z = (x - mean) @ forward has unit covariance, and x = z @ backward + mean. x is in the units of the blocks."""

    mean: Vector
    forward: Matrix  # (d, rank); forward @ forward.T is a generalised inverse of the covariance
    backward: Matrix


def column_moments(data: Blocks) -> tuple[Vector, Vector]:
    """The mean and variance of each column, in the units of the blocks."""
    mean = np.sum(data.map(lambda k: data.block(k).sum(axis=1)), axis=0) / data.n_rows

    def squares(k: int) -> Vector:
        centred = data.block(k) - mean[:, None]
        return np.einsum("ij,ij->i", centred, centred)

    return mean, np.sum(data.map(squares), axis=0) / data.n_rows


def whiten(data: Blocks, precision: float) -> Whitening:
    """Whiten the blocks, dropping the directions that rounding to relative `precision` could account for."""
    mean, variance = column_moments(data)
    # Each column is measured in its own rounding noise, so the rank depends on no column's units.
    magnitude = (np.abs(data.origin) + data.reach) / data.unit
    noise = 0.1 * np.sqrt(precision * variance) + 8 * precision * magnitude
    noise = np.where(variance > 0, noise, 1.0)

    def triangle(k: int) -> Matrix:  # QR keeps the digits that forming the covariance would square away
        return np.asarray(np.linalg.qr(((data.block(k) - mean[:, None]) / noise[:, None]).T, mode="r"))

    _, singular, axes = np.linalg.svd(np.vstack(data.map(triangle)), full_matrices=False)
    deviations = singular / np.sqrt(max(data.n_rows - 1, 1))
    axes, deviations = axes[deviations > 1] * (variance > 0), deviations[deviations > 1]
    result = Whitening(mean, axes.T / deviations / noise[:, None], axes * deviations[:, None] * noise)

    def transform(block: Matrix) -> Matrix:
        block[: len(axes)] = result.forward.T @ (block - mean[:, None])
        return block[: len(axes)]

    data.transform(transform, len(axes))
    return result
