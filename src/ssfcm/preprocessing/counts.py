"""Raw counts: library size, a variance-stabilising transform, and the genes worth clustering.

Matrices here have a row for each sample or cell, and a column for each gene.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ssfcm.preprocessing.step import Step, unfitted
from ssfcm.preprocessing.values import with_values
from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.moments import Table, as_dense, dense, stored_values

FEWEST_READS, FEWEST_SAMPLES = 10, 3
FALSE_DISCOVERY_RATE = 0.05
_BLOCK_ROWS = 2000
_FEWEST_GENES, _FEWEST_NAMED_GENES = 100, 20  # in a table that is taken for counts without being told
_HIGHEST_LOG = 30
_LEAST_WHOLE = 0.2  # rounding to one decimal leaves a tenth of any values whole
_LEAST_DISPERSION = 1e-4
_PRIOR_DEGREES = 4  # of freedom, that the genes' common variance adds to each one's own


@dataclass(eq=False)
class CountNormaliser(Step):
    """Bulk samples get DESeq2's transform (Anders and Huber 2010), and cells log2(1 + counts per `total`)."""

    topic = "the treatment of counts"
    samples_are_rows: bool = True
    by_totals: bool = False  # whether bulk samples are treated as cells are, so that none changes another
    total: float | None = None
    trend: Vector = unfitted()  # a and b of: dispersion = a + b / mean
    reference: Vector = unfitted()  # each gene's geometric mean, which is 0 if any sample lacks it
    sizes: Vector = unfitted()  # of the samples, where they are the features and so the same in a new table

    def fit(self, X: Table, **about: Any) -> Self:
        counts = X if self.samples_are_rows else X.T
        self.total, self.sizes = None, np.empty(0)
        if self.by_totals or counts.shape[0] < 2 or not is_bulk(counts):
            self.total = float(10 ** np.floor(np.log10(max(np.median(totals(counts)), 1))))
        else:
            seen = counts[counts.any(axis=1)]
            self.reference = np.where((seen > 0).all(axis=0), np.exp(np.log(np.maximum(seen, 1e-300)).mean(axis=0)), 0)
            sizes = self.sizes_of(seen)
            self.trend = fit_dispersion_trend(seen / sizes[:, None], sizes)
        if not self.samples_are_rows:
            self.sizes, self.reference = self.sizes_of(counts), np.empty(0)
        return self

    def sizes_of(self, counts: Table) -> Vector:
        if len(self.sizes):
            return self.sizes
        if self.total is not None:
            return totals(counts) / self.total
        usable = (self.reference > 0) & (counts > 0)
        ratios = np.ma.log(np.ma.masked_where(~usable, counts / np.where(self.reference > 0, self.reference, 1)))
        return np.ma.exp(np.ma.median(ratios, axis=1)).filled(0)

    def transform(self, X: Table, **about: Any) -> Table:
        """Values on the scale of log2. A sparse table of cells stays sparse, and is overwritten to save memory."""
        if self.total is None or not self.samples_are_rows:
            X = as_dense(X, "--normalise counts")
        sizes = self.sizes_of(X if self.samples_are_rows else X.T)
        sizes = np.where(sizes > 0, sizes, 1)
        if sparse.issparse(X):
            for size, start, end in zip(sizes.tolist(), X.indptr, X.indptr[1:], strict=False):
                X.data[start:end] /= size
            X.data += 1
            np.log2(X.data, out=X.data)
            return X
        scaled = X / (sizes[:, None] if self.samples_are_rows else sizes)
        if self.total is not None:
            return np.log2(1 + scaled)
        a, b = self.trend
        return np.log2((1 + b + 2 * a * scaled + 2 * np.sqrt(a * scaled * (1 + b + a * scaled))) / (4 * a))

    def inverse(self, Z: Table) -> Table:
        """Counts at a common depth."""
        if self.total is not None:
            return with_values(Z, lambda logs: np.exp2(logs) - 1)
        a, b = self.trend
        stretched = 4 * a * np.exp2(Z)
        return (stretched - 1 - b) ** 2 / (4 * a * stretched)

    @property
    def sentence(self) -> str:
        if self.total is None:
            return "Counts were divided by median-of-ratios size factors and variance-stabilised, as in DESeq2."
        return f"Counts were scaled to a total of {self.total:,.0f}, and logarithms to base 2 taken after adding 1."


def totals(counts: Table) -> Vector:
    return counts.sum(axis=1).astype(np.float64) if sparse.issparse(counts) else np.nansum(counts, axis=1)


def highest(X: Table) -> float:
    return float(np.nanmax(stored_values(X), initial=0))


def _whole_share(X: Table) -> float:
    """The share of whole numbers among the values above 0."""
    values = stored_values(X)
    values = values[:: values.size // 1_000_000 + 1]
    values = values[values > 0]
    return float(np.mean(values % 1 == 0)) if len(values) else 1.0


def may_be_logarithms(X: Table) -> bool:
    return highest(X) < _HIGHEST_LOG and _whole_share(X) < 1


def are_whole(X: Table) -> bool:
    """Many estimated counts pass too, since only the reads that fit several genes are split."""
    return _whole_share(X) >= _LEAST_WHOLE


def depths_differ(counts: Table, factor: float) -> bool:
    """Whether the deepest tenth of the samples exceeds the shallowest by this factor."""
    low, high = np.quantile(totals(counts), [0.1, 0.9])
    return bool(high > factor * low)


def are_counts(counts: Table, names_are_genes: bool) -> bool:
    """Whether values behave as counts of reads do, and not as logarithms, ratings, pixels or intensities."""
    n_samples, n_genes = counts.shape
    if n_genes < (_FEWEST_NAMED_GENES if names_are_genes else _FEWEST_GENES) or (stored_values(counts) < 0).any():
        return False
    some = counts[:: n_samples // 200 + 1][:, :: n_genes // 5000 + 1]
    some = np.nan_to_num(dense(some))
    some = some[:, some.any(axis=0)]
    if n_samples < 2 or not some.size or may_be_logarithms(counts):
        return False
    is_whole = are_whole(some)
    if names_are_genes and is_whole:
        return highest(counts) >= FEWEST_READS
    # A rating or a pixel has a highest value, which many columns reach.
    if highest(counts) < FEWEST_READS or np.mean(some.max(axis=0) == some.max()) > 0.05:
        return False
    # Counting noise gives even a faint gene a variance as large as its mean.
    means = some.mean(axis=0)
    if np.median((some.var(axis=0, ddof=1) / means)[means <= np.median(means)]) < 0.5:
        return False
    faintest = np.quantile(some[some > 0], 0.01)  # intensities begin far above 0
    if is_whole:
        return bool(faintest < 200)
    # Fractions with equal totals, such as TPM, have been normalised already.
    return bool(names_are_genes or faintest < FEWEST_READS) and depths_differ(counts, 1.2)


def rows_are_genes(counts: Table) -> bool:
    """Genes differ in their totals by far more than samples do."""
    of_rows, of_columns = (np.log(sums[sums > 0]) for sums in (totals(counts), totals(counts.T)))
    return bool(len(of_rows) and of_rows.std() > of_columns.std())


def samples_agree(counts: Table) -> bool:
    """Whether the samples rank the genes much alike, as samples of one organism do."""
    logs = np.log1p(np.nan_to_num(dense(counts[:20])))
    logs = logs[logs.std(axis=1) > 0]
    return len(logs) > 2 and bool(np.median(np.corrcoef(logs)[np.triu_indices(len(logs), 1)]) > 0.8)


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


def fit_dispersion_trend(scaled: Matrix, sizes: Vector) -> Vector:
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
            return np.array([_LEAST_DISPERSION, 0.0])
        trend = optimize.nnls(design[usual] / fitted[usual, None], dispersions[usual] / fitted[usual])[0]
        trend[0] = max(trend[0], _LEAST_DISPERSION)
    return trend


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
