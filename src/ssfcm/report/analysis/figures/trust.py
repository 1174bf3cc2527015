"""How far to trust the clusters: their stability, their number, and whether the side information helped."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ssfcm.report.analysis.figures.labels import cluster_names
from ssfcm.report.analysis.findings import Findings
from ssfcm.report.common.style import Drawn, add_legend, colours, grid_shape, new_figure, shortened, statement

_INDEX_TITLES = {
    "criterion": "Deciding cost\n(lower is better)",
    "fuzzy_silhouette": "Fuzzy silhouette\n(higher is better)",
    "stability": "Stability\n(higher is better)",
    "xie_beni": "Xie-Beni index\n(lower is better)",
    "partition_entropy": "Partition entropy\n(lower is crisper)",
}


def draw_stability(findings: Findings) -> Drawn:
    clusters = [findings.clusters[k] for k in findings.shown_clusters]
    if len(clusters) == 1 or clusters[0]["stability"] is None:
        return statement("Stability was not measured." if len(clusters) > 1 else "A single cluster cannot change.")
    data = pd.DataFrame({"cluster": cluster_names(findings)})
    data["stability"] = [cluster["stability"] for cluster in clusters]
    data["share_in_core"] = [(cluster["n_core"] or 0) / max(cluster["size"], 1) for cluster in clusters]
    figure = new_figure(7, 0.34 * len(data) + 0.6)
    axes, places = figure.subplots(), np.arange(len(data))
    bars = [
        axes.barh(places + offset, data[column], height=0.38, color=colour)
        for column, offset, colour in zip(("stability", "share_in_core"), (-0.2, 0.2), colours(2), strict=True)
    ]
    axes.set_yticks(places, [shortened(name, 22) for name in data["cluster"]])
    axes.set(xlim=(0, 1), ylim=(len(data) - 0.4, -0.6))
    add_legend(figure, [bar[0] for bar in bars], ["stability (Jaccard)", "share in the core"])
    return Drawn(figure, data)


def draw_cluster_number(findings: Findings) -> Drawn:
    indices = [name for name in _INDEX_TITLES if np.isfinite(findings.count_indices.get(name, [])).any()]
    if not indices:
        return statement(findings.count_reason)
    data = pd.DataFrame(findings.count_indices)[["n_clusters", *indices]].sort_values("n_clusters")
    counts = data["n_clusters"]
    n_rows, n_columns = grid_shape(len(indices), 2.3, 5)
    figure = new_figure(min(10, 3.2 * n_columns), 2.3 * n_rows)
    for place, name in enumerate(indices, 1):
        axes = figure.add_subplot(n_rows, n_columns, place)
        axes.axvline(len(findings.clusters), color=colours(2)[1], linestyle="--")
        values = data[name].round(4)  # or the axis would magnify rounding errors
        axes.plot(counts, values, "o-", color=colours(1)[0], markersize=3.5)
        axes.set(title=_INDEX_TITLES[name], xlabel="clusters", xlim=(counts.min() - 0.5, counts.max() + 0.5))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter("{x:.4g}")
    return Drawn(figure, data)


def draw_side_information(findings: Findings) -> Drawn:
    if not findings.comparisons:
        return statement(findings.why_not_compared)
    figure = new_figure(7, 1.5 * len(findings.comparisons))
    panels = figure.subplots(len(findings.comparisons), squeeze=False)[:, 0]
    chance_marks = []
    for axes, comparison in zip(panels, findings.comparisons, strict=True):
        shares = [comparison["without"], comparison["with"]]
        axes.barh([0, 1], shares, color=["#999999", *colours(1)])
        axes.set_yticks(
            [0, 1], [f"{side}: {share:.0%}" for side, share in zip(("without", "with"), shares, strict=True)]
        )
        if comparison["chance_with"]:
            chance = [comparison["chance_without"], comparison["chance_with"]]
            chance_marks = axes.plot(chance, [0, 1], "D", color="black", markeredgecolor="white")
        axes.set(xlim=(0, 1), xlabel=f"right, of {comparison['n']:,} held-out {comparison['kind']}")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, chance_marks, ["by chance"] * len(chance_marks))
    return Drawn(figure, pd.DataFrame(findings.comparisons))
