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
            " The p-values are from the Kruskal-Wallis or chi-squared test, without adjustment; where several rows "
            "come from one sample, they are those of associations.csv, which counts samples. A column that was "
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
            text = "reference" if name == survival["reference"] else _ratio(columns, prefix, k)
            cells += [text, _p(columns[f"{prefix}p_value"][k])]
        rows.append([name, *numbers(*cells)])
    titles = [heading for title in models.values() for heading in (title, "p")]
    note = "A hazard ratio above 1 is a higher risk than the reference's. A dash is one that cannot be estimated."
    return Table(["Cluster", *numbers("Patients", "Events", f"Median {survival['time']}", *titles)], [rows], note)


def both_cohorts(table: pd.DataFrame, survival: Mapping[str, Any]) -> Table | None:
    """From a second cohort's survival.csv, if its model kept the first one's."""
    if "first_hazard_ratio" not in table:
        return None
    rows: list[Row] = []
    for k, name in enumerate(table["cluster"]):
        cells = []
        for prefix in ("first_", ""):
            cells.append(f"{table[f'{prefix}n'][k]:,.0f} ({table[f'{prefix}events'][k]:,.0f})")
            cells.append("reference" if name == survival["reference"] else _ratio(table, prefix, k))
        rows.append([name, *numbers(*cells)])
    headings = ("First cohort: patients (events)", "Hazard ratio (95% CI)", "This cohort", "Hazard ratio (95% CI)")
    return Table(["Cluster", *numbers(*headings)], [rows], "Both cohorts have the first one's clusters and reference.")


def _ratio(table: pd.DataFrame, prefix: str, row: int) -> str:
    ratio, low, high = (table[f"{prefix}hazard_ratio{end}"][row] for end in ("", "_low", "_high"))
    return fixed(ratio, ".2f") + f" ({low:.2f} to {high:.2f})" * bool(low == low)


def patient_sections(result: Findings) -> dict[str, Any]:
    """The values of patients.html."""
    survival, baseline = result.summary.get("survival"), result.frames["baseline"]
    return {
        "survival": survival,
        "survival_table": survival and survival_table(result.tables["survival"], survival),
        "both_cohorts": both_cohorts(result.tables["survival"], survival) if survival else None,
        "baseline": baseline_table(baseline) if len(baseline) else None,
    }
