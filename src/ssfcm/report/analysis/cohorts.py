"""The report on new rows, beside the cohort that the model was fitted to."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from ssfcm.analysis.contents import MOST_CLUSTERS_SHOWN, PREDICTION_FIGURES, figures_of
from ssfcm.config.figures import FigureStyle
from ssfcm.report.analysis.figures.survival import draw_survival
from ssfcm.report.analysis.tables import patient_sections
from ssfcm.report.analysis.view import Findings
from ssfcm.report.common.blocks import Table, numbers
from ssfcm.report.common.page import write_page
from ssfcm.report.common.style import (
    Drawn,
    add_legend,
    drawing,
    new_figure,
    room,
    row_labels,
    save_figure,
    shortened,
    statement,
)

_TEMPLATE = Path(__file__).parent / "cohorts.html"
_COHORTS = {"first": ("the model's cohort", "#999999"), "new": ("the new rows", "#0072B2")}
_MOST_BARS = MOST_CLUSTERS_SHOWN + 1


def _paired_bars(data: pd.DataFrame, names: list[str], measure: str, unit: str) -> Drawn:
    cohorts = [name for name in _COHORTS if data[f"{measure}_{name}"].notna().any()]
    labels, line = row_labels(names, 0.5 * room(7))
    figure = new_figure(7, max(line, 0.3) * len(data) + 0.7)
    axes, places = figure.subplots(), np.arange(len(data))
    bars = [
        axes.barh(places + 0.4 * k, data[f"{measure}_{name}"], height=0.38, color=_COHORTS[name][1])
        for k, name in enumerate(cohorts)
    ]
    axes.set_yticks(places + 0.2 * (len(cohorts) - 1), labels)
    axes.set(xlabel=unit, ylim=(len(data) - 0.2, -0.5))
    if measure == "share":
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, [bar[0] for bar in bars], [_COHORTS[name][0] for name in cohorts])
    return Drawn(figure, data)


def draw_cohorts(result: Findings) -> Drawn:
    data = result.tables["cohorts"].nlargest(_MOST_BARS, "n_new").sort_index()
    return _paired_bars(data, list(data["call"]), "share", "share of the rows")


def draw_markers(result: Findings) -> Drawn:
    data = result.tables["shared_markers"].dropna(subset="effect_new")
    if data.empty:
        return statement("The model has no markers that these rows could bear out.")
    data = data.groupby("cluster").head(max(_MOST_BARS // data["cluster"].nunique(), 1))[:_MOST_BARS]
    labels = [f"{line.cluster}: {shortened(line.name, 24)}" for line in data.itertuples()]
    return _paired_bars(data, labels, "effect", "the cluster less the other rows (standard deviations)")


DRAWERS = {"cohorts": draw_cohorts, "markers": draw_markers, "survival": draw_survival}


def draw_report(result: Findings, folder: Path, style: FigureStyle) -> None:
    """Write the figures and `report.html`."""
    summary, cohorts = result.summary, result.tables["cohorts"]
    with drawing(style):
        images = {
            name: save_figure(DRAWERS[name](result), folder / "figures" / name, style)
            for name in figures_of("survival" in summary, PREDICTION_FIGURES)
        }
    calls = [
        [line.call, *numbers(_count(line.n_first, line.share_first), _count(line.n_new, line.share_new))]
        for line in cohorts.itertuples()
    ]
    write_page(
        _TEMPLATE,
        folder / "report.html",
        style,
        title=f"New rows in {summary['table']}",
        summary=summary,
        images=images,
        has_first=cohorts["n_first"].notna().any(),
        calls=Table(["Call", *numbers("The model's cohort", "The new rows")], [calls]),
        **patient_sections(result),
    )


def _count(n: float, share: float) -> str:
    return "–" if np.isnan(n) else f"{n:,.0f} ({share:.0%})"
