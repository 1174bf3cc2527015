"""One-tailed tests that a method scores above its baseline."""

import numpy as np
from scipy import stats

from ssfcm.utils.arrays import Vector

LEVEL = 0.05
WEAK_LEVEL = 0.1  # for a hint, which reports word as “may have”


def mann_whitney(scores: Vector, baseline: Vector) -> tuple[float, float]:
    """The p-value that Lai et al. use, and Cliff's delta: from -1 (always below) to 1 (always above).

    Fold scores share rows, which this test ignores, so it overstates significance.
    """
    if np.ptp(np.concatenate([scores, baseline])) == 0:
        return 1.0, 0.0
    result = stats.mannwhitneyu(scores, baseline, alternative="greater")
    return float(result.pvalue), float(2 * result.statistic / (len(scores) * len(baseline)) - 1)


def corrected_t_test(differences: Vector, test_to_train: float, n_test: float) -> float:
    """The p-value of the corrected resampled t-test (Nadeau and Bengio 2003) on paired differences; NaN for one.

    `test_to_train` is the ratio of test to training rows, 1 / (k - 1) for k folds, and `n_test` the rows in a fold.
    """
    n = len(differences)
    if n < 2:
        return float("nan")
    mean = differences.mean()
    if not differences.any():
        return 1.0
    # A few folds can agree by chance. A mean difference d needs a share d of the test rows to differ between the
    # methods, and the number of those rows in a fold varies at least as a binomial count does.
    share = min(abs(mean), 1)
    least_variance = max(share * (1 - share), 1 / n_test) / n_test
    variance = max(differences.var(ddof=1), least_variance)
    return float(stats.t.sf(mean / np.sqrt((1 / n + test_to_train) * variance), df=n - 1))


def holm(p_values: Vector) -> Vector:
    """Holm's step-down adjustment of a family of p-values. A NaN stays NaN and does not count."""
    order = np.argsort(p_values, kind="stable")[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
