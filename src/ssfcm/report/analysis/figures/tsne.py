"""A neighbour map by t-SNE (van der Maaten and Hinton 2008).

For a few hundred points, exact gradients take under half the time of scikit-learn's tree.
"""

import numpy as np
from scipy.special import entr

from ssfcm.utils.arrays import Matrix
from ssfcm.utils.geometry import TINY, softmax, sq_distances

_MOST_EMBEDDED = 600  # rows; more would take longer than the rest of the report
_PERPLEXITY, _N_NEIGHBOURS = 20, 5
_LEARNING_RATE = 50
_STAGES = ((100, 12, 0.5), (250, 1, 0.8))  # steps, exaggeration and momentum


def neighbour_embedding(points: Matrix) -> Matrix:
    """t-SNE of the first rows, which are in random order. Each other row is set among its nearest of them.

    `points` are principal components, the widest first.
    """
    points = points.astype(np.float64) / (points[:, 0].std() + TINY)
    first, rest = points[:_MOST_EMBEDDED], points[_MOST_EMBEDDED:]
    plane = _descend(_affinities(first, min(_PERPLEXITY, len(first) / 4)), 1e-4 * first[:, :2])
    if not len(rest):
        return plane
    sq = sq_distances(first, rest).T
    nearest = np.argsort(sq, axis=1)[:, :_N_NEIGHBOURS]
    # A mean of neighbours on two islands would fall into the sea, so those far from the nearest one count for little.
    apart = np.linalg.norm(plane[nearest] - plane[nearest[:, :1]], axis=2)
    weights = np.exp(-((apart / (0.06 * np.ptp(plane) + TINY)) ** 2)) / (
        np.take_along_axis(sq, nearest, 1) ** 0.5 + TINY
    )
    return np.vstack([plane, (weights[..., None] * plane[nearest]).sum(axis=1) / weights.sum(axis=1, keepdims=True)])


def _affinities(points: Matrix, perplexity: float) -> Matrix:
    """Joint probabilities (n, n). Each row's bandwidth is found by bisection, among its nearest rows."""
    sq = sq_distances(points, points).T
    np.fill_diagonal(sq, np.inf)
    nearest = np.argsort(sq, axis=1)[:, : int(3 * perplexity)]
    sq, log_precisions = np.take_along_axis(sq, nearest, 1), np.zeros((len(points), 1))
    for step in 16 / 2.0 ** np.arange(16):
        shares = softmax(-sq * np.exp(log_precisions))
        log_precisions += step * np.sign(entr(shares).sum(axis=1, keepdims=True) - np.log(perplexity))
    conditional = np.zeros((len(points), len(points)))
    np.put_along_axis(conditional, nearest, shares, 1)
    return (conditional + conditional.T) / (2 * len(points))


def _descend(affinities: Matrix, start: Matrix) -> Matrix:
    """Gradient descent on the Kullback-Leibler divergence, with momentum and a gain for each coordinate."""
    plane, ones = start.astype(np.float32), np.ones((len(start), 1), np.float32)
    for n_steps, exaggeration, momentum in _STAGES:
        attraction, update, gains = (exaggeration * affinities).astype(np.float32), np.zeros_like(plane), ones
        for _ in range(n_steps):
            lengths = np.sum(plane**2, axis=1, keepdims=True)
            kernel = np.hstack([plane, lengths + 1, ones]) @ np.hstack([-2 * plane, ones, lengths]).T
            np.reciprocal(kernel, out=kernel)  # 1 / (1 + d**2)
            np.fill_diagonal(kernel, 0)
            forces = kernel / -kernel.sum()
            forces += attraction
            forces *= kernel
            pulls = forces @ np.hstack([plane, ones])
            gradient = 4 * (pulls[:, 2:] * plane - pulls[:, :2])
            gains = np.where(update * gradient < 0, gains + 0.2, np.maximum(0.8 * gains, 0.01))
            update = momentum * update - _LEARNING_RATE * gains * gradient
            plane = plane + update
    return plane
