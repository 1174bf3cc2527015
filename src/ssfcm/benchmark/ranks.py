"""Methods compared across data sets (Demšar 2006; Benavoli, Corani and Mangili 2016). Each data set counts once."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from ssfcm.benchmark.study import Study
from ssfcm.model_selection.scores import SCORES
from ssfcm.model_selection.significance import holm
from ssfcm.utils.arrays import Vector

RANK_COLUMNS = [
    "fraction",
    "method",
    "mean_rank",
    "p_friedman",
    "mean_score",
    "n_datasets",
    "n_missing",
    "noise",
    "amount",
]
PAIR_COLUMNS = ["fraction", "method", "other", "wins", "ties", "losses", "p_wilcoxon", "p_holm", "noise", "amount"]
_DECIMALS = 12  # means that differ only by the order of a sum are tied
_WORST = {1: -1.0, -1: -15.0}  # for a method with no result on a data set: below every score, so failing never pays


def rank_methods(summary: pd.DataFrame, study: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The mean ranks with Friedman's test, and each pair of methods with Wilcoxon's, at each noise and amount."""
    ranks, pairs = [], []
    for (noise, amount), (datasets, methods) in study.rankings().items():
        cells = summary[(summary["amount"] == amount) & ((summary["noise"] == noise) | (not study.sweeps_noise))]
        means = cells.pivot(index="dataset", columns="method", values=study.score).loc[datasets, methods]
        means = means.astype(float).dropna(how="all")
        fraction = amount if study.unit == "fractions" else round(cells["fraction"].mean(), 4)
        if len(means):
            condition = {"fraction": fraction, "noise": noise, "amount": amount}
            ranks.append(mean_ranks(means, SCORES[study.score].sign).assign(**condition))
            pairs.append(pairwise_tests(means, SCORES[study.score].sign).assign(**condition))
    if not ranks:
        return pd.DataFrame(columns=RANK_COLUMNS), pd.DataFrame(columns=PAIR_COLUMNS)
    return pd.concat(ranks)[RANK_COLUMNS], pd.concat(pairs)[PAIR_COLUMNS]


def mean_ranks(means: pd.DataFrame, sign: int = 1) -> pd.DataFrame:
    """A row for each method, best first. `means` has a row for each data set and a column for each method."""
    scores = (sign * means).fillna(_WORST[sign]).round(_DECIMALS)
    table = pd.DataFrame(
        {
            "mean_rank": scores.rank(axis=1, ascending=False).mean(),
            "p_friedman": _friedman(scores),
            "mean_score": means.mean(),
            "n_datasets": len(means),
            "n_missing": means.isna().sum(),
        }
    )
    return table.rename_axis("method").sort_values("mean_rank", kind="stable").reset_index()


def pairwise_tests(means: pd.DataFrame, sign: int = 1) -> pd.DataFrame:
    """A row for each two methods, with the two-sided signed-rank test and Holm's adjustment over all the pairs."""
    scores, rows = (sign * means).fillna(_WORST[sign]), []
    for method, other in combinations(scores.columns, 2):
        leads = (scores[method] - scores[other]).round(_DECIMALS).to_numpy()
        counts = {"wins": (leads > 0).sum(), "ties": (leads == 0).sum(), "losses": (leads < 0).sum()}
        rows.append({"method": method, "other": other, **counts, "p_wilcoxon": _wilcoxon(leads)})
    table = pd.DataFrame(rows)
    return table.assign(p_holm=holm(table["p_wilcoxon"].to_numpy()))


def _friedman(scores: pd.DataFrame) -> float:
    if scores.shape[1] < 3 or len(scores) < 2:
        return np.nan
    if (scores.nunique(axis=1) == 1).all():
        return 1.0
    return float(stats.friedmanchisquare(*scores.to_numpy().T).pvalue)


def _wilcoxon(leads: Vector) -> float:
    if len(leads) < 2:
        return np.nan
    unequal = leads[leads != 0]  # dropped here, as Wilcoxon did, so that SciPy can use the exact distribution
    return float(stats.wilcoxon(unequal).pvalue) if len(unequal) > 1 else 1.0
