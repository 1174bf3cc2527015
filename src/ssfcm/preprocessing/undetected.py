"""Gaps that mean too little to detect, as in proteomics. An average would put them among the measured values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.ndimage import binary_opening

from ssfcm.preprocessing.step import Step, unfitted
from ssfcm.utils.arrays import Indices, Mask, Matrix

FEWEST_GAPS, LEAST_SHARE = 3, 1 / 3  # of the samples, that a protein must be absent from
BY_CHANCE = 0.01  # the most often that scattered gaps may add up to as many


@dataclass(eq=False)
class Undetected(Step):
    """Sets some gaps to the lowest value that was measured. `rule` says which:

    - "all": every gap;
    - "conditions": those that span all replicates of one of the samples' `conditions`;
    - "frequent": those of a protein that is absent from many samples, in whatever order they stand;
    - "conditions or runs": as "conditions", for which three neighbouring samples stand in, in models of format 2.

    No rule reads the labels, which would put them into the features. A column that is `absent` keeps its gaps.
    """

    topic = "the treatment of undetected values"
    rule: str = "all"
    samples_are_rows: bool = True
    lowest: float = np.nan
    fewest_gaps: int = 0
    frequent: Indices = unfitted()  # the proteins, if they are the columns
    n_set: int = 0

    def fit(self, X: Matrix, **about: Any) -> Self:
        self.lowest = float(np.fmin.reduce(X, axis=None))
        if self.rule == "frequent":
            gaps = self._by_protein(np.isnan(X))
            self.fewest_gaps = _fewest_telling(gaps)
            self.frequent = np.flatnonzero(gaps.sum(axis=1) >= self.fewest_gaps)
        self.n_set = int(self._cells(X, **about).sum())
        return self

    def transform(self, X: Matrix, **about: Any) -> Matrix:
        if not isinstance(X, np.ndarray):
            return X
        lowest = np.fmin.reduce(X, axis=None) if np.isnan(self.lowest) else self.lowest
        return np.where(self._cells(X, **about), lowest, X)

    def _cells(self, X: Matrix, conditions: Sequence[str] | None = None, absent: Any = False, **about: Any) -> Mask:
        gaps = np.isnan(X) & ~np.asarray(absent)
        of_proteins = self._by_protein(gaps)
        if self.rule == "conditions or runs":
            of_proteins = gaps.T if about.get("samples_are_rows", True) else gaps
            if conditions and (about.get("are_intensities") or not np.isnan(self.lowest)):
                of_proteins &= absent_from_conditions(of_proteins, conditions)
            else:
                in_runs = binary_opening(of_proteins, np.ones((1, FEWEST_GAPS))) & ~of_proteins.all(axis=1)[:, None]
                of_proteins &= in_runs & about.get("are_intensities", False)
        elif self.rule == "conditions":
            of_proteins &= absent_from_conditions(of_proteins, conditions)
        elif self.rule == "frequent" and self.samples_are_rows:
            of_proteins &= np.isin(np.arange(len(of_proteins)), self.frequent)[:, None]
        elif self.rule == "frequent":
            of_proteins &= of_proteins.sum(axis=1, keepdims=True) >= self.fewest_gaps
        return gaps & ~np.isnan(X).all(axis=1, keepdims=True)

    def _by_protein(self, table: Mask) -> Mask:
        """A view with a row for each protein."""
        return table.T if self.samples_are_rows else table

    @property
    def sentence(self) -> str:
        if not self.n_set:
            return ""
        which = {
            "all": "Missing values",
            "conditions": "Values missing from every replicate of a condition",
            "frequent": f"The missing values of proteins absent from {self.fewest_gaps} or more samples",
        }[self.rule]
        done = f"were taken as too low to detect, and set to the lowest one measured, {self.lowest:.4g}"
        return f"{which} ({self.n_set:,}) {done}."


def _fewest_telling(gaps: Mask) -> int:
    """How many samples a protein (a row) must be absent from, given how often the others drop out."""
    from scipy.stats import binom  # slow to load

    n_samples = gaps.shape[1]
    fewest = max(FEWEST_GAPS, int(np.ceil(LEAST_SHARE * n_samples)))
    scattered = gaps[gaps.sum(axis=1) < fewest]
    return max(fewest, int(binom.isf(BY_CHANCE, n_samples, scattered.sum() / max(scattered.size, 1))) + 1)


def absent_from_conditions(gaps: Mask, conditions: Sequence[str] | None) -> Mask:
    """Of the gaps in proteins by samples, those that span every replicate of a condition."""
    absent = np.zeros_like(gaps)
    for condition in set(conditions or ()):
        members = np.array(conditions) == condition
        absent[:, members] = gaps[:, members].all(axis=1, keepdims=True) & (members.sum() > 1)
    return absent & ~gaps.all(axis=1, keepdims=True)


def gaps_follow_low_values(X: Matrix) -> bool:
    """Whether the rows with gaps are clearly the fainter ones, as under a limit of detection."""
    X = X[~np.isnan(X).all(axis=1)]
    has_gap = np.isnan(X).any(axis=1)
    if min(has_gap.sum(), (~has_gap).sum()) < 10:
        return False
    ranks = np.nanmean(X, axis=1).argsort().argsort() / len(X)
    error = np.sqrt((1 / has_gap.sum() + 1 / (~has_gap).sum()) / 12)
    return bool(ranks[~has_gap].mean() - ranks[has_gap].mean() > 4 * error)
