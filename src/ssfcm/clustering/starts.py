"""Starting centres, in the caller's units."""

import math
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from numpy.random import RandomState
from scipy.spatial.distance import cdist
from sklearn.utils import check_random_state

from ssfcm.clustering.blocks import power_of_two
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import InputError, unknown_name
from ssfcm.utils.side_information import check_side_information, sample_rows


def sample_size(n_clusters: int) -> int:
    """Starts are chosen, and compared, on at most this many rows."""
    return max(20_000, 20 * n_clusters)


def random_generator(random_state: Any) -> RandomState:
    """As scikit-learn's `check_random_state`, but None does not draw from NumPy's global state."""
    return RandomState() if random_state is None else check_random_state(random_state)


def distinct_rows(X: Matrix, order: Iterable[int], limit: int) -> list[int]:
    """The first `limit` rows of `order` that repeat no earlier one, or all that there are."""
    first: dict[bytes, int] = {}
    for row in order:
        first.setdefault((X[row] + 0.0).tobytes(), row)  # adding 0 turns -0 into 0
        if len(first) == limit:
            break
    return list(first.values())


def random_centres(X: Matrix, n_clusters: int, rng: RandomState) -> Matrix:
    """Rows drawn by number, so that methods which see one table in different metrics start from the same rows."""
    return X[distinct_rows(X, rng.permutation(len(X)), n_clusters)].astype(np.float64)


def start_sample(X: Matrix, n_clusters: int, rng: RandomState) -> Matrix:
    """X, or a sample of a long X that still has a distinct row for each cluster."""
    size = sample_size(n_clusters)
    if len(X) <= size:
        return X
    drawn = np.flatnonzero(sample_rows(check_side_information(len(X), None), rng, None, size))
    return X[np.union1d(drawn, distinct_rows(X, chain(drawn, range(len(X))), n_clusters))]


def spread_centres(X: Matrix, n_clusters: int, rng: RandomState, given: Matrix | None = None) -> Matrix:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007). Unlike scikit-learn's, it can continue from `given` centres."""
    if given is not None and len(given) == n_clusters:
        return given
    X = np.asarray(start_sample(X, n_clusters, rng), dtype=np.float64)
    centres = [X[rng.randint(len(X))]] if given is None or len(given) == 0 else list(given)
    points = np.subtract(X, centres[0], order="C")
    unit = power_of_two(np.abs(points).max(initial=0))
    points /= unit
    nearest = cdist((np.array(centres) - centres[0]) / unit, points, "sqeuclidean").min(axis=0)
    while len(centres) < n_clusters:
        cumulative = np.cumsum(nearest)
        draws = rng.uniform(size=2 + 2 * int(math.log(n_clusters))) * cumulative[-1]
        candidates = np.searchsorted(cumulative, draws, side="right").clip(max=len(X) - 1)
        outcomes = np.minimum(nearest, cdist(points[candidates], points, "sqeuclidean"))
        best = first_lowest(outcomes.sum(axis=1))
        centres.append(X[candidates[best]])
        nearest = outcomes[best]
    return np.array(centres)


def first_lowest(objectives: Iterable[float], slack: float = 1e-6) -> int:
    """The first that is as good as the best, so that rounding does not choose among equals and reorder the clusters."""
    values = np.array(list(objectives))
    return int(np.argmax(values <= values.min() + slack * abs(values.min())))


def seeded_centres(X: Matrix, codes: Indices, n_clusters: int, rng: RandomState) -> Matrix:
    """The mean of each class's labelled rows, then k-means++ for the clusters that have no class."""
    means = [X[codes == code].mean(axis=0, dtype=np.float64) for code in range(codes.max() + 1)]
    return spread_centres(X, n_clusters, rng, np.reshape(means, (len(means), X.shape[1])))


def starting_centres(init: Any, X: Matrix, n_clusters: int, rng: RandomState, codes: Indices | None = None) -> Matrix:
    """The start that `init` names or holds. "seeded" is on offer where there are `codes`, a class per row or -1."""
    if not isinstance(init, str):
        return _given_centres(init, (n_clusters, X.shape[1]))
    if init == "random":
        return random_centres(X, n_clusters, rng)
    if init == "k-means++":
        return spread_centres(X, n_clusters, rng)
    if init == "seeded" and codes is not None:
        return seeded_centres(X, codes, n_clusters, rng)
    raise InputError(unknown_name("init", init, ["k-means++", "random", *([] if codes is None else ["seeded"])]))


def _given_centres(init: Any, shape: tuple[int, int]) -> Matrix:
    wanted = f"init must be the name of a start, or finite centres of shape {shape}, a row per cluster"
    try:
        centres = np.array(init, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{wanted}, but is {init!r}.") from error
    if centres.shape != shape:
        raise InputError(f"{wanted}, but has shape {centres.shape}.")
    if not np.isfinite(centres).all():
        raise InputError(f"{wanted}, but holds NaN or infinity.")
    return centres


def starts_differ(init: Any, n_clusters: int, n_classes: int = 0) -> bool:
    """Whether a second start would be another one."""
    return isinstance(init, str) and not (init == "seeded" and n_classes == n_clusters)
