"""The papers' equations, term by term, and small tables to try them on."""

import numpy as np


def blobs(seed=0, n=60, d=5, c=3, labelled=0.3, spread=3.0):
    """X, the true classes, and the classes with most rows unlabelled (never the first two of a class)."""
    rng = np.random.default_rng(seed)
    truth = np.arange(n) % c
    X = spread * rng.normal(size=(c, d))[truth] + rng.normal(size=(n, d))
    return X, truth, np.where((rng.random(n) < labelled) | (np.arange(n) < 2 * c), truth, -1)


def disjoint_pairs(truth, c=3, per_class=4):
    """For the classes of `blobs`: must-links that share no row, and cannot-links between their rows."""
    must = np.array([[2 * c * k + j, 2 * c * k + c + j] for k in range(per_class) for j in range(c)])
    cannot = np.column_stack([must[:-1, 0], must[1:, 1]])
    assert (truth[must[:, 0]] == truth[must[:, 1]]).all()
    return must, cannot


def memberships(sq, m):
    return np.array(
        [[1 / sum((row[j] / other) ** (1 / (m - 1)) for other in row) for j in range(len(row))] for row in sq]
    )


def means(X, weights):
    return np.array([sum(w * x for w, x in zip(column, X, strict=True)) / sum(column) for column in weights.T])


def quadratic(X, centres, matrices):
    return np.array([[(x - v) @ A @ (x - v) for v, A in zip(centres, matrices, strict=True)] for x in X])


def fcm(X, centres, m, n_iter, diagonals=None):
    """Bezdek's iteration; with `diagonals`, (14) of Ceccarelli and Maratea."""
    matrices = [np.diag(a) for a in (np.ones(centres.shape) if diagonals is None else diagonals)]
    for _ in range(n_iter):
        centres = means(X, memberships(quadratic(X, centres, matrices), m) ** m)
    sq = quadratic(X, centres, matrices)
    u = memberships(sq, m)
    return centres, u, (u**m * sq).sum()


def lai_distances(X, centres, weights, distance):
    c, d = centres.shape
    if distance == "euclidean":
        return quadratic(X, centres, [np.eye(d)] * c)
    if distance == "kernel":
        sq_width = np.mean([(x - X.mean(axis=0)) @ (x - X.mean(axis=0)) for x in X])
        return 2 * (1 - np.exp(-quadratic(X, centres, [np.eye(d)] * c) / sq_width))
    overall = np.cov(X.T)
    if distance == "mahalanobis":
        return quadratic(X, centres, [np.linalg.pinv(overall)] * c)
    matrices = []
    for v, column in zip(centres, weights.T, strict=True):
        fuzzy = sum(w * np.outer(x - v, x - v) for w, x in zip(column, X, strict=True)) / column.sum()
        fuzzy = 0.999 * fuzzy + 0.001 * overall
        matrices.append((np.linalg.det(fuzzy) / np.linalg.det(overall)) ** (1 / d) * np.linalg.inv(fuzzy))
    return quadratic(X, centres, matrices)


def ssfcm(X, y, distance, n_iter, anchor_unlabelled=True, exact=False):
    """Algorithm 1 of Lai et al. Returns the centres, (11), the distance-only memberships and (9)."""
    c, alpha = y.max() + 1, len(y) / (y >= 0).sum()
    f = np.array([[1 / c if k < 0 else 0.9 if k == j else 0.1 / (c - 1) for j in range(c)] for k in y])
    b = np.array([[1.0 if k >= 0 or anchor_unlabelled else 0.0] for k in y])
    weights = f**2
    for _ in range(n_iter):
        centres = means(X, weights)
        sq = lai_distances(X, centres, weights, distance)
        by_distance = memberships(sq, 2)
        u = ((1 + alpha * (1 - b * f.sum(axis=1, keepdims=True))) * by_distance + alpha * f * b) / (1 + alpha)
        costs = u**2 + alpha * (u - f * b) ** 2
        weights = costs if exact else u**2
    return centres, u, by_distance, (costs * sq).sum()


def cluster_objective(a, X, must, cannot, ridge):
    """(11) of Ceccarelli and Maratea, with the ridge."""
    close = sum(a @ (X[p] - X[q]) ** 2 + ridge * a @ X.var(axis=0) for p, q in must)
    return close - np.log(sum(np.sqrt(a @ (X[p] - X[q]) ** 2) for p, q in cannot))
