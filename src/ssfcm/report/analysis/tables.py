"""The tables about patients, as a paper prints them."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

import pandas as pd

from ssfcm.report.analysis.view import Findings
from ssfcm.report.common.blocks import Row, Table, fixed, numbers, p_value


def _p(value: Any) -> str:
    """A table that was read back holds text."""
    return "" if value in ("", None) or value != value else p_value(float(value))


def baseline_table(table: pd.DataFrame) -> Table:
    """From baseline.csv."""
    headings, (*values, last) = zip(*table.items(), strict=True)
    p_values = [_p(p) for p in last]
    note, headings = "Categories are n (% of those known).", ("All", *headings[3:-1])
    if any(p_values):
        values, headings = [*values, p_values], (*headings, "p")
        note += (
            " The p-values are from the Kruskal-Wallis or chi-squared test, without adjustment. A column that was "
            "clustered has none, since the clusters were made to differ in it."
        )
    groups = [
        [[name * (place == 0), level, *numbers(*cells)] for place, (_, level, *cells) in enumerate(lines)]
        for name, lines in groupby(zip(*values, strict=True), lambda line: line[0])
    ]
    return Table(["Characteristic", "", *numbers(*headings)], groups, note)


def survival_table(columns: pd.DataFrame, survival: Mapping[str, Any]) -> Table:
    """From survival.csv."""
    models = {"": "Hazard ratio (95% CI)"} | ({"adjusted_": "Adjusted (95% CI)"} if survival["covariates"] else {})
    rows: list[Row] = []
    for k, name in enumerate(columns["cluster"]):
        median = columns["median"][k]
        cells = [f"{columns['n'][k]:,}", f"{columns['events'][k]:,}"]
        cells.append(f"{median:,.6g}" if median == median else "not reached" * bool(columns["n"][k]))
        for prefix in models:
            ratio, low, high = (columns[f"{prefix}hazard_ratio{end}"][k] for end in ("", "_low", "_high"))
            text = fixed(ratio, ".2f") + f" ({low:.2f} to {high:.2f})" * bool(low == low)
            cells += ["reference" if name == survival["reference"] else text, _p(columns[f"{prefix}p_value"][k])]
        rows.append([name, *numbers(*cells)])
    titles = [heading for title in models.values() for heading in (title, "p")]
    note = "A hazard ratio above 1 is a higher risk than the reference's. A dash is one that cannot be estimated."
    return Table(["Cluster", *numbers("Patients", "Events", f"Median {survival['time']}", *titles)], [rows], note)


def patient_sections(result: Findings) -> dict[str, Any]:
    """The values of patients.html."""
    survival, baseline = result.summary.get("survival"), result.frames["baseline"]
    return {
        "survival": survival,
        "survival_table": survival and survival_table(result.tables["survival"], survival),
        "baseline": baseline_table(baseline) if len(baseline) else None,
    }
