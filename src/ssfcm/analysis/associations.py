"""How strongly the clusters go with each column that was carried along."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from ssfcm.io.cells import rough_value
from ssfcm.io.names import folded
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.side_information import group_classes

COLUMNS = ["annotation", "strength", "p_adjusted", "p_value", "measure", "n", "detail"]
_MOST_CODES = 10  # a column with no more distinct numbers than this holds categories, such as sites 1 to 3
_MISSING = ("", "na", "n/a", "nan", "null", "?", ".")
_MOSTLY = 0.8
_N_DRAWS = 9999


def associations(
    annotations: Mapping[str, Sequence[str]],
    clusters: Indices,
    names: Sequence[str],
    groups: Indices | None = None,
    categorical: Collection[str] = (),
) -> pd.DataFrame:
    """A row for each annotation that can be tested, the strongest first. `strength` runs from 0 to 1.

    `categorical` names annotations that hold categories even if they are many numbers, such as plates 1 to 12.
    """
    rows = []
    for annotation, cells in annotations.items():
        values, own = _cases(cells, clusters, groups)
        levels, codes = np.unique(values, return_inverse=True)
        numbers = np.array([rough_value(level) for level in levels])[codes]
        is_number = np.isfinite(numbers)
        has_many_numbers = len(np.unique(codes[is_number])) > _MOST_CODES and is_number.mean() >= _MOSTLY
        may_be_categories = 2 <= len(levels) <= len(values) / 2  # more would be ids or free text
        if has_many_numbers and not (annotation in categorical and may_be_categories):
            numbers, own = numbers[is_number], own[is_number]  # without stray words, such as "<1" among ages
            if len(np.unique(own)) > 1 and np.ptp(numbers) > 0:
                tests = [_with_numbers(numbers, own, names)]
                if may_be_categories and _numbers_things(numbers):
                    tests.append(_with_categories(values[is_number], own, names))
                strength, p, measure, detail = min(tests, key=lambda test: test[1])
                # Either reading may be right, so the better one pays for the other (Bonferroni).
                rows.append((annotation, strength, min(len(tests) * p, 1), measure, detail, len(own)))
        elif may_be_categories and len(np.unique(own)) > 1:
            rows.append((annotation, *_with_categories(values, own, names), len(own)))
    found = pd.DataFrame(rows, columns=["annotation", "strength", "p_value", "measure", "detail", "n"])
    found["p_adjusted"] = stats.false_discovery_control(found["p_value"]) if rows else []
    return found.sort_values("strength", ascending=False, kind="stable")[COLUMNS].reset_index(drop=True)


def _numbers_things(numbers: Vector) -> bool:
    """Whether the values are 0 or 1, 2, 3 and so on without a hole, as the numbers of clusters or plates are."""
    levels = np.unique(numbers)
    return levels[0] in (0, 1) and bool((np.diff(levels) == 1).all())


def _cases(cells: Sequence[str], clusters: Indices, groups: Indices | None) -> tuple[np.ndarray, Indices]:
    """The known values and their clusters. A group's rows that share a value are one case, in their usual cluster."""
    spelling = {key: cell for cell in reversed(dict.fromkeys(cells)) if (key := folded(cell)) not in _MISSING}
    tidy = {cell: spelling.get(folded(cell), "") for cell in set(cells)}
    values = np.array([tidy[cell] for cell in cells])
    known = values != ""
    if groups is None or not known.any():
        return values[known], clusters[known]
    codes = np.unique(values[known], return_inverse=True)[1]
    _, first_rows, case_of_row = np.unique([groups[known], codes], axis=1, return_index=True, return_inverse=True)
    return values[known][first_rows], group_classes(clusters[known], case_of_row.ravel())


def _with_categories(values: np.ndarray, clusters: Indices, names: Sequence[str]) -> tuple[float, float, str, str]:
    (present, levels), counts = stats.contingency.crosstab(clusters, values)
    test = stats.chi2_contingency(counts, correction=False)
    p = test.pvalue
    if test.expected_freq.min() < 5 and counts.size <= 400 and p > 1e-10:  # the approximation fails in small cells
        tables = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=0).rvs(_N_DRAWS)
        by_chance = ((tables - test.expected_freq) ** 2 / test.expected_freq).sum(axis=(1, 2))
        p = (1 + (by_chance >= test.statistic - 1e-9).sum()) / (1 + _N_DRAWS)
    excess = (counts - test.expected_freq) / np.sqrt(test.expected_freq)
    cluster, level = np.unravel_index(excess.argmax(), counts.shape)
    inside, overall = counts[cluster, level] / counts[cluster].sum(), counts[:, level].sum() / counts.sum()
    detail = f"{inside:.0%} of cluster {names[present[cluster]]} is {levels[level]}, against {overall:.0%} of all"
    return _cramers_v(test.statistic, counts), float(p), "Cramér's V", detail


def _cramers_v(chi_squared: float, counts: Matrix) -> float:
    """With Bergsma's (2013) correction, without which a column of many categories would always look strong."""
    n, degrees = counts.sum(), np.array(counts.shape) - 1
    phi_squared = max(chi_squared / n - degrees.prod() / (n - 1), 0)
    return float(min(np.sqrt(phi_squared / max((degrees - degrees**2 / (n - 1)).min(), 1e-9)), 1))


def _with_numbers(values: Vector, clusters: Indices, names: Sequence[str]) -> tuple[float, float, str, str]:
    samples = {names[cluster]: values[clusters == cluster] for cluster in np.unique(clusters)}
    test = stats.kruskal(*samples.values())
    explained = max(test.statistic - len(samples) + 1, 0) / max(len(values) - len(samples), 1)
    medians = {name: float(np.median(sample)) for name, sample in samples.items()}
    low, high = min(medians, key=medians.__getitem__), max(medians, key=medians.__getitem__)
    detail = f"the median runs from {medians[low]:.4g} in cluster {low} to {medians[high]:.4g} in cluster {high}"
    return float(np.sqrt(min(explained, 1))), float(test.pvalue), "eta of ranks", detail
