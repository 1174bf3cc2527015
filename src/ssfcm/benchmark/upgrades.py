"""The stored findings of a study by ssfcm 0.1 or 0.2, in today's form."""

import pandas as pd

from ssfcm.benchmark.comparison import with_verdicts
from ssfcm.benchmark.ranks import rank_methods
from ssfcm.benchmark.study import Study


def current_tables(tables: dict[str, pd.DataFrame], study: Study) -> dict[str, pd.DataFrame]:
    """Add what older findings lack. All follows from what they hold, but the times and the noise applied."""
    if "noise" in tables:
        return tables
    tables = dict(tables)
    noise = {dataset: design.noise[0] for dataset, design in study.datasets.items()}
    for name in ("summary", "comparison", "sums_of_squares", "entropy"):
        tables[name] = tables[name].assign(noise=tables[name]["dataset"].map(noise), amount=tables[name]["fraction"])
    if "ranks" not in tables:  # 0.1
        tables["summary"] = tables["summary"].assign(median_fit_seconds=float("nan"))
        tables["comparison"] = with_verdicts(tables["comparison"])
    tables["ranks"], tables["pairwise"] = rank_methods(tables["summary"], study)
    return tables | {"noise": pd.DataFrame(columns=["dataset", "noise", "amount", "applied"])}
