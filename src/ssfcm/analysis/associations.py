"""How strongly the clusters go with each column that was carried along."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ssfcm.analysis import abundance
from ssfcm.io.cells import rough_value
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.side_information import group_classes

COLUMNS = ["annotation", "strength", "p_adjusted", "p_value", "measure", "n", "detail"]
_MOST_CODES = 10  # a column with no more distinct numbers than this holds categories, such as sites 1 to 3
_MOST_LEVELS = 50  # that are compared within samples
_MOSTLY = 0.8
_N_DRAWS = 9999


class Association(NamedTuple):
    strength: float
    p_value: float
    measure: str
    detail: str
    n: int  # of cases


def associations(
    annotations: Iterable[tuple[str, Sequence[str]]],
    clusters: Indices,
    names: Sequence[str],
    groups: Indices | None = None,
    categorical: Collection[str] = (),
    batches: Indices | None = None,
) -> pd.DataFrame:
    """A row for each annotation that can be tested, the strongest first. `strength` runs from 0 to 1.

    A gap is blank. The cases are the groups. Without groups they are the rows, but the batches for an annotation that
    only describes those. `categorical` names the columns of batches or samples, whose numbers are categories.
    """
    rows = []
    for annotation, cells in annotations:
        values, is_batch = np.array(cells, dtype=object), annotation in categorical
        known, units = values != "", groups
        if groups is None and batches is not None and is_nested(cells, batches):
            units = batches
        if is_batch and units is not None and is_nested(cells, units) and is_nested(units, pd.factorize(values)[0]):
            units = None  # whether the samples themselves differ can only be asked of their rows
        if len(np.unique(clusters[known])) < 2:
            continue
        values, own = values[known], clusters[known]
        if units is None:
            found = _of_cases(values, own, names, is_batch)
        elif abundance.are_mixtures(units, clusters):
            found = _of_samples(values, own, names, pd.factorize(units[known])[0], is_batch)
        else:
            found = _of_cases(*_one_for_each_group(values, own, units[known]), names, is_batch)
        rows += [(annotation, *found)] if found else []
    table = pd.DataFrame(rows, columns=["annotation", *Association._fields])
    tested = table["p_value"].dropna()
    table["p_adjusted"] = pd.Series(stats.false_discovery_control(tested) if len(tested) else [], tested.index, float)
    return table.sort_values("strength", ascending=False, kind="stable")[COLUMNS].reset_index(drop=True)


def is_nested(values: Any, units: Any) -> bool:
    """Whether the rows of each unit share one value, gaps aside."""
    return bool((pd.Series(values).replace("", None).groupby(units).nunique() <= 1).all())


def _as_numbers(values: np.ndarray) -> tuple[Vector, int]:
    """NaN for a word, and the number of distinct values."""
    codes, levels = pd.factorize(values)
    return np.array([rough_value(level) for level in levels])[codes], len(levels)


def _of_cases(values: np.ndarray, clusters: Indices, names: Sequence[str], is_batch: bool) -> Association | None:
    numbers, n_levels = _as_numbers(values)
    is_number = np.isfinite(numbers)
    has_many_numbers = len(np.unique(numbers[is_number])) > _MOST_CODES and is_number.mean() >= _MOSTLY
    may_be_categories = 2 <= n_levels <= len(values) / 2  # more would be ids or free text
    if not has_many_numbers or (is_batch and may_be_categories):
        return with_categories(values, clusters, names) if may_be_categories and np.ptp(clusters) else None
    numbers, clusters = numbers[is_number], clusters[is_number]  # without stray words, such as "<1" among ages
    if not np.ptp(clusters):
        return None
    tests = [with_numbers(numbers, clusters, names)]
    if may_be_categories and _numbers_things(numbers):
        tests.append(with_categories(values[is_number], clusters, names))
    best = min(tests, key=lambda test: test.p_value)
    # Either reading may be right, so the better one pays for the other (Bonferroni).
    return best._replace(p_value=min(len(tests) * best.p_value, 1))


def _of_samples(
    values: np.ndarray, clusters: Indices, names: Sequence[str], samples: Indices, is_batch: bool
) -> Association | None:
    """The strength describes the rows, and the p-value is that of the samples. It is NaN if they are too few."""
    (numbers, n_levels), n_samples = _as_numbers(values), int(samples.max()) + 1
    is_number, of_whole_samples = np.isfinite(numbers), is_nested(values, samples)
    most_codes = min(max(n_samples // 2, 2), _MOST_CODES) if of_whole_samples else _MOST_CODES
    if n_levels > most_codes and is_number.mean() >= _MOSTLY and not is_batch:
        numbers, clusters, samples = numbers[is_number], clusters[is_number], pd.factorize(samples[is_number])[0]
        if not (np.ptp(clusters) and np.ptp(numbers)):
            return None
        found = with_numbers(numbers, clusters, names)
        if not of_whole_samples:
            return found._replace(p_value=_within_samples(numbers, clusters, samples), n=n_samples)
        terms = stats.rankdata(pd.Series(numbers).groupby(samples).first())[:, None]
        tests = abundance.compare_shares(abundance.count_table(samples, clusters, len(names)), terms)
    elif 2 <= n_levels <= (max(n_samples - 1, 2) if of_whole_samples else _MOST_LEVELS):
        found = with_categories(values, clusters, names)
        keys, parts = np.unique(samples * n_levels + pd.factorize(values)[0], return_inverse=True)
        blocks = None if of_whole_samples else abundance.indicators(keys // n_levels)
        counts = abundance.count_table(parts, clusters, len(names))
        tests = abundance.compare_shares(counts, abundance.indicators(keys % n_levels), blocks)
    else:
        return None
    p = stats.false_discovery_control(tests["p_any"]).min() if len(tests) else np.nan  # Simes's test of any cluster
    return found._replace(p_value=float(p), n=n_samples)


def _within_samples(numbers: Vector, clusters: Indices, samples: Indices) -> float:
    """The F test of the clusters, on the mean rank of each cluster in each sample, with the samples as blocks."""
    means = pd.Series(stats.rankdata(numbers)).groupby([samples, clusters]).mean()
    blocks, terms = (abundance.indicators(means.index.get_level_values(k).to_numpy()) for k in (0, 1))
    spans = [abundance.basis(len(means), columns) for columns in (blocks, np.column_stack([blocks, terms]))]
    without, within = (((means - span @ (span.T @ means.to_numpy())) ** 2).sum() for span in spans)
    n_terms, degrees = spans[1].shape[1] - spans[0].shape[1], len(means) - spans[1].shape[1]
    if not (n_terms and degrees and within):
        return np.nan
    return float(stats.f.sf((without - within) / n_terms / (within / degrees), n_terms, degrees))


def _numbers_things(numbers: Vector) -> bool:
    """Whether the values are 0 or 1, 2, 3 and so on without a hole, as the numbers of clusters or plates are."""
    levels = np.unique(numbers)
    return levels[0] in (0, 1) and bool((np.diff(levels) == 1).all())


def _one_for_each_group(values: np.ndarray, clusters: Indices, groups: Indices) -> tuple[np.ndarray, Indices]:
    """A group's rows that share a value are one case, in their usual cluster."""
    codes = pd.factorize(values)[0]
    _, first_rows, case_of_row = np.unique([groups, codes], axis=1, return_index=True, return_inverse=True)
    return values[first_rows], group_classes(clusters, case_of_row.ravel())


def with_categories(values: np.ndarray, clusters: Indices, names: Sequence[Any]) -> Association:
    codes, levels = pd.factorize(values, sort=True)
    (present, _), counts = stats.contingency.crosstab(clusters, codes)
    test = stats.chi2_contingency(counts, correction=False)
    p = stats.chi2_contingency(counts).pvalue  # with Yates's correction of a 2 by 2 table, as in R
    if test.expected_freq.min() < 5 and counts.size <= 400 and p > 1e-10:  # the approximation fails in small cells
        tables = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=0).rvs(_N_DRAWS)
        by_chance = ((tables - test.expected_freq) ** 2 / test.expected_freq).sum(axis=(1, 2))
        p = (1 + (by_chance >= test.statistic - 1e-9).sum()) / (1 + _N_DRAWS)
    excess = (counts - test.expected_freq) / np.sqrt(test.expected_freq)
    cluster, level = np.unravel_index(excess.argmax(), counts.shape)
    inside, overall = counts[cluster, level] / counts[cluster].sum(), counts[:, level].sum() / counts.sum()
    detail = f"{inside:.0%} of cluster {names[present[cluster]]} is {levels[level]}, against {overall:.0%} of all"
    return Association(_cramers_v(test.statistic, counts), float(p), "Cramér's V", detail, len(values))


def _cramers_v(chi_squared: float, counts: Matrix) -> float:
    """With Bergsma's (2013) correction, without which a column of many categories would always look strong."""
    n, degrees = counts.sum(), np.array(counts.shape) - 1
    phi_squared = max(chi_squared / n - degrees.prod() / (n - 1), 0)
    return float(min(np.sqrt(phi_squared / max((degrees - degrees**2 / (n - 1)).min(), 1e-9)), 1))


def with_numbers(values: Vector, clusters: Indices, names: Sequence[Any]) -> Association:
    samples = {names[cluster]: values[clusters == cluster] for cluster in np.unique(clusters)}
    test = stats.kruskal(*samples.values())
    explained = max(test.statistic - len(samples) + 1, 0) / max(len(values) - len(samples), 1)
    medians = {name: float(np.median(sample)) for name, sample in samples.items()}
    low, high = min(medians, key=medians.__getitem__), max(medians, key=medians.__getitem__)
    detail = f"the median runs from {medians[low]:.4g} in cluster {low} to {medians[high]:.4g} in cluster {high}"
    return Association(float(np.sqrt(min(explained, 1))), float(test.pvalue), "eta of ranks", detail, len(values))
