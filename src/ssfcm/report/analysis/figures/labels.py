"""Names on the axes of an analysis's figures."""

from collections.abc import Sequence
from math import ceil

from matplotlib.axes import Axes

from ssfcm.report.analysis.view import Findings, shown_clusters
from ssfcm.report.common.style import CHARACTER, colours, shortened

WITHHELD = "Not shown, since these clusters tested no better than noise."
_UPRIGHT_LABEL = 0.15  # inches
_LONGEST = 22


def cluster_names(result: Findings) -> list[str]:
    """Of the clusters that are shown."""
    return [result.summary["clusters"][k]["name"] for k in shown_clusters(result)]


def cluster_colours(result: Findings) -> dict[int, str]:
    """By the cluster's number, for every figure and the page."""
    return dict(zip(shown_clusters(result), colours(len(shown_clusters(result))), strict=True))


def name_ticks(axes: Axes, places: Sequence[float], names: Sequence[str], inches: float) -> None:
    """Name as many places on the x axis as fit into this width, upright unless all fit on the level."""
    labels = [shortened(name, _LONGEST) for name in names]
    step = ceil(len(labels) * _UPRIGHT_LABEL / inches)
    is_level = upright_height(names, inches) == 0
    axes.set_xticks(places[::step], labels[::step], rotation=0 if is_level else 90, fontsize="small")


def upright_height(names: Sequence[str], inches: float) -> float:
    """The further height that `name_ticks` needs."""
    longest = min(max(map(len, names)), _LONGEST)
    return 0 if len(names) * (longest + 1) * 0.85 * CHARACTER <= inches else 0.8 * CHARACTER * longest
