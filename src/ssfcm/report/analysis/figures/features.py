"""What sets the clusters apart: their centres, the weights of the features, and the markers."""

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ssfcm.report.analysis.figures.labels import WITHHELD, cluster_names, name_ticks, upright_height
from ssfcm.report.analysis.view import Findings, feature_names, features_by_weight, is_void, sampled, shown_clusters
from ssfcm.report.common.style import (
    CHARACTER,
    Drawn,
    add_legend,
    colours,
    longest_line,
    new_figure,
    room,
    row_labels,
    shortened,
    statement,
)
from ssfcm.utils.arrays import Indices

_MOST_BARS = 20
_MOST_HEATMAP_ROWS = 600
_MOST_LEVELS = 6  # of an annotation above the heat map
_REACH = 2.5  # standard deviations, at which the heat map's colours end
_UNIT = "standard deviations\nfrom the mean"
# Paul Tol's light colours, so that no annotation looks like a cluster.
_PALE = ("#77AADD", "#EE8866", "#444444", "#EEDD88", "#FFAABB", "#44BB99", "#BBCC33", "#99DDFF", "#AAAAAA", "#AA4499")


def draw_centres(result: Findings) -> Drawn:
    if is_void(result):
        return statement(WITHHELD)
    centres, names = result.details["standard_centres"].to_numpy()[shown_clusters(result)], cluster_names(result)
    n, d = centres.shape
    width = min(11, 5.5 + 0.45 * d)
    labels, line = row_labels(names, 0.3 * room(width))
    inches = room(width) - 1.5 - CHARACTER * longest_line(labels)
    figure = new_figure(width, max(line * n, 1.7) + 0.4 + upright_height(feature_names(result), inches))
    axes = figure.subplots()
    reach = max(np.nanmax(np.abs(centres)), 0.1)
    cells = axes.imshow(centres, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto", interpolation="none")
    axes.set_yticks(range(n), labels)
    name_ticks(axes, range(d), feature_names(result), inches)
    axes.spines[:].set_visible(False)
    figure.colorbar(cells, label=_UNIT, shrink=min(1, 10 / n), aspect=12)
    values = pd.DataFrame(centres, columns=feature_names(result))
    return Drawn(figure, pd.concat([pd.DataFrame({"cluster": names}), values], axis=1))


def draw_features(result: Findings) -> Drawn:
    if is_void(result):
        return statement(WITHHELD)
    order = features_by_weight(result)[:_MOST_BARS]
    names, weights = (
        [feature_names(result)[column] for column in order],
        result.details["weights"]["weight"].to_numpy()[order],
    )
    figure = new_figure(7, 0.24 * len(order) + 0.9)
    axes = figure.subplots()
    axes.barh(range(len(order)), weights, color=colours(1))
    axes.set_yticks(range(len(order)), [shortened(name, int(0.45 * room(7) / CHARACTER)) for name in names])
    axes.set(xlabel="share of the total weight", ylim=(len(order) - 0.4, -0.6))
    axes.xaxis.set(major_formatter=PercentFormatter(1), major_locator=MaxNLocator(4))
    return Drawn(figure, pd.DataFrame({"feature": names, "weight": weights}))


def draw_markers(result: Findings) -> Drawn:
    """A heat map with a column for each row of the table, under bars for its cluster and its annotations."""
    names = result.details["marker_values"].columns.tolist()
    if not names:
        return statement(WITHHELD if is_void(result) else "No feature sets a cluster apart beyond the noise.")
    rows = _heatmap_rows(result)
    bars = {"cluster": [result.details["clusters"][k]["name"] for k in sampled(result, "cluster")[rows]]}
    for name, cells in result.details["annotations"].items():
        if len(set(cells) - {""}) <= _MOST_LEVELS and name not in bars:
            bars[name] = cells[rows].tolist()
    image, keys = _coloured(bars, cluster_names(result))

    values = result.details["marker_values"].to_numpy()[rows]
    if result.details["time_course"]:  # its features are in the order of time
        order = [names.index(name) for name in feature_names(result) if name in names]
        names, values = [names[k] for k in order], values[:, order]

    heights = [0.19 * len(bars), max(0.17 * len(names), 1.6)]
    figure = new_figure(9, sum(heights) + 0.3)
    top, axes = figure.subplots(2, height_ratios=heights)
    longest = int(0.3 * room(9) / CHARACTER)
    top.imshow(image, aspect="auto", interpolation="none")
    top.set_yticks(range(len(bars)), [shortened(name, longest) for name in bars], fontsize="small")
    cells = axes.imshow(values.T, cmap="RdBu_r", vmin=-_REACH, vmax=_REACH, aspect="auto", interpolation="none")
    axes.set_yticks(range(values.shape[1]), [shortened(name, longest) for name in names], size="small")
    for panel in (top, axes):
        for edge in np.flatnonzero(np.diff(sampled(result, "cluster")[rows])):
            panel.axvline(edge + 0.5, color="white" if panel is top else "black", linewidth=0.7)
        panel.set_xticks([])
        panel.spines[:].set_visible(False)
    figure.colorbar(cells, ax=axes, label=_UNIT, shrink=min(1, 2 / heights[1]), aspect=14, extend="both")
    add_legend(figure, [Patch(color=colour) for colour in keys.values()], list(keys))
    about = pd.DataFrame({"id": sampled(result, "id")[rows]} | bars)
    return Drawn(figure, pd.concat([about, pd.DataFrame(values, columns=names)], axis=1))


def _heatmap_rows(result: Findings) -> Indices:
    """The sampled rows by cluster, the surest first, with no cluster so wide that it hides the rest."""
    shown, chosen = shown_clusters(result), []
    for k in shown:
        own = np.flatnonzero(sampled(result, "cluster") == k)[: _MOST_HEATMAP_ROWS // len(shown)]
        chosen.append(own[np.argsort(-sampled(result, "membership")[own], kind="stable")])
    return np.concatenate(chosen)


def _coloured(bars: dict[str, list[str]], clusters: list[str]) -> tuple[list[list[object]], dict[str, str]]:
    """The colour of each cell of the bars, and the colour of each entry of the legend."""
    colour_of = {("cluster", name): colour for name, colour in zip(clusters, colours(len(clusters)), strict=True)}
    levels = [(bar, level) for bar, cells in bars.items() if bar != "cluster" for level in sorted(set(cells) - {""})]
    colour_of |= {level: _PALE[place % len(_PALE)] for place, level in enumerate(levels)}
    image: list[list[object]] = [
        [to_rgb(colour_of.get((bar, cell), "white")) for cell in cells] for bar, cells in bars.items()
    ]
    return image, {
        level if bar == "cluster" else f"{bar}: {level}": colour for (bar, level), colour in colour_of.items()
    }
