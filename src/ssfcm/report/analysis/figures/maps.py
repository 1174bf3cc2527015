"""The rows on their first two principal components."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ssfcm.arrays import Indices, Matrix
from ssfcm.report.analysis.contents import UNASSIGNED
from ssfcm.report.analysis.figures.labels import cluster_names
from ssfcm.report.analysis.findings import Findings
from ssfcm.report.common.style import Drawn, add_legend, colours, grid_shape, markers, new_figure, room, shortened

GREY = "#c8c8c8"
_TITLES = ("As measured", "In the learned metric, where gaps are fitted")


def planes(findings: Findings) -> list[tuple[str, Matrix, list[str]]]:
    """The title, the coordinates and the names of the axes of each map."""
    found = []
    for place, (title, plane) in enumerate(zip(_TITLES, (findings.map_before, findings.map_after), strict=True)):
        if plane.size:
            shares = [f" ({share:.0%})" for share in findings.map_shares[place]] if findings.map_shares else ["", ""]
            found.append((title, plane, [f"PC{axis}{share}" for axis, share in enumerate(shares, 1)]))
    return found


def draw_map(findings: Findings) -> Drawn:
    maps, n = planes(findings), len(findings.shown_clusters)
    n_rows, n_columns = grid_shape(len(maps), 5, 2)
    figure = new_figure(max(5 * n_columns, 7), n_rows * min(4.4, 0.8 * room(10) / n_columns))
    data = pd.DataFrame({"id": findings.row_ids} if findings.row_ids else {})
    data["cluster"] = [findings.clusters[k]["name"] for k in findings.row_clusters]
    data["membership"], data["labelled"] = findings.row_memberships, findings.row_is_labelled
    data["assigned"] = findings.row_is_assigned
    panels = figure.subplots(n_rows, n_columns, squeeze=False).flat
    for axes, (title, plane, names), prefix in zip(panels, maps, ("measured", "learned"), strict=False):
        _scatter(axes, findings, plane)
        axes.set(title=title, xlabel=names[0], ylabel=names[1], xticks=[], yticks=[])
        data[[f"{prefix}_pc1", f"{prefix}_pc2"]] = plane
    keys = [Line2D([], [], color=c, marker=m, linestyle="") for c, m in zip(colours(n), markers(n), strict=True)]
    labels = [shortened(name) for name in cluster_names(findings)]
    if not _coloured(findings).all():
        keys.append(Line2D([], [], color=GREY, marker="o", linestyle=""))
        labels.append(UNASSIGNED)
    if findings.row_is_labelled.any() and not findings.row_is_labelled.all():
        keys.append(Line2D([], [], marker="o", markerfacecolor="none", color="black", linestyle=""))
        labels.append("labelled by you")
    add_legend(figure, keys, labels)
    return Drawn(figure, data)


def _coloured(findings: Findings) -> Indices:
    """Where no row at all is assigned, a map of grey would not show how the rows were divided."""
    return findings.row_is_assigned | (not findings.row_is_assigned.any())


def _scatter(axes: Axes, findings: Findings, plane: Matrix) -> None:
    shown = findings.shown_clusters
    size = float(np.clip(9000 / len(plane), 6, 36)) * min((room(10) / 10) ** 1.5, 1)
    ringed = findings.row_is_labelled & ~findings.row_is_labelled.all()
    others = plane[~np.isin(findings.row_clusters, shown) | ~_coloured(findings)]
    axes.scatter(others[:, 0], others[:, 1], s=size * 0.7, c=GREY, linewidths=0, rasterized=len(plane) > 1000)
    for k, colour, marker in zip(shown, colours(len(shown)), markers(len(shown)), strict=True):
        own = (findings.row_clusters == k) & _coloured(findings)
        for rows, edge, layer in ((own & ~ringed, "none", 1), (own & ringed, "black", 2)):
            if rows.any():
                opacity = 0.25 + 0.65 * np.clip(findings.row_memberships[rows], 0, 1)
                style = {
                    "edgecolors": edge,
                    "linewidths": size**0.5 / 7,
                    "zorder": layer,
                    "rasterized": len(plane) > 1000,
                }
                axes.scatter(plane[rows, 0], plane[rows, 1], s=size, c=colour, marker=marker, alpha=opacity, **style)
