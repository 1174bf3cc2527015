"""The report on new rows, beside the cohort that the model was fitted to."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from ssfcm.config.figures import FigureStyle
from ssfcm.report.common.page import write_page
from ssfcm.report.common.style import Drawn, add_legend, drawing, new_figure, save_figure, shortened, statement

Tables = Mapping[str, pd.DataFrame]

_TEMPLATE = Path(__file__).parent / "cohorts.html"
_COHORTS = {"first": ("the model's cohort", "#999999"), "new": ("the new rows", "#0072B2")}
_MOST_BARS = 41


def _paired_bars(data: pd.DataFrame, labels: list[str], measure: str, unit: str) -> Drawn:
    cohorts = [name for name in _COHORTS if data[f"{measure}_{name}"].notna().any()]
    figure = new_figure(7, 0.3 * len(data) + 0.7)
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


def draw_cohorts(tables: Tables) -> Drawn:
    data = tables["cohorts"].nlargest(_MOST_BARS, "n_new").sort_index()
    return _paired_bars(data, [shortened(name, 40) for name in data["call"]], "share", "share of the rows")


def draw_markers(tables: Tables) -> Drawn:
    data = tables["shared_markers"].dropna(subset="effect_new")
    if data.empty:
        return statement("The model has no markers that these rows could bear out.")
    data = data.groupby("cluster").head(max(_MOST_BARS // data["cluster"].nunique(), 1))[:_MOST_BARS]
    labels = [f"{shortened(line.cluster, 20)}: {shortened(line.name, 24)}" for line in data.itertuples()]
    return _paired_bars(data, labels, "effect", "the cluster less the other rows (standard deviations)")


DRAWERS = {"cohorts": draw_cohorts, "markers": draw_markers}


def draw_prediction(tables: Tables, summary: Mapping[str, Any], folder: Path, style: FigureStyle) -> None:
    """Write the figures and `report.html`."""
    with drawing(style):
        images = {name: save_figure(draw(tables), folder / "figures" / name, style) for name, draw in DRAWERS.items()}
    lines = tables["cohorts"].astype(object).where(tables["cohorts"].notna(), None).to_dict("records")
    has_markers = tables["shared_markers"]["effect_new"].notna().any()
    write_page(
        _TEMPLATE, folder / "report.html", style, summary=summary, images=images, lines=lines, has_markers=has_markers
    )
