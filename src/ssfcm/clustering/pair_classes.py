"""A class for each row that only a pair names."""

import numpy as np
from numpy.random import RandomState
from scipy.sparse import csr_array

from ssfcm.clustering.cmeans import weighted_means
from ssfcm.clustering.starts import first_lowest, seeded_centres
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.side_information import UNLABELLED, SideInformation, linked_groups

_STARTS, _ROUNDS = 10, 30
_MANY_LINKS = 5000  # past this many cannot-links, one start


def classes_of_paired_rows(points: Matrix, side: SideInformation, n_clusters: int, rng: RandomState) -> Indices:
    """A cluster for each of `points`, all of which are labelled or paired. Labelled rows keep their class.

    A must-link group takes the commonest label in it. The other groups are placed whole by k-means, breaking as few
    cannot-links as it can (after Wagstaff et al. 2001). Clusters that get no row have the highest numbers.
    """
    groups = linked_groups(len(points), side.must_link)
    sizes = np.bincount(groups)
    members = csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    means = members @ points / sizes[:, None]
    votes = np.zeros((len(sizes), n_clusters))
    np.add.at(votes, (groups[side.labelled], side.codes[side.labelled]), 1)
    fixed = np.where(votes.any(axis=1), votes.argmax(axis=1), UNLABELLED)
    apart = groups[side.cannot_link]
    apart = apart[apart[:, 0] != apart[:, 1]]
    neighbours: dict[int, list[int]] = {}
    for a, b in np.vstack([apart, apart[:, ::-1]]).tolist():
        neighbours.setdefault(a, []).append(b)

    n_classes = len(side.classes)
    n_starts = 1 if n_classes == n_clusters or len(apart) > _MANY_LINKS else _STARTS
    seeds, seed_codes = np.vstack([points[side.labelled], means]), side.codes[side.labelled]
    seed_codes = np.concatenate([seed_codes, np.full(len(means), UNLABELLED)])
    trials = [
        _constrained_kmeans(means, sizes, fixed, neighbours, seeded_centres(seeds, seed_codes, n_clusters, rng))
        for _ in range(n_starts)
    ]
    broken = [int((placed[apart[:, 0]] == placed[apart[:, 1]]).sum()) for placed, _ in trials]
    trials = [trial for trial, count in zip(trials, broken, strict=True) if count == min(broken)]
    placed = trials[first_lowest(cost for _, cost in trials)][0]
    codes = np.where(side.labelled, side.codes, placed[groups])
    return np.unique(codes, return_inverse=True)[1]


def _constrained_kmeans(
    means: Matrix, sizes: Vector, fixed: Indices, neighbours: dict[int, list[int]], centres: Matrix
) -> tuple[Indices, float]:
    """The best placing met, by broken cannot-links and then by cost: the rounds need not descend, and can cycle."""
    seen: dict[bytes, tuple[int, float, Indices]] = {}
    weighted = np.column_stack([means, np.ones(len(means))]) * sizes[:, None]
    for _ in range(_ROUNDS):
        costs = np.column_stack([sizes * ((means - centre) ** 2).sum(axis=1) for centre in centres])
        placed, broken = _place(costs, fixed, neighbours)
        if placed.tobytes() in seen:
            break
        sums = np.zeros((len(centres), weighted.shape[1]))
        np.add.at(sums, placed, weighted)
        centres = weighted_means(sums, centres)
        seen[placed.tobytes()] = broken, float((sizes[:, None] * (means - centres[placed]) ** 2).sum()), placed
    _, cost, placed = min(seen.values(), key=lambda outcome: outcome[:2])
    return placed, cost


def _place(costs: Matrix, fixed: Indices, neighbours: dict[int, list[int]]) -> tuple[Indices, int]:
    """Each group's cheapest cluster among those that break fewest cannot-links, and how many are broken.

    The links are walked outwards from the surest group, which finds a two-colouring wherever there is one.
    """
    placed = np.where(fixed != UNLABELLED, fixed, costs.argmin(axis=1))
    preferences = np.argsort(costs, axis=1, kind="stable")
    lowest = np.take_along_axis(costs, preferences[:, :2], axis=1)
    sureness = np.where(fixed != UNLABELLED, np.inf, lowest[:, -1] - lowest[:, 0])
    done = {group: int(fixed[group]) for group in neighbours if fixed[group] != UNLABELLED}
    reached, broken = set(), 0
    for root in sorted(neighbours, key=lambda group: -sureness[group]):
        queue = [root]
        for group in queue:
            if group in reached:
                continue
            reached.add(group)
            if group not in done:
                taken = [done[other] for other in neighbours[group] if other in done]
                placed[group] = done[group] = min(preferences[group].tolist(), key=taken.count)
                broken += taken.count(done[group])
            queue += neighbours[group]
    return placed, broken
