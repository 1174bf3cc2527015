"""Starts for the iteration: prototypes within the labelled classes, and clusters that have no label."""

import copy
from collections.abc import Callable
from operator import attrgetter

import numpy as np
from numpy.random import RandomState
from scipy.optimize import linear_sum_assignment

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.alternation import Partition, alternate, default_shrinkage
from ssfcm.clustering.guided.model import one_hot, sq_distances
from ssfcm.clustering.guided.sample import Guide, Space
from ssfcm.clustering.starts import first_lowest, spread_centres

N_STARTS = 6
N_SPLITS = 6
TRIAL_STEPS = 8
STEPS, TOLERANCE = 40, 1e-3


def halve(rows: Matrix) -> Indices:
    """Which rows lie beyond their mean along their first principal axis."""
    centred = rows - rows.mean(axis=0)
    direction = centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(8):
        direction = centred @ direction @ centred
        direction /= np.linalg.norm(direction) or 1
    return centred @ direction > 1e-9


def split_classes(space: Space, guide: Guide, counts: Indices) -> tuple[Matrix, Indices]:
    """Memberships of the labelled rows, and owners, for up to `counts` prototypes in each class."""
    parts: list[Indices] = []
    for code, count in enumerate(counts):
        pieces = [np.flatnonzero(guide.codes == code)]
        for _ in range(count - 1):
            widest = first_lowest([-len(piece) * space.inside[piece].var(axis=0).sum() for piece in pieces])
            beyond = halve(space.inside[pieces[widest]])
            if beyond.any():
                pieces[widest : widest + 1] = pieces[widest][beyond], pieces[widest][~beyond]
        parts += pieces
    memberships = np.zeros((len(guide.codes), len(parts)), order="F")
    for column, part in enumerate(parts):
        memberships[part, column] = 1
    return memberships, guide.codes[[part[0] for part in parts]]


def settle(space: Space, guide: Guide, memberships: Matrix, owners: Indices, steps: int = STEPS) -> Partition:
    return alternate(space, guide, memberships, owners, default_shrinkage(space, guide), steps, TOLERANCE)


def labels_are_scarce(guide: Guide) -> bool:
    """Whether the classes have under two labelled rows each: too few to place them without a search."""
    return len(guide.labelled) < 2 * guide.n_classes


def k_means(rows: Matrix, centres: Matrix, weights: Vector, known: Matrix) -> Matrix:
    """Crisp memberships after a few steps. Rows with any `known` membership, of the first centres, keep it."""
    held = np.flatnonzero(known.any(axis=1))
    fixed = np.pad(known[held], ((0, 0), (0, len(centres) - known.shape[1])))
    for _ in range(TRIAL_STEPS):
        memberships = one_hot(sq_distances(rows, centres).argmin(axis=1), len(centres))
        memberships[held] = fixed
        pulls = memberships * weights[:, None]
        centres = (pulls.T @ rows + 1e-10 * centres) / (pulls.sum(axis=0)[:, None] + 1e-10)
    return memberships


class Search:
    """Finds the clusters beyond the labelled classes, whose prototypes start from `known` memberships (n, p)."""

    def __init__(self, space: Space, guide: Guide, known: Matrix, owners: Indices, rng: RandomState) -> None:
        self.space, self.guide, self.owners, self.rng = space, guide, owners, rng
        self.known = known * (guide.codes >= 0)[:, None]
        self.views = [space.inside, self._whitened()]

    def reweighted(self, weights: Vector) -> "Search":
        """The same search, with other weights on the rows."""
        other = copy.copy(self)
        other.guide = self.guide._replace(weights=weights)
        return other

    def _whitened(self) -> Matrix:
        """The rows in units of the differences between rows that are known to belong together."""
        rows, labelled, must = self.space.inside, self.guide.labelled, self.guide.links.must_link
        residuals = rows[labelled] - self.known[labelled] @ self._known_centres(rows)
        residuals = np.vstack([residuals, (rows[must[:, 0]] - rows[must[:, 1]]) / np.sqrt(2)])
        variances, rotation = np.linalg.eigh(residuals.T @ residuals)
        return rows @ rotation / np.sqrt(variances + variances.sum() / max(len(residuals), 1) + 1e-6)

    def _known_centres(self, rows: Matrix) -> Matrix:
        return self.known.T @ rows / (self.known.sum(axis=0)[:, None] + 1e-10)

    def _seeded(self, rows: Matrix, n_prototypes: int) -> Matrix:
        """A few steps of k-means from k-means++, with the labelled rows held."""
        centres = spread_centres(rows, n_prototypes, self.rng, self._known_centres(rows))
        return k_means(rows, centres, self.guide.weights, self.known)

    def _matched(self, rows: Matrix, n_clusters: int) -> Matrix:
        """k-means that ignores the labels, then a cluster for each class: a start that one odd label cannot spoil."""
        memberships = k_means(rows, spread_centres(rows, n_clusters, self.rng), self.guide.weights, self.known[:, :0])
        matched = linear_sum_assignment(self.known.T @ memberships, maximize=True)[1]
        return memberships[:, np.concatenate([matched, np.setdiff1d(np.arange(n_clusters), matched)])]

    def _splits(self, fewer: Partition) -> list[Matrix]:
        """Each of the widest prototypes gives up one half of its rows: the half with fewer labels."""
        nearest, labelled = fewer.memberships.argmax(axis=1), self.guide.codes >= 0
        widths = (fewer.memberships * fewer.shape.sq)[~labelled].sum(axis=0)
        starts = []
        for column in np.argsort(-widths, kind="stable")[:N_SPLITS]:
            rows = np.flatnonzero(nearest == column)
            if len(rows) > 1:
                beyond = halve(self.space.inside[rows])
                moved = rows[beyond if labelled[rows[beyond]].sum() <= labelled[rows[~beyond]].sum() else ~beyond]
                start = np.asfortranarray(np.pad(fewer.memberships, ((0, 0), (0, 1))))
                start[moved[~labelled[moved]]] = np.arange(start.shape[1]) == start.shape[1] - 1
                starts.append(start)
        return starts

    def best(
        self,
        n_clusters: int,
        fewer: Partition | None = None,
        n_starts: int = N_STARTS,
        cost: Callable[[Partition], float] = attrgetter("objective"),
    ) -> Partition:
        """The lowest `cost` from fresh starts, and from splitting a partition with one cluster `fewer`."""
        owners = np.concatenate([self.owners, np.arange(self.guide.n_classes, n_clusters)])
        n_seeded = min(n_starts, 2) if n_clusters in (1, self.guide.n_classes) else n_starts  # the rest would repeat
        starts = [self._seeded(self.views[k % len(self.views)], len(owners)) for k in range(n_seeded)]
        if len(self.owners) == self.guide.n_classes > 0:
            starts += [self._matched(self.space.inside, len(owners)) for _ in range(n_starts // 2)]
        starts += [] if fewer is None else self._splits(fewer)
        trials = [settle(self.space, self.guide, start, owners, TRIAL_STEPS) for start in starts]
        best = trials[first_lowest(min(cost(trial), 1e300) for trial in trials)]
        return settle(self.space, self.guide, best.memberships, owners)
