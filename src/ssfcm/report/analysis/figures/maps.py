"""The rows on a plane: their first two principal components, and the user's own map or a neighbour embedding."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ssfcm.analysis.contents import UNASSIGNED
from ssfcm.report.analysis.figures.labels import cluster_names
from ssfcm.report.analysis.figures.tsne import neighbour_embedding
from ssfcm.report.analysis.view import Findings, sampled, shown_clusters
from ssfcm.report.common.style import GREY, Drawn, add_legend, colours, grid_shape, markers, new_figure, room
from ssfcm.utils.arrays import Indices, Matrix

_PRINCIPAL = "The axes are principal components, so clusters that overlap here may be apart in other directions."
_FITTED = "The metric was fitted to these rows, so its gaps look cleaner than they would for new ones."


class View(NamedTuple):
    title: str
    axes: list[str]
    columns: list[str]  # in the figure's data
    note: str


def views(result: Findings) -> list[View]:
    """The maps that there are, the most telling first."""

    def principal(place: int) -> list[str]:
        known = result.details["map_shares"]
        shares = [f" ({share:.0%})" for share in known[place]] if known else ["", ""]
        return [f"PC{axis}{share}" for axis, share in enumerate(shares, 1)]

    found, is_learned = [], "learned_pc1" in result.details["maps"]
    if result.details["own_map_axes"]:
        found.append(
            View("Your own map", result.details["own_map_axes"], ["own_1", "own_2"], "The map is from your file.")
        )
    if result.details["neighbour_space"].to_numpy().size:
        note = "Near points are alike, but the sizes of the islands and the gaps between them mean little."
        found.append(
            View("Neighbour map", ["t-SNE 1", "t-SNE 2"], ["tsne_1", "tsne_2"], note + f" {_FITTED}" * is_learned)
        )
    if is_learned:
        found.append(View("In the learned metric", principal(1), ["learned_pc1", "learned_pc2"], _FITTED))
    return [*found, View("As measured", principal(0), ["measured_pc1", "measured_pc2"], _PRINCIPAL)]


def draw_map(result: Findings) -> Drawn:
    data = result.details["sample"].drop(columns="stability").join(result.details["maps"])
    data["cluster"] = [result.details["clusters"][k]["name"] for k in data["cluster"]]
    space, maps = result.details["neighbour_space"].to_numpy(), views(result)
    if space.size:
        data[["tsne_1", "tsne_2"]] = neighbour_embedding(space)

    maps = [maps[-1], maps[0]][: len(maps)]  # as measured, beside the most telling
    n_rows, n_columns = grid_shape(len(maps), 5, 2)
    figure = new_figure(max(5 * n_columns, 7), n_rows * min(4.4, 0.8 * room(10) / n_columns))
    for axes, view in zip(figure.subplots(n_rows, n_columns, squeeze=False).flat, maps, strict=True):
        _scatter(axes, result, data[view.columns].to_numpy())
        axes.set(title=view.title, xlabel=view.axes[0], ylabel=view.axes[1], xticks=[], yticks=[])
    labels = cluster_names(result)
    looks = zip(colours(len(labels)), markers(len(labels)), strict=True)
    keys = [Line2D([], [], color=colour, marker=marker, linestyle="") for colour, marker in looks]
    if not coloured_rows(result).all():
        keys.append(Line2D([], [], color=GREY, marker="o", linestyle=""))
        labels.append(UNASSIGNED)
    if outlined_rows(result).any():
        keys.append(Line2D([], [], marker="o", markerfacecolor="none", color="black", linestyle=""))
        labels.append("labelled by you")
    add_legend(figure, keys, labels)
    return Drawn(figure, data)


def coloured_rows(result: Findings) -> Indices:
    """Where no row at all is assigned, a map of grey would not show how the rows were divided."""
    return sampled(result, "assigned") | (not sampled(result, "assigned").any())


def outlined_rows(result: Findings) -> Indices:
    return sampled(result, "labelled") & ~sampled(result, "labelled").all()


def _scatter(axes: Axes, result: Findings, plane: Matrix) -> None:
    shown, coloured, outlined = shown_clusters(result), coloured_rows(result), outlined_rows(result)
    size = float(np.clip(9000 / len(plane), 6, 36) * min((room(10) / 10) ** 1.5, 1)) ** 0.5
    # Lines of markers are stamped, and so drawn several times as fast as a scatter.
    look = {"linestyle": "", "markersize": size, "markeredgewidth": 0, "rasterized": len(plane) > 5000}
    axes.plot(*plane[~np.isin(sampled(result, "cluster"), shown) | ~coloured].T, marker="o", color=GREY, **look)
    for k, colour, marker in zip(shown, colours(len(shown)), markers(len(shown)), strict=True):
        own = (sampled(result, "cluster") == k) & coloured
        axes.plot(*plane[own & ~outlined].T, marker=marker, color=colour, alpha=0.8, **look)
        outline = {"markeredgecolor": "black", "markeredgewidth": size / 8, "zorder": 3}
        axes.plot(*plane[own & outlined].T, marker=marker, color=colour, **look | outline)
