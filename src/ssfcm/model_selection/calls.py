"""The one place that makes calls, for any clusterer: a Bayesian false discovery rate (Newton et al. 2004)."""

from typing import NamedTuple

import numpy as np

from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector

GRID = np.linspace(0, 0.5, 501)  # of posterior error probabilities
MOST_ERROR = 4  # times the error rate: a table of easy rows must not carry its hopeless ones along


class Placement(NamedTuple):
    """Where rows fall. A row's own label and pairs have no part in it."""

    memberships: Matrix
    error_probabilities: Vector  # that the leading cluster is wrong; 1 for a row outside that cluster's support
    outliers: Mask
    typicality: Vector  # NaN if the model cannot say
    assigned: Mask = np.empty(0, dtype=bool)  # as `make_calls` fills it in


class FdrCurve(NamedTuple):
    """The error to expect among the rows whose posterior error probability is at most each value of `GRID`."""

    errors: Vector

    @classmethod
    def of(cls, *error_probabilities: Vector) -> "FdrCurve":
        """From one or more sets of rows that could be called. The error rate is then kept in each."""
        errors = np.zeros(len(GRID))
        for ordered in map(np.sort, error_probabilities):
            counts = np.searchsorted(ordered, GRID, side="right")
            errors = np.maximum(errors, np.append(0, np.cumsum(ordered))[counts] / np.maximum(counts, 1))
        return cls(errors)

    def threshold(self, error_rate: float) -> float:
        """The highest posterior error probability that a call may have."""
        return float(GRID[(self.errors <= error_rate) & (MOST_ERROR * error_rate >= GRID)].max(initial=0))


def make_calls(placed: Placement, curve: FdrCurve | None, error_rate: float) -> Placement:
    """With the rows that are assigned to their leading cluster. Without a curve, these rows set their own."""
    curve = curve or FdrCurve.of(placed.error_probabilities)
    return placed._replace(assigned=placed.error_probabilities <= curve.threshold(error_rate))


def parent_calls(placed: Placement, members: Mask, threshold: float) -> Indices:
    """For each row, the first parent that it is sure of, or -1. `members` (clusters, parents) has the finest first.

    A parent adds up its clusters' memberships. The doubt that a row is like its cluster at all remains.
    """
    in_support = (1 - placed.error_probabilities) / placed.memberships.max(axis=1)
    errors = 1 - placed.memberships @ members * in_support[:, None]
    is_sure = (errors <= threshold) & members[placed.memberships.argmax(axis=1)]
    return np.column_stack([np.zeros(len(errors)), is_sure]).argmax(axis=1) - 1


def fitted_calls(placed: Placement, clusters: Indices, is_as_labelled: Mask) -> Mask:
    """For the rows of a fit, whose `clusters` count labels and pairs. A row that only pairs put there is not called."""
    return is_as_labelled | (placed.assigned & (placed.memberships.argmax(axis=1) == clusters))
