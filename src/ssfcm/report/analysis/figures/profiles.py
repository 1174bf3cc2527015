"""Each cluster across the features: as lines where those form a series, and otherwise as a dot plot."""

import re
from itertools import groupby
from operator import lt

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize

from ssfcm.report.analysis.figures.labels import WITHHELD, cluster_names, name_ticks, upright_height
from ssfcm.report.analysis.view import Findings, feature_names, features_by_weight, is_void, sampled, shown_clusters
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
_SHORTEST_REPLICATE = 3
_SHADES = LinearSegmentedColormap.from_list("membership", ["#fdd95c", "#e8853a", "#a2466b", "#3c3552"])
_MOST_DOTTED, _MOST_WITH_BARS = 20, 6  # features and clusters


def draw_profiles(result: Findings) -> Drawn:
    shown = shown_clusters(result)
    if is_void(result) and len(shown) > 1:
        return statement(WITHHELD)
    return _draw_series(result) if is_series(result) else _draw_dots(result)


def is_series(result: Findings) -> bool:
    """Whether a line from one feature to the next means anything: they are times, or numbered and on one scale."""
    names, unit = feature_names(result), result.details["profile_unit"]
    is_numbered = all(re.search(r"\d", name) for name in names) and not unit.endswith("feature's mean")
    is_numbered &= "markers" not in result.details["options"]  # CD3, CD4 and CD8 are no series
    is_ordered = bool(result.details["time_course"]) or unit.endswith("row's mean") or is_numbered
    return is_ordered and len(names) == result.summary["n_features"]


def _draw_dots(result: Findings) -> Drawn:
    shown = shown_clusters(result)
    columns = features_by_weight(result)[:_MOST_DOTTED]
    has_bars = len(shown) <= _MOST_WITH_BARS
    labels, line = row_labels([shortened(feature_names(result)[column], 60) for column in columns], 0.35 * room(7))
    figure = new_figure(7, max(line, 0.08 * len(shown) * has_bars + 0.1) * len(columns) + 0.8)
    axes, keys = figure.subplots(), []
    offsets = np.linspace(-0.4, 0.4, len(shown) + 2)[1:-1] * has_bars
    for k, colour, marker, offset in zip(shown, colours(len(shown)), markers(len(shown)), offsets, strict=True):
        places = np.arange(len(columns)) + offset
        keys += axes.plot(
            result.details["profile_centres"].to_numpy()[k, columns], places, marker, color=colour, markersize=4.5
        )
        if has_bars and (own := sampled(result, "cluster") == k).any():
            quartiles = (
                pd.DataFrame(result.details["profiles"].to_numpy()[own][:, columns]).quantile([0.25, 0.75]).to_numpy()
            )
            axes.hlines(places, *quartiles, color=colour, linewidth=1.2)
    axes.hlines(np.arange(0.5, len(columns) - 1), 0, 1, "0.9", transform=axes.get_yaxis_transform(), zorder=0, lw=0.6)
    axes.set_yticks(range(len(columns)), labels)
    axes.set(xlabel=wrapped(result.details["profile_unit"], 0.6 * room(7)), ylim=(len(columns) - 0.5, -0.5))
    add_legend(figure, keys, cluster_names(result))
    return Drawn(figure, _data(result, np.arange(0)))


def _draw_series(result: Findings) -> Drawn:
    shown = shown_clusters(result)
    n, course = len(shown), result.details["time_course"]
    wanted_columns = min(n, 2 if n <= 4 and n != 3 else 3 if n <= 9 else 4)
    n_rows, n_columns = grid_shape(n, 2.5, wanted_columns)
    inches = (room(10) - 1.7) / n_columns
    names = [point["label"] for point in course] or feature_names(result)
    clusters = [result.details["clusters"][k] for k in shown]
    titles, line = row_labels([f"{cluster['name']} ({cluster['size']:,})" for cluster in clusters], inches)
    height = (
        n_rows * (min(2.4 if n <= 4 else 1.6 if n <= 16 else 1, inches) + line) + 0.5 + upright_height(names, inches)
    )
    figure = new_figure(10, height)
    panels = figure.subplots(n_rows, n_columns, squeeze=False).ravel()
    rows_of = {k: np.flatnonzero(sampled(result, "cluster") == k)[:_LINES_PER_CLUSTER] for k in shown}
    drawn_rows = np.concatenate(list(rows_of.values()))
    least_sure = min(np.floor(10 * sampled(result, "membership")[drawn_rows].min()) / 10, 0.5)
    shades = ScalarMappable(Normalize(least_sure, 1), _SHADES)
    centres = result.details["profile_centres"].to_numpy()
    values = np.vstack([result.details["profiles"].to_numpy()[drawn_rows], centres[shown]])
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.05 * (high - low) or 1
    runs, palette = runs_of_features(result), colours(n)
    for place, (axes, k) in enumerate(zip(panels, shown, strict=False)):
        own = rows_of[k]
        own = own[np.argsort(sampled(result, "membership")[own], kind="stable")]  # the surest are drawn on top
        for condition, steps in runs:
            _draw_lines(axes, result, k, own, steps, shades, palette[place])
            if condition:
                label = shortened(condition, max(int(inches / len(runs) / CHARACTER), 3))
                axes.text(
                    steps.mean(), 1, label, transform=axes.get_xaxis_transform(), ha="center", va="top", size="small"
                )
        top = high + margin * (4 if runs[0][0] else 1)
        axes.set(xlim=(-0.3, len(names) - 0.7), ylim=(low - margin, top), xticks=[])
        axes.set_title(titles[place])
        axes.tick_params(labelleft=place % n_columns == 0, labelsize="small")
        if place + n_columns >= n:
            name_ticks(axes, range(len(names)), names, 0.9 * inches)
            for tick in axes.get_xticklabels():
                tick.set_in_layout(place >= (n_rows - 1) * n_columns)  # higher up, they hang into an empty panel
    for axes in panels[n:]:
        axes.remove()
    figure.supylabel(wrapped(result.details["profile_unit"], height - 0.3), fontsize="medium", ma="center")
    figure.colorbar(shades, ax=list(panels[:n]), label="membership", shrink=min(1, 2 / n_rows), aspect=25, pad=0.015)
    return Drawn(figure, _data(result, drawn_rows))


def runs_of_features(result: Findings) -> list[tuple[str, Indices]]:
    """The features of each condition or replicate. No line joins the end of one to the start of the next."""
    if not (conditions := [point["condition"] for point in result.details["time_course"]]):
        return [("", steps) for steps in _replicates(feature_names(result))]
    runs = groupby(range(len(conditions)), conditions.__getitem__)
    return [(condition, np.array(list(steps))) for condition, steps in runs]


def _replicates(names: list[str]) -> list[Indices]:
    """A replicate begins where a number in the names starts again, as in F7A, F11A, F2B or 130, 131, 126."""
    numbers = [list(map(float, re.findall(r"\d+(?:\.\d+)?", name))) for name in names]
    starts = [k for k in range(1, len(names)) if any(map(lt, numbers[k], numbers[k - 1]))]
    runs = np.split(np.arange(len(names)), starts)
    return runs if min(map(len, runs)) >= _SHORTEST_REPLICATE else [np.arange(len(names))]


def _draw_lines(
    axes: Axes, result: Findings, k: int, rows: Indices, steps: Indices, shades: ScalarMappable, own_colour: str
) -> None:
    # A single feature is drawn as a short level line.
    x, columns = (steps, steps) if len(steps) > 1 else (steps + np.array([-0.2, 0.2]), steps.repeat(2))
    lines = [np.column_stack([x, profile[columns]]) for profile in result.details["profiles"].to_numpy()[rows]]
    axes.add_collection(
        LineCollection(lines, colors=shades.to_rgba(sampled(result, "membership")[rows]), linewidths=0.6)
    )
    for colour, width in (("white", 4), (own_colour, 2.4)):
        axes.plot(x, result.details["profile_centres"].to_numpy()[k, columns], color=colour, linewidth=width)


def _data(result: Findings, rows: Indices) -> pd.DataFrame:
    shown = shown_clusters(result)
    about = {
        "id": ["centre"] * len(shown) + sampled(result, "id")[rows].tolist(),
        "cluster": [result.details["clusters"][k]["name"] for k in (*shown, *sampled(result, "cluster")[rows])],
        "membership": [np.nan] * len(shown) + sampled(result, "membership")[rows].tolist(),
    }
    values = np.vstack(
        [result.details["profile_centres"].to_numpy()[shown], result.details["profiles"].to_numpy()[rows]]
    )
    return pd.concat([pd.DataFrame(about), pd.DataFrame(values, columns=feature_names(result))], axis=1)
