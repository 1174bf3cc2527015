"""The papers' equations as slow loops, for a metric A in the caller's units, and small problems to try them on."""

from itertools import combinations

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import issparse
from scipy.spatial.distance import pdist


def blobs(sizes=(7, 6, 5), n_features=3, spread=1.0, seed=0):
    """Overlapping classes in shuffled rows, with correlated columns of unlike sizes."""
    generator = np.random.default_rng(seed)
    y = generator.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = spread * generator.normal(size=(len(sizes), n_features))[y] + generator.normal(size=(len(y), n_features))
    return (X + 0.5 * X[:, :1]) * generator.uniform(0.5, 3, n_features), y


def metric_of(learner):
    L = learner.components_.toarray() if issparse(learner.components_) else learner.components_
    return L.T @ L


def learned_distances(learner, X):
    return pdist(learner.transform(X))


def square(A, x, z):
    return max((x - z) @ A @ (x - z), 0)


def pairs_of(y):
    pairs = np.array(list(combinations(range(len(y)), 2)))
    same = y[pairs[:, 0]] == y[pairs[:, 1]]
    return pairs[same], pairs[~same]


def gdml_terms(A, X, must, cannot, ridge):
    variances = X[np.unique(np.concatenate([must, cannot]))].var(axis=0)
    scatter = sum(square(A, X[i], X[j]) for i, j in must) + ridge * max(len(must), 1) * np.diag(A) @ variances
    return scatter, sum(np.sqrt(square(A, X[i], X[j])) for i, j in cannot)


def gdml(A, X, must, cannot, ridge):
    scatter, separation = gdml_terms(A, X, must, cannot, ridge)
    return scatter - np.log(separation)


def log_neighbour_chances(A, X, i):
    logits = {k: -square(A, X[i], X[k]) for k in range(len(X)) if k != i}
    log_total = np.logaddexp.reduce(list(logits.values()))
    return {j: logit - log_total for j, logit in logits.items()}


def nca(A, X, y):
    return sum(
        np.exp(log_p) for i in range(len(X)) for j, log_p in log_neighbour_chances(A, X, i).items() if y[j] == y[i]
    )


def mcml(A, X, y):
    total = 0.0
    for i in range(len(X)):
        own = [log_p for j, log_p in log_neighbour_chances(A, X, i).items() if y[j] == y[i]]
        total += sum((np.log(1 / len(own)) - log_p) / len(own) for log_p in own)
    return total


def targets_of(X, y, i, k=3):
    mates = [j for j in range(len(X)) if j != i and y[j] == y[i]]
    return sorted(mates, key=lambda j: np.sum((X[i] - X[j]) ** 2))[:k]


def lmnn(A, X, y, k=3):
    total = 0.0
    for i in range(len(X)):
        for j in targets_of(X, y, i, k):
            pull = square(A, X[i], X[j])
            total += pull + sum(max(1 + pull - square(A, X[i], X[other]), 0) for other in np.flatnonzero(y != y[i]))
    return total


def generic_minimum(objective, n_features):
    """The least value of a smooth function of A that SciPy finds over a triangular factor, by finite differences."""
    upper = np.triu_indices(n_features)

    def of_factor(entries):
        L = np.zeros((n_features, n_features))
        L[upper] = entries
        return objective(L.T @ L)

    return minimize(of_factor, 0.3 * np.eye(n_features)[upper], method="BFGS").fun


def assert_gradient_matches(loss, point, step=1e-6):
    expected = np.zeros_like(point)
    for index in np.ndindex(point.shape):
        nudge = np.zeros_like(point)
        nudge[index] = step
        expected[index] = (loss(point + nudge)[0] - loss(point - nudge)[0]) / (2 * step)
    np.testing.assert_allclose(loss(point)[1], expected, rtol=1e-5, atol=1e-6 * np.abs(expected).max())
