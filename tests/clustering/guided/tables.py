"""Labels and generated tables that the tests and benchmarks of GuidedFCM share."""

import numpy as np
from sklearn.datasets import make_moons


def first_labels(truth, per_class):
    """The first few rows of each class keep their label."""
    y = np.full(len(truth), -1)
    for code in np.unique(truth[truth >= 0]):
        y[np.flatnonzero(truth == code)[:per_class]] = code
    return y


def unequal(rng):
    """Four groups of different sizes and widths."""
    y = rng.choice(4, 600, p=[0.6, 0.25, 0.1, 0.05])
    return rng.normal(size=(4, 10))[y] + rng.normal(size=(600, 10)) * np.array([1, 0.6, 1.4, 0.8])[y, None], y


def noise_features(rng):
    """Three groups that differ in the first four features of 104."""
    y, X = rng.choice(3, 450), rng.normal(size=(450, 104))
    X[:, :4] += 1.2 * np.array([[2, 0, 0, 1], [0, 2, 0, -1], [0, 0, 2, 0]])[y]
    return X, y


def heavy_tails(rng):
    y = rng.choice(3, 600)
    return 1.2 * rng.normal(size=(3, 10))[y] + rng.standard_t(1.5, size=(600, 10)), y


def shared_factor(rng):
    """One factor moves all ten features alike, and the two classes differ in a contrast between them."""
    y = rng.choice(2, 600)
    return 10 * rng.normal(size=(600, 1)) + rng.normal(size=(600, 10)) + y[:, None] * np.repeat([1.5, -1.5], 5), y


def moons(rng):
    """Two interlocking classes, and three idle features."""
    X, y = make_moons(600, noise=0.12, random_state=rng.integers(1000))
    return np.column_stack([X, rng.normal(size=(600, 3))]), y


def two_groupings(rng):
    """The classes differ in one feature, while another grouping splits four features twice as widely."""
    y, other = rng.choice(2, (2, 400))
    return rng.normal(size=(400, 10)) + np.column_stack([4 * y, *[8 * other] * 4, np.zeros((400, 5))]), y


def nested(rng):
    """663 x 25: three groups far apart, each of two classes (2g and 2g + 1) that differ in two features."""
    y = np.repeat(np.arange(6), [202, 153, 80, 82, 69, 77])
    centres = np.zeros((6, 25))
    for group in range(3):
        centres[2 * group : 2 * group + 2, 4 * group : 4 * group + 4] = 4
        centres[2 * group, 12 + 2 * group : 14 + 2 * group] = 3
    order = rng.permutation(len(y))
    return (centres[y] + rng.normal(size=(len(y), 25)))[order], y[order]
