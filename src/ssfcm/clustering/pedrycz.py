"""The iteration of Pedrycz and Waletzky 1997 under each distance. Equations are numbered as in Lai et al. 2014."""

from typing import NamedTuple

import numpy as np

from ssfcm.clustering import kernels
from ssfcm.clustering.blocks import Blocks
from ssfcm.clustering.cmeans import CMeans, weighted_means
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.compiling import compiled

COVARIANCE_SHRINKAGE = 1e-3  # of each fuzzy covariance, towards that of all the rows


class LabelTerm(NamedTuple):
    """`targets` holds f b: a row for each class, and a last one, which code -1 selects, for the unlabelled rows."""

    codes: Indices
    targets: Matrix
    alpha: float
    exact: bool  # move the centres to the minimum of (9), rather than by (10)

    def memberships(self, by_distance: Matrix, codes: Indices) -> Matrix:
        """(11), from distance-only memberships (n, c)."""
        targets = self.targets[codes]
        share = 1 + self.alpha * (1 - targets.sum(axis=1, keepdims=True))
        return (share * by_distance + self.alpha * targets) / (1 + self.alpha)


@compiled(nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
def _weigh(
    by_distance: Matrix, sq: Matrix, codes: Indices, targets: Matrix, alpha: float, exact: bool, weights: Matrix
) -> float:
    """Fill `weights` (c, n) with each row's weight in each centre, and return (9)."""
    pull, objective = alpha / (1 + alpha), 0.0
    shares = (1 - pull * targets.sum(axis=1))[codes]
    for j in range(len(sq)):
        for i in range(len(codes)):
            target = targets[codes[i], j]
            u = shares[i] * by_distance[j, i] + pull * target
            cost = u * u + alpha * (u - target) * (u - target)
            objective += cost * sq[j, i]
            weights[j, i] = cost if exact else u * u
    return objective


class Supervised(CMeans):
    """Euclidean distance. `memberships` are those from distance alone, of which (11) is an affine function."""

    def __init__(self, data: Blocks, supervision: LabelTerm) -> None:
        super().__init__(data, supervision.targets.shape[1], m=2)
        self.supervision = supervision

    def centre_weights(self, k: int, sq: Matrix) -> tuple[Matrix, float, float]:
        weights, _, change = super().centre_weights(k, sq)
        codes, targets, alpha, exact = self.supervision
        objective = _weigh(self.memberships[k], sq, codes[self.data.slices[k]], targets, alpha, exact, weights)
        return weights, objective, change

    def start(self, first: Matrix) -> Matrix:
        """The centres (10) of starting memberships, given like `targets` as a row per code."""
        return self.means(first**2)

    def means(self, weights: Matrix) -> Matrix:
        """The means of the rows under weights that depend on the code alone."""
        codes, data = self.supervision.codes, self.data
        table = np.ascontiguousarray(weights.T)
        sums = data.map(lambda k: kernels.weighted_sums(data.block(k), table.take(codes[data.slices[k]], axis=1)))
        return weighted_means(np.sum(sums, axis=0), np.zeros(self.centres_shape))


class KernelSupervised(Supervised):
    def __init__(self, data: Blocks, supervision: LabelTerm, sq_width: float) -> None:
        super().__init__(data, supervision)
        self.sq_width = sq_width

    def sq_distances(self, block: Matrix, centres: Matrix) -> Matrix:
        return kernels.kernel_distances(super().sq_distances(block, centres), self.sq_width)

    def centre_weights(self, k: int, sq: Matrix) -> tuple[Matrix, float, float]:
        weights, objective, change = super().centre_weights(k, sq)
        if self.supervision.exact:
            weights *= 1 - sq / 2  # the distance is concave in |x - v|², so minimising its tangent lowers it
        return weights, objective, change


class GustafsonKessel(Supervised):
    """A fuzzy covariance per cluster, at unit determinant. `factors[j]` whitens cluster j; the blocks are whitened."""

    def __init__(self, data: Blocks, supervision: LabelTerm) -> None:
        super().__init__(data, supervision)
        c, rank = self.centres_shape
        self.factors = self._next_factors = np.tile(np.eye(rank), (c, 1, 1))

    def sq_distances(self, block: Matrix, centres: Matrix) -> Matrix:
        return factored_distances(block, centres, self.factors)

    def start(self, first: Matrix) -> Matrix:
        centres, codes, data = super().start(first), self.supervision.codes, self.data
        moments = data.map(lambda k: self._moments(data.block(k), first[codes[data.slices[k]]].T ** 2))
        self._next_factors = np.array([_factor(scatter) for scatter in _scatters(np.sum(moments, axis=0))])
        return centres

    def step(self, centres: Matrix) -> tuple[Matrix, float, float]:
        self.factors = self._next_factors

        def sweep(k: int) -> tuple[Matrix, float, float]:
            block = self.data.block(k)
            weights, objective, change = self.centre_weights(k, self.sq_distances(block, centres))
            return self._moments(block, weights), objective, change

        parts, objectives, changes = zip(*self.data.map(sweep), strict=True)
        moments = sum(parts[1:], parts[0])
        self._next_factors = self.factors.copy()
        for j, scatter in enumerate(_scatters(moments)):
            new, old = _factor(scatter), self.factors[j]
            # A shrunk covariance is not quite the minimiser, so the exact update takes it only if it helps.
            if not self.supervision.exact or np.vdot(new, scatter @ new) <= np.vdot(old, scatter @ old):
                self._next_factors[j] = new
        return weighted_means(moments[:, -1], centres), sum(objectives), max(changes)

    def _moments(self, block: Matrix, weights: Matrix) -> Matrix:
        """Per cluster, the weighted sum of the outer products of (x, 1): (c, rank + 1, rank + 1)."""
        extended = np.vstack([block, np.ones(block.shape[1])])
        return np.array([(rows := extended * np.sqrt(weight)) @ rows.T for weight in weights])


def _scatters(moments: Matrix) -> Matrix:
    sums, totals = moments[:, -1, :-1], np.maximum(moments[:, -1:, -1:], np.finfo(float).tiny)
    return (moments[:, :-1, :-1] - sums[:, :, None] * sums[:, None, :] / totals) / totals


def _factor(covariance: Matrix) -> Matrix:
    """F with unit determinant such that F @ F.T is proportional to the inverse of the shrunk covariance."""
    variances, axes = np.linalg.eigh(covariance)
    logs = np.log((1 - COVARIANCE_SHRINKAGE) * np.maximum(variances, 0) + COVARIANCE_SHRINKAGE)
    return axes * np.exp((logs.sum() / max(len(logs), 1) - logs) / 2)


def factored_distances(block: Matrix, centres: Matrix, factors: Matrix) -> Matrix:
    """|(x - v_j) @ factors[j]|² for a (rank, n) block: (c, n)."""
    result = np.empty((len(centres), block.shape[1]))
    for j, (centre, factor) in enumerate(zip(centres, factors, strict=True)):
        mapped = factor.T @ (block - centre[:, None])
        np.einsum("ij,ij->j", mapped, mapped, out=result[j])
    return result
