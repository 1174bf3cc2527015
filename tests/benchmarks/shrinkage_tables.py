"""Generated tables on which a learned metric is known to be risky, or ought to win."""

import numpy as np

NESTED_SIZES = (200, 150, 80, 80, 75, 78)  # 663 rows, as in NTBC
MAIN_GROUP = (0, 0, 0, 1, 1, 2)  # of each class, as Lai et al. describe it


def nested_classes(rng, n_features=25):
    """Six classes in three main groups, on scores from 0 to 300. A few features part the classes of one group."""
    group_means = rng.uniform(40, 260, size=(3, n_features))
    offsets = np.zeros((6, n_features))
    for offset in offsets:
        offset[rng.choice(n_features, 3, replace=False)] = rng.choice([-110, 110], 3)
    y = np.repeat(np.arange(6), NESTED_SIZES)
    means = group_means[list(MAIN_GROUP)] + offsets
    return np.clip(means[y] + rng.normal(size=(len(y), n_features)) * rng.uniform(30, 60, n_features), 0, 300), y


def own_features(rng, n_clusters=5, n_rows=500, per_cluster=3):
    """Each cluster is tight in a few features of its own, and spread like all the rows in the others."""
    y = np.arange(n_rows) % n_clusters
    X = rng.normal(size=(n_rows, n_clusters * per_cluster))
    for cluster in range(n_clusters):
        own = slice(cluster * per_cluster, (cluster + 1) * per_cluster)
        X[y == cluster, own] = rng.choice([-1, 1], per_cluster) + 0.2 * X[y == cluster, own]
    return X, y


def round_groups(rng, n_clusters=5, n_rows=500, n_features=10):
    """Overlapping spheres, for which the Euclidean metric is already the best."""
    y = np.arange(n_rows) % n_clusters
    return 0.8 * rng.normal(size=(n_clusters, n_features))[y] + rng.normal(size=(n_rows, n_features)), y


def wide_classes(rng, n_rows=120, n_features=2000):
    """Three classes with 15 marker genes each, under five factors that they all share."""
    y = np.arange(n_rows) % 3
    X = rng.normal(size=(n_rows, n_features)) + 0.3 * rng.normal(size=(n_rows, 5)) @ rng.normal(size=(5, n_features))
    X[:, :45] += 1.5 * np.repeat(np.eye(3), 15, axis=1)[y]
    return X * rng.lognormal(0, 0.3, n_features), y


def true_pairs(y, n_pairs, rng):
    """Random pairs of rows, as the arguments `must_link` and `cannot_link`."""
    pairs = rng.integers(len(y), size=(n_pairs, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    is_must = y[pairs[:, 0]] == y[pairs[:, 1]]
    return {"must_link": pairs[is_must], "cannot_link": pairs[~is_must]}
