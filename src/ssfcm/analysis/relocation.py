"""The probability that a row's class differs between two results, from its memberships in each."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from ssfcm.utils.arrays import Indices, Matrix, Vector

# A row's errors recur in both results, so they agree better than the model expects, and the fitted rate is too low.
_LEAST_RATE = 0.2


def in_common_classes(before: pd.DataFrame, after: pd.DataFrame, classes: Collection[str]) -> tuple[Matrix, Matrix]:
    """Both tables of memberships, with a column for each class that both have.

    Clusters that no label names are one class if each has most of the other's membership. Any other cluster may be a
    part of a class or several merged, so its membership goes to the classes that its rows have in the other result.
    """
    first, second = before.to_numpy(), after.to_numpy()
    overlap = first.T @ second
    is_named = [table.columns.isin(classes) for table in (before, after)]
    is_same = before.columns.to_numpy()[:, None] == after.columns.to_numpy()
    is_mutual = (2 * overlap > overlap.sum(axis=0)) & (2 * overlap > overlap.sum(axis=1, keepdims=True))
    has_twin = np.outer(is_named[0], is_named[1]) & is_same
    is_free = np.outer(~has_twin.any(axis=1), ~has_twin.any(axis=0))
    old, new = np.nonzero(has_twin | (is_free & is_mutual))

    def gathered(memberships: Matrix, shared: Matrix, own: Indices) -> Matrix:
        into = (shared + 1e-9) / (shared + 1e-9).sum(axis=1, keepdims=True)
        into[own] = np.eye(len(own))
        return memberships @ into

    return gathered(first, overlap[:, new], old), gathered(second, overlap.T[:, old], new)


def change_probabilities(before: Matrix, after: Matrix) -> Vector:
    """A row keeps its class or, at a rate that is estimated from all the rows, draws one anew.

    With memberships p and q, and the classes' shares w, keeping is sum(p * q / w) times as likely as drawing. So a row
    that is unsure in both results is not likely to have moved.
    """
    if before.shape[1] < 2:
        return np.zeros(len(before))
    shares = np.maximum((before.mean(axis=0) + after.mean(axis=0)) / 2, 1e-9)
    keeping = (before * after / shares).sum(axis=1)

    def loss(rate: float) -> float:
        return -np.log(rate + (1 - rate) * keeping).sum()

    rate = minimize_scalar(loss, bounds=(_LEAST_RATE, 1), method="bounded").x
    return np.clip(rate * (1 - (before * after).sum(axis=1)) / (rate + (1 - rate) * keeping), 0, 1)
