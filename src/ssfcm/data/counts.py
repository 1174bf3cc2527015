"""Raw counts: library size, a variance-stabilising transform, and the genes worth clustering.

Matrices here have a row for each sample or cell, and a column for each gene.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ssfcm.arrays import Matrix, Vector
from ssfcm.moments import Table

FEWEST_READS, FEWEST_SAMPLES = 10, 3
FALSE_DISCOVERY_RATE = 0.05
_BLOCK_ROWS = 2000
_LEAST_DISPERSION = 1e-4
_PRIOR_DEGREES = 4  # of freedom, that the genes' common variance adds to each one's own


@dataclass(frozen=True)
class CountModel:
    """Bulk samples get DESeq2's transform (Anders and Huber 2010), and cells log2(1 + counts per `total`)."""

    total: float | None = None
    trend: Sequence[float] = ()  # a and b of: dispersion = a + b / mean
    reference: Sequence[float] = ()  # each gene's geometric mean, which is 0 if any sample lacks it
    sizes: Sequence[float] = ()  # of the samples, where they are the features and so the same in a new table

    def sizes_of(self, counts: Table) -> Vector:
        if len(self.sizes):
            return np.array(self.sizes)
        if self.total is not None:
            return totals(counts) / self.total
        reference = np.array(self.reference)
        usable = (reference > 0) & (counts > 0)
        ratios = np.ma.log(np.ma.masked_where(~usable, counts / np.where(reference > 0, reference, 1)))
        return np.ma.exp(np.ma.median(ratios, axis=1)).filled(0)

    def transform(self, counts: Table) -> Table:
        """Values on the scale of log2. A sparse table stays sparse, and is overwritten to save memory."""
        sizes = self.sizes_of(counts)
        sizes = np.where(sizes > 0, sizes, 1)
        if sparse.issparse(counts):
            for size, start, end in zip(sizes.tolist(), counts.indptr, counts.indptr[1:], strict=False):
                counts.data[start:end] /= size
            counts.data += 1
            np.log2(counts.data, out=counts.data)
            return counts
        scaled = counts / sizes[:, None]
        if self.total is not None:
            return np.log2(1 + scaled)
        a, b = self.trend
        return np.log2((1 + b + 2 * a * scaled + 2 * np.sqrt(a * scaled * (1 + b + a * scaled))) / (4 * a))


def totals(counts: Table) -> Vector:
    return counts.sum(axis=1).astype(np.float64) if sparse.issparse(counts) else np.nansum(counts, axis=1)


def are_counts(X: Table) -> bool:
    values = X.data[:1_000_000] if sparse.issparse(X) else X[:2000].ravel()
    return not ((values < 0) | (values % 1 > 0)).any()


def is_bulk(counts: Table) -> bool:
    """Whether enough genes are seen in every sample for a median of their ratios."""
    if sparse.issparse(counts):
        return False
    seen = (counts > 0)[counts.any(axis=1)]
    return bool(seen.all(axis=0).sum() > 0.2 * seen.any(axis=0).sum())


def enough_counts(counts: Table) -> NDArray[np.bool_]:
    """The genes with 10 reads in 3 samples or, among cells, those seen in 1% of them or in 10."""
    n_samples = counts.shape[0]
    if is_bulk(counts):
        return (counts >= FEWEST_READS).sum(axis=0) >= min(FEWEST_SAMPLES, max(n_samples // 3, 1))
    n_seen = sum((counts[start : start + _BLOCK_ROWS] > 0).sum(axis=0) for start in range(0, n_samples, _BLOCK_ROWS))
    return np.asarray(n_seen) >= min(n_samples / 100, 10)


def by_totals(counts: Table) -> CountModel:
    """A model that treats each sample on its own. Its total is the power of ten below the usual one."""
    return CountModel(total=float(10 ** np.floor(np.log10(max(np.median(totals(counts)), 1)))))


def fit_counts(counts: Table) -> CountModel:
    if not is_bulk(counts) or counts.shape[0] < 2:
        return by_totals(counts)
    counts = counts[counts.any(axis=1)]
    reference = np.where((counts > 0).all(axis=0), np.exp(np.log(np.maximum(counts, 1e-300)).mean(axis=0)), 0).tolist()
    sizes = CountModel(reference=reference).sizes_of(counts)
    return CountModel(reference=reference, trend=fit_dispersion_trend(counts / sizes[:, None], sizes))


def fit_dispersion_trend(scaled: Matrix, sizes: Vector) -> list[float]:
    """A gamma regression of the genes' moment estimates on 1 / mean, leaving out the genes far above it."""
    from scipy import optimize  # slow to load, and most tables are no counts

    scaled = scaled[:, scaled.sum(axis=0) > 0]
    means = scaled.mean(axis=0)
    dispersions = (scaled.var(axis=0, ddof=1) - means * np.mean(1 / sizes)) / means**2
    design = np.column_stack([np.ones(len(means)), 1 / means])
    trend = np.array([0.1, 1.0])
    for step in range(20):
        fitted = design @ trend
        usual = (dispersions > _LEAST_DISPERSION) & ((dispersions < 15 * fitted) | (step == 0))
        if not usual.any():
            return [_LEAST_DISPERSION, 0.0]
        trend = optimize.nnls(design[usual] / fitted[usual, None], dispersions[usual] / fitted[usual])[0]
        trend[0] = max(trend[0], _LEAST_DISPERSION)
    return trend.tolist()


def changing_genes(values: Matrix, groups: Sequence[str]) -> NDArray[np.bool_]:
    """The genes that differ more between the groups than among replicates, by a moderated F-test."""
    from scipy import stats

    names, codes = np.unique(groups, return_inverse=True)
    values = np.where(np.isnan(values), np.nanmean(values, axis=0), values)
    means = np.array([values[codes == k].mean(axis=0) for k in range(len(names))])[codes]
    df_between, df_within = len(names) - 1, len(codes) - len(names)
    between = ((means - values.mean(axis=0)) ** 2).sum(axis=0) / df_between
    within = ((values - means) ** 2).sum(axis=0)
    common = np.median(within) / stats.chi2.median(df_within)
    noise = (within + _PRIOR_DEGREES * common) / (df_within + _PRIOR_DEGREES)
    p_values = stats.f.sf(between / np.maximum(noise, 1e-12), df_between, df_within + _PRIOR_DEGREES)
    return stats.false_discovery_control(p_values) < FALSE_DISCOVERY_RATE
