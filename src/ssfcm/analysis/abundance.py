"""Tests of the clusters' shares with the sample as the unit: linear models of their log odds, as in propeller."""

import numpy as np
import pandas as pd
from scipy import linalg, special, stats

from ssfcm.utils.arrays import Indices, Matrix, Vector

TEST_COLUMNS = ["effect", "effect_low", "effect_high", "p_value", "p_adjusted"]
_FEWEST_ROWS = 10  # in the median group, for its shares to mean something
_MOST_PRIOR_DEGREES = 4  # a few clusters cannot show that they all vary alike


def count_table(samples: Indices, clusters: Indices, n_clusters: int) -> Matrix:
    """(samples, clusters)."""
    size = (samples.max() + 1) * n_clusters
    return np.bincount(samples * n_clusters + clusters, minlength=size).reshape(-1, n_clusters)


def are_mixtures(groups: Indices, clusters: Indices) -> bool:
    """Whether the groups are samples of cells in several clusters, and not replicates of one patient each."""
    if np.median(np.unique(groups, return_counts=True)[1]) < _FEWEST_ROWS:
        return False
    counts = count_table(pd.factorize(groups)[0], clusters, clusters.max() + 1)
    return bool((np.count_nonzero(counts, axis=1) > 1).mean() >= 0.5)


def indicators(codes: Indices) -> Matrix:
    """A column for each level but the first."""
    return (codes[:, None] == np.unique(codes)[1:]).astype(float)


def basis(n_samples: int, covariates: Matrix | None = None) -> Matrix:
    """Orthonormal columns that span the intercept and the covariates, which may repeat each other."""
    columns = np.column_stack([np.ones(n_samples), *([] if covariates is None else [covariates])])
    return linalg.orth(columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-300))


def is_confounded(terms: Matrix, covariates: Matrix | None) -> bool:
    return basis(len(terms), np.column_stack([terms, basis(len(terms), covariates)])).shape[1] < (
        terms.shape[1] + basis(len(terms), covariates).shape[1]
    )


def residual_degrees(terms: Matrix, covariates: Matrix | None) -> int:
    return len(terms) - terms.shape[1] - basis(len(terms), covariates).shape[1]


def compare_shares(counts: Matrix, terms: Matrix, covariates: Matrix | None = None) -> pd.DataFrame:
    """Test each cluster's share against `terms`, given the covariates. All three have a line for each sample.

    The result has a line for each `cluster` and `term`, by number. `effect` is a log odds ratio, with a 95% interval.
    `p_any` is the cluster's F test of all terms at once. It is empty if nothing can be tested.
    """
    present = np.flatnonzero(counts.sum(axis=0))
    degrees, n_terms = residual_degrees(terms, covariates), terms.shape[1]
    if len(present) < 2 or not n_terms or degrees < 1 or is_confounded(terms, covariates):
        return pd.DataFrame(columns=["cluster", "term", *TEST_COLUMNS, "p_any"], dtype=float)
    design = np.column_stack([terms, basis(len(terms), covariates)])
    log_odds, counting = _log_odds(counts[:, present])

    # A sample's variance is that of counting its rows, plus the usual variance between samples.
    plain = ((log_odds - design @ np.linalg.lstsq(design, log_odds)[0]) ** 2).sum(axis=0) / degrees
    weights = 1 / (counting + max(np.median(plain - counting.mean(axis=0)), 0))
    inverses = np.array([np.linalg.inv(design.T * own @ design) for own in weights.T])  # (clusters, p, p)
    coefficients = np.einsum("kpq,qk->kp", inverses, design.T @ (weights * log_odds))
    variances = (weights * (log_odds - design @ coefficients.T) ** 2).sum(axis=0) / degrees
    variances, total_degrees = _moderated(variances, degrees)
    variances = np.maximum(variances, (weights * counting).mean(axis=0))  # samples cannot agree better than counts do

    effects, unscaled = coefficients[:, :n_terms], inverses[:, :n_terms, :n_terms]
    errors = np.sqrt(variances[:, None] * np.diagonal(unscaled, axis1=1, axis2=2))
    margins = stats.t.isf(0.025, total_degrees) * errors
    p = 2 * stats.t.sf(np.abs(effects) / errors, total_degrees).ravel()
    f = np.einsum("kp,kpq,kq->k", effects, np.linalg.inv(unscaled), effects) / n_terms / variances
    values = [effects.ravel(), (effects - margins).ravel(), (effects + margins).ravel(), p]
    return pd.DataFrame(
        {
            "cluster": present.repeat(n_terms),
            "term": np.tile(np.arange(n_terms), len(present)),
            **dict(zip(TEST_COLUMNS, [*values, stats.false_discovery_control(p)], strict=True)),
            "p_any": stats.f.sf(f, n_terms, total_degrees).repeat(n_terms),
        }
    )


def _log_odds(counts: Matrix) -> tuple[Matrix, Matrix]:
    """Of each share, and the variance that counting alone gives them."""
    sizes = counts.sum(axis=1, keepdims=True)
    # The added half grows with the sample, so that a count of 0 is the same share in a small one and a large one.
    added = 0.5 * sizes / sizes.mean()
    shares = (counts + added) / (sizes + 2 * added)
    usual = shares.mean(axis=0)
    return special.logit(shares), 1 / (sizes * usual * (1 - usual) + 0.5)


def _moderated(variances: Vector, degrees: int) -> tuple[Vector, float]:
    """Variances drawn towards each other by empirical Bayes (Smyth 2004), and their degrees of freedom."""
    # Shares sum to 1, so two clusters have one variance between them, and nothing to borrow.
    most = min(len(variances) - 2, _MOST_PRIOR_DEGREES)
    if not most:
        return variances, degrees
    logs = np.log(np.maximum(variances, 1e-3)) - special.digamma(degrees / 2) + np.log(degrees / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, degrees / 2)
    candidates = np.linspace(0.1, most, 200)
    prior_degrees = candidates[np.abs(special.polygamma(1, candidates / 2) - excess).argmin()]
    # The prior's scale is the variances' usual size. Smyth's is lower, which is too bold with so few degrees.
    prior = np.exp(logs.mean())
    return (prior_degrees * prior + degrees * variances) / (prior_degrees + degrees), degrees + prior_degrees
