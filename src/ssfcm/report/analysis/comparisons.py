"""What differs between conditions, in sentences and in a table."""

from typing import Any

import numpy as np
import pandas as pd

from ssfcm.io.dataset import counted
from ssfcm.report.analysis.view import Findings
from ssfcm.report.common.blocks import Point, Table, numbers, p_value
from ssfcm.utils.errors import listing

_SIGNIFICANT = 0.05
_MOST_NAMED = 5


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else f"{share:.3%}"


def _odds_ratio(test: Any) -> str:
    ratios = np.exp([test.effect, test.effect_low, test.effect_high])
    return "{} ({} to {})".format(*(f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}" for ratio in ratios))


def _changes(result: Findings) -> pd.DataFrame:
    tests = result.frames["abundance_tests"]
    tests = tests.astype({name: float for name in tests if name not in ("cluster", "condition", "reference")})
    return tests.assign(differs=tests["p_adjusted"] < _SIGNIFICANT)


def sentences(result: Findings) -> list[str]:
    """The first one is the answer. There are none without --compare."""
    if (compared := result.summary.get("compared")) is None:
        return []
    column = f"'{compared['column']}'"
    if compared["why_not_tested"]:
        return [f"No test of {column} is possible: {compared['why_not_tested']}."]
    tests = _changes(result)
    design = f"{compared['n_samples']:,} {'paired ' * compared['is_paired']}samples"
    design += f", adjusted for {listing(compared['covariates'])}" * bool(compared["covariates"])
    changed = tests[tests["differs"]]
    if changed.empty:
        return [f"No cluster's share clearly differs with {column} ({design})."]
    differing = changed["cluster"].unique()
    return [
        f"The share of {counted(len(differing), 'cluster')} differs with {column} ({design}): {listing(differing)}."
    ] + [
        f"{test.cluster} is {_percent(test.share)} in {test.condition} and {_percent(test.share_reference)} in "
        f"{test.reference}: odds ratio {_odds_ratio(test)}, adjusted p = {test.p_adjusted:.2g}."
        for test in changed[:_MOST_NAMED].itertuples()
    ]


def points(result: Findings) -> list[Point]:
    """For the first screen, below the answer."""
    details = sentences(result)[1:3]
    return [Point("What changed", " ".join(details))] if details else []


def table_of_tests(result: Findings) -> Table | None:
    if "compared" not in result.summary or (tests := _changes(result)).empty:
        return None
    rows = [
        [test.cluster, test.condition]
        + numbers(_percent(test.share), _percent(test.share_reference), _odds_ratio(test), p_value(test.p_adjusted))
        for test in tests.itertuples()
    ]
    headings = numbers("Mean share", f"In {tests['reference'].iloc[0]}", "Odds ratio (95% CI)", "Adjusted p")
    note = "Each sample is one case. Shares sum to 100%, so when one cluster grows, the others' shares fall."
    return Table(["Cluster", "Condition", *headings], [rows], note)
