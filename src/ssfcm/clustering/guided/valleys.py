"""Whether clusters are apart, or mere slices of one cloud: the density must dip between them."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ssfcm.clustering.guided.mixture import Mixture
from ssfcm.utils.arrays import Matrix
from ssfcm.utils.geometry import FEWEST_ROWS, TINY, sq_distances

BANDWIDTH = 0.1  # of the density along the line between two centres, as a share of their distance
VALLEY_DEPTH = 0.7  # the most that the density between two clusters may be, as a share of the lower peak
HOLLOW, HOLLOW_DEPTH = 2.0, 0.3  # a cluster whose middle is this many times as empty as its rows needs a deeper one
VALLEY_Z = 2.5  # and the standard errors by which it must fall short of that peak


class Valley(NamedTuple):
    depth: float  # the lowest density between two groups, over the lower of their peaks
    z: float  # the standard errors by which it falls short of that peak


def valley_between(first: Matrix, second: Matrix, noise: Matrix) -> Valley:
    """The dip in a kernel estimate of the density along the line from one group's mean to the other's."""
    origin = first.mean(axis=0)
    gap = second.mean(axis=0) - origin
    direction = gap / (gap @ gap + TINY)
    along = (np.vstack([first, second]) - origin) @ direction  # the means are at 0 and 1
    variance = BANDWIDTH**2 + direction @ noise @ direction  # rounding makes no valley
    kernels = np.exp(-((along[:, None] - np.linspace(0, 1, 11)) ** 2) / (2 * variance))
    densities = kernels.sum(axis=0)
    peak = min(densities[:2].argmax(), 9 + densities[9:].argmax(), key=lambda point: densities[point])
    lowest = 3 + densities[3:8].argmin()
    drops = kernels[:, peak] - kernels[:, lowest]
    return Valley(densities[lowest] / (densities[peak] + TINY), drops.sum() / np.sqrt(drops @ drops + TINY))


def is_hollow(points: Matrix, noise: Matrix) -> bool:
    """Whether a group's mean lies in emptier space than its rows do, as that of an arc does."""
    some = points[:: len(points) // 100 + 1]
    sq = sq_distances(np.vstack([points.mean(axis=0), some]), points) + np.trace(noise)
    to_neighbour = np.sqrt(np.partition(sq, FEWEST_ROWS - 1, axis=1)[:, FEWEST_ROWS - 1])
    return bool(to_neighbour[0] > HOLLOW * np.median(to_neighbour[1:]))


def all_apart(mixture: Mixture, n_classes: int = 0) -> bool:
    """Whether each cluster beyond the labelled classes has enough rows, and a valley between it and every other."""
    space, metric = mixture.space, mixture.clusters.metric
    nearest = mixture.scores.argmax(axis=1)
    members = [space.points[nearest == cluster] @ metric for cluster in range(len(mixture.sizes))]
    if min(map(len, members)) < FEWEST_ROWS:
        return False
    noise = metric.T @ space.noise @ metric
    # Seen along a line, the rows of an arc bunch at its far end. That alone makes a shallow valley.
    depths = [HOLLOW_DEPTH if is_hollow(points, noise) else VALLEY_DEPTH for points in members]
    for first, second in combinations(range(len(members)), 2):
        if second < n_classes:
            continue
        valley = valley_between(members[first], members[second], noise)
        # Even an empty valley gives a z of only the root of the smaller cluster's rows.
        attainable_z = 0.9 * np.sqrt(min(len(members[first]), len(members[second])))
        least_z = min(VALLEY_Z, attainable_z)
        if valley.depth > min(depths[first], depths[second]) or valley.z < least_z:
            return False
    return True
