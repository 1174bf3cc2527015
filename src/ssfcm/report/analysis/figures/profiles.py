"""Each cluster across the features: as lines where those form a series, and otherwise as a dot plot."""

import re
from itertools import groupby

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize

from ssfcm.report.analysis.figures.labels import WITHHELD, cluster_names, name_ticks, upright_height
from ssfcm.report.analysis.findings import Findings
from ssfcm.report.common.style import (
    CHARACTER,
    Drawn,
    add_legend,
    colours,
    grid_shape,
    markers,
    new_figure,
    room,
    row_labels,
    shortened,
    statement,
    wrapped,
)
from ssfcm.utils.arrays import Indices

_LINES_PER_CLUSTER = 250
_MOST_DOTTED, _MOST_WITH_BARS = 20, 6  # features and clusters


def draw_profiles(findings: Findings) -> Drawn:
    shown = findings.shown_clusters
    if findings.is_void and len(shown) > 1:
        return statement(WITHHELD)
    return _draw_series(findings) if is_series(findings) else _draw_dots(findings)


def is_series(findings: Findings) -> bool:
    """Whether a line from one feature to the next means anything: they are times, or numbered and on one scale."""
    if findings.time_course or findings.profile_unit.endswith("row's mean"):
        return len(findings.feature_names) == findings.n_features
    is_numbered = all(re.search(r"\d", name) for name in findings.feature_names)
    is_whole = len(findings.feature_names) == findings.n_features
    return is_numbered and is_whole and not findings.profile_unit.endswith("feature's mean")


def _draw_dots(findings: Findings) -> Drawn:
    shown = findings.shown_clusters
    columns = np.argsort(-findings.feature_weights, kind="stable")[:_MOST_DOTTED]
    has_bars = len(shown) <= _MOST_WITH_BARS
    labels, line = row_labels([shortened(findings.feature_names[column], 60) for column in columns], 0.35 * room(7))
    figure = new_figure(7, max(line, 0.08 * len(shown) * has_bars + 0.1) * len(columns) + 0.8)
    axes, keys = figure.subplots(), []
    offsets = np.linspace(-0.4, 0.4, len(shown) + 2)[1:-1] * has_bars
    for k, colour, marker, offset in zip(shown, colours(len(shown)), markers(len(shown)), offsets, strict=True):
        places = np.arange(len(columns)) + offset
        keys += axes.plot(findings.profile_centres[k, columns], places, marker, color=colour, markersize=4.5)
        if has_bars and (own := findings.row_clusters == k).any():
            quartiles = pd.DataFrame(findings.profiles[own][:, columns]).quantile([0.25, 0.75]).to_numpy()
            axes.hlines(places, *quartiles, color=colour, linewidth=1.2)
    axes.hlines(np.arange(0.5, len(columns) - 1), 0, 1, "0.9", transform=axes.get_yaxis_transform(), zorder=0, lw=0.6)
    axes.set_yticks(range(len(columns)), labels)
    axes.set(xlabel=wrapped(findings.profile_unit, 0.6 * room(7)), ylim=(len(columns) - 0.5, -0.5))
    add_legend(figure, keys, cluster_names(findings))
    return Drawn(figure, _data(findings, np.arange(0)))


def _draw_series(findings: Findings) -> Drawn:
    shown = findings.shown_clusters
    n, course = len(shown), findings.time_course
    wanted_columns = min(n, 2 if n <= 4 and n != 3 else 3 if n <= 9 else 4)
    n_rows, n_columns = grid_shape(n, 2.5, wanted_columns)
    inches = (room(10) - 1.7) / n_columns
    names = [point["label"] for point in course] or findings.feature_names
    titles, line = row_labels(
        [f"{findings.clusters[k]['name']} ({findings.clusters[k]['size']:,})" for k in shown], inches
    )
    height = (
        n_rows * (min(2.4 if n <= 4 else 1.6 if n <= 16 else 1, inches) + line) + 0.5 + upright_height(names, inches)
    )
    figure = new_figure(10, height)
    panels = figure.subplots(n_rows, n_columns, squeeze=False).ravel()
    shades = ScalarMappable(Normalize(0, 1), LinearSegmentedColormap.from_list("membership", ["0.92", "0.45"]))
    low, high = np.nanquantile(findings.profiles, [0.001, 0.999])
    low, high = min(low, np.nanmin(findings.profile_centres)), max(high, np.nanmax(findings.profile_centres))
    margin = 0.05 * (high - low) or 1
    runs, palette, drawn_rows = _conditions(findings), colours(n), []
    for place, (axes, k) in enumerate(zip(panels, shown, strict=False)):
        own = np.flatnonzero(findings.row_clusters == k)[:_LINES_PER_CLUSTER]
        own = own[np.argsort(findings.row_memberships[own], kind="stable")]  # the surest are drawn on top
        drawn_rows.append(own)
        for condition, steps in runs:
            _draw_lines(axes, findings, k, own, steps, shades, palette[place])
            if condition:
                label = shortened(condition, max(int(inches / len(runs) / CHARACTER), 3))
                axes.text(
                    steps.mean(), 1, label, transform=axes.get_xaxis_transform(), ha="center", va="top", size="small"
                )
        top = high + margin * (4 if len(runs) > 1 else 1)
        axes.set(xlim=(-0.3, len(names) - 0.7), ylim=(low - margin, top), xticks=[])
        axes.set_title(titles[place])
        axes.tick_params(labelleft=place % n_columns == 0, labelsize="small")
        if place + n_columns >= n:
            name_ticks(axes, range(len(names)), names, 0.9 * inches)
            for tick in axes.get_xticklabels():
                tick.set_in_layout(place >= (n_rows - 1) * n_columns)  # higher up, they hang into an empty panel
    for axes in panels[n:]:
        axes.remove()
    figure.supylabel(wrapped(findings.profile_unit, height - 0.3), fontsize="medium", ma="center")
    figure.colorbar(shades, ax=list(panels[:n]), label="membership", shrink=min(1, 2 / n_rows), aspect=25, pad=0.015)
    return Drawn(figure, _data(findings, np.concatenate(drawn_rows)))


def _conditions(findings: Findings) -> list[tuple[str, Indices]]:
    """The features of each condition. No line joins the end of one to the start of the next."""
    conditions = [point["condition"] for point in findings.time_course] or [""] * len(findings.feature_names)
    runs = groupby(range(len(conditions)), conditions.__getitem__)
    return [(condition, np.array(list(steps))) for condition, steps in runs]


def _draw_lines(
    axes: Axes, findings: Findings, k: int, rows: Indices, steps: Indices, shades: ScalarMappable, own_colour: str
) -> None:
    # A single feature is drawn as a short level line.
    x, columns = (steps, steps) if len(steps) > 1 else (steps + np.array([-0.2, 0.2]), steps.repeat(2))
    lines = [np.column_stack([x, profile[columns]]) for profile in findings.profiles[rows]]
    axes.add_collection(LineCollection(lines, colors=shades.to_rgba(findings.row_memberships[rows]), linewidths=0.6))
    for colour, width in (("white", 4), (own_colour, 2.4)):
        axes.plot(x, findings.profile_centres[k, columns], color=colour, linewidth=width)


def _data(findings: Findings, rows: Indices) -> pd.DataFrame:
    shown = findings.shown_clusters
    about = {
        "id": ["centre"] * len(shown) + [findings.row_ids[row] if findings.row_ids else "" for row in rows],
        "cluster": [findings.clusters[k]["name"] for k in (*shown, *findings.row_clusters[rows])],
        "membership": [np.nan] * len(shown) + findings.row_memberships[rows].tolist(),
    }
    values = np.vstack([findings.profile_centres[shown], findings.profiles[rows]])
    return pd.concat([pd.DataFrame(about), pd.DataFrame(values, columns=findings.feature_names)], axis=1)
