"""One-tailed tests that a method scores above its baseline."""

import numpy as np
from scipy import stats

from ssfcm.arrays import Vector

LEVEL = 0.05


def mann_whitney(scores: Vector, baseline: Vector) -> tuple[float, float]:
    """The p-value that Lai et al. use, and Cliff's delta: from -1 (always below) to 1 (always above).

    Fold scores share rows, which this test ignores, so it overstates significance.
    """
    if np.ptp(np.concatenate([scores, baseline])) == 0:
        return 1.0, 0.0
    result = stats.mannwhitneyu(scores, baseline, alternative="greater")
    return float(result.pvalue), float(2 * result.statistic / (len(scores) * len(baseline)) - 1)


def corrected_t_test(differences: Vector, test_to_train: float) -> float:
    """The p-value of the corrected resampled t-test (Nadeau and Bengio 2003) on paired differences.

    `test_to_train` is the ratio of test to training rows, 1 / (k - 1) for k folds. NaN with fewer than two.
    """
    n = len(differences)
    if n < 2:
        return float("nan")
    mean, variance = differences.mean(), differences.var(ddof=1)
    if variance == 0:
        return 0.0 if mean > 0 else 1.0
    return float(stats.t.sf(mean / np.sqrt((1 / n + test_to_train) * variance), df=n - 1))


def holm(p_values: Vector) -> Vector:
    """Holm's step-down adjustment of a family of p-values. A NaN stays NaN and does not count."""
    order = np.argsort(p_values, kind="stable")[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
