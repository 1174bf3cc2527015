"""How sure a row must be for its call to keep to an error rate, and classes whose labels are too few to call by."""

from typing import NamedTuple

import numpy as np

from ssfcm.utils.arrays import Indices, Matrix, Vector

DOUBTS = np.linspace(0, 0.5, 501)
MOST_DOUBT = 4  # times the error rate: a table of easy rows must not carry its hopeless ones along


class Sureness(NamedTuple):
    """The error to expect among the rows whose doubt, one less their top membership, is at most each of `DOUBTS`."""

    errors: Vector

    @classmethod
    def of(cls, *doubts: Vector) -> "Sureness":
        """From one or more sets of rows that could be assigned. The error rate is then kept in each."""
        errors = np.zeros(len(DOUBTS))
        for ordered in map(np.sort, doubts):
            counts = np.searchsorted(ordered, DOUBTS, side="right")
            errors = np.maximum(errors, np.append(0, np.cumsum(ordered))[counts] / np.maximum(counts, 1))
        return cls(errors)

    def limit(self, error_rate: float) -> float:
        """The most doubt that an assigned row may have. It is a Bayesian false discovery rate (Newton et al. 2004)."""
        return float(DOUBTS[(self.errors <= error_rate) & (MOST_DOUBT * error_rate >= DOUBTS)].max(initial=0))


def underlabelled_classes(memberships: Matrix, codes: Indices) -> dict[int, float]:
    """The classes with under an eighth of their due share of the labels, and their share of the unlabelled rows."""
    from scipy.stats import binom  # slow to load

    n_labels = np.bincount(codes[codes >= 0])
    n_members = memberships[codes < 0, : len(n_labels)].sum(axis=0)
    shares = n_members / max(n_members.sum(), 1)
    is_short = (8 * n_labels < shares * n_labels.sum()) & (binom.cdf(n_labels, n_labels.sum(), shares) < 1e-6)
    return {int(code): float(n_members[code] / (codes < 0).sum()) for code in np.flatnonzero(is_short)}
