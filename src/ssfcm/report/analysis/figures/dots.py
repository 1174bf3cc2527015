"""The dot plot of markers by cluster."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from ssfcm.report.analysis.figures.labels import WITHHELD
from ssfcm.report.analysis.view import Findings, is_void
from ssfcm.report.common.style import CHARACTER, Drawn, add_legend, new_figure, room, shortened, statement

_LONGEST_NAME = 24
_STEP = 0.24  # inches between dots, where there is room
_SHARES = (0.25, 0.5, 1.0)  # in the legend


def draw_dots(result: Findings) -> Drawn:
    dots = result.details.get("dots", pd.DataFrame())
    if dots.empty:
        return statement(WITHHELD if is_void(result) else "There are no markers to show.")
    (rows, clusters), (columns, features) = pd.factorize(dots["cluster"]), pd.factorize(dots["feature"])
    clusters, features = ([shortened(name, _LONGEST_NAME) for name in names] for names in (clusters, features))
    margin, foot = CHARACTER * max(map(len, clusters)) + 1.3, CHARACTER * max(map(len, features))
    width = float(np.clip(margin + _STEP * len(features), 5.5, 11))
    step = min((room(width) - margin) / len(features), _STEP)
    area = (0.85 * 72 * step) ** 2

    figure = new_figure(width, max(_STEP * len(clusters), 1.2) + foot + 0.8)
    axes, means = figure.subplots(), dots["mean"].groupby(columns)
    levels = ((dots["mean"] - means.transform("min")) / (means.transform("max") - means.transform("min"))).fillna(0)
    style: dict[str, Any] = {"cmap": "Reds", "vmin": 0, "vmax": 1, "edgecolors": "#666666", "linewidths": 0.4}
    points = axes.scatter(columns, rows, area * dots["share_on"], levels, **style)
    keys = {f"on in {share:.0%}": _key("o", area * share) for share in _SHARES}
    for sign, (name, colour) in {1: ("given as +", "black"), -1: ("given as −", "#4477AA")}.items():
        if (given := (dots["given_sign"] == sign).to_numpy()).any():
            axes.scatter(columns[given], rows[given], 1.2 * area, "none", marker="s", edgecolors=colour, linewidths=0.7)
            keys[name] = _key("s", area, colour)
    axes.set_xticks(range(len(features)), features, rotation=90, size=min(9, 62 * step))
    axes.set_yticks(range(len(clusters)), clusters)
    axes.set(xlim=(-0.7, len(features) - 0.3), ylim=(len(clusters) - 0.3, -0.7))
    bar = figure.colorbar(points, label="cluster's mean", shrink=min(1, 7 / len(clusters)), aspect=12, pad=0.02)
    bar.set_ticks([0, 1], labels=["lowest", "highest"])
    add_legend(figure, list(keys.values()), list(keys))
    return Drawn(figure, dots)


def _key(marker: str, area: float, colour: str = "#666666") -> Line2D:
    return Line2D([], [], linestyle="", marker=marker, markersize=area**0.5, markerfacecolor="none", color=colour)
