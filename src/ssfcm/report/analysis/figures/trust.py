"""How far to trust the clusters: their stability, their number, and whether the labels helped."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ssfcm.report.analysis.figures.labels import cluster_colours, cluster_names
from ssfcm.report.analysis.view import Findings, sampled, shown_clusters
from ssfcm.report.common.style import Drawn, add_legend, colours, grid_shape, new_figure, room, row_labels, statement

_MOST_CONSENSUS_ROWS = 400
_INDEX_TITLES = {
    "criterion": "Deciding cost\n(lower is better)",
    "fuzzy_silhouette": "Fuzzy silhouette\n(higher is better)",
    "stability": "Stability\n(higher is better)",
    "xie_beni": "Xie-Beni index\n(lower is better)",
    "partition_entropy": "Partition entropy\n(lower is crisper)",
}


def draw_stability(result: Findings) -> Drawn:
    clusters = [result.details["clusters"][k] for k in shown_clusters(result)]
    if len(clusters) == 1 or clusters[0]["stability"] is None:
        return statement("Stability was not measured." if len(clusters) > 1 else "A single cluster cannot change.")
    data = pd.DataFrame({"cluster": cluster_names(result)})
    data["stability"] = [cluster["stability"] for cluster in clusters]
    data["share_in_core"] = [(cluster["n_core"] or 0) / max(cluster["size"], 1) for cluster in clusters]
    labels, line = row_labels(list(data["cluster"]), 0.45 * room(7))
    figure = new_figure(7, line * len(data) + 0.7)
    axes = figure.subplots()
    axes.barh(range(len(data)), data["stability"], color=colours(len(data)))
    axes.axvline(0.75, color="black", linestyle=":", linewidth=1)
    axes.set_yticks(range(len(data)), labels)
    axes.set(xlim=(0, 1), xticks=[0, 0.5, 0.75, 1], xlabel="stability", ylim=(len(data) - 0.4, -0.6))
    return Drawn(figure, data)


def draw_consensus(result: Findings) -> Drawn:
    """For each two rows, the share of the refits that put them in one cluster (Monti et al. 2003)."""
    if not result.details["refits"].to_numpy().size:
        return statement("There were no refits to compare.")
    shown, colour_of = shown_clusters(result), cluster_colours(result)
    share = min(_MOST_CONSENSUS_ROWS / len(sampled(result, "cluster")), 1)
    members = (np.flatnonzero(sampled(result, "cluster") == k) for k in shown)
    chosen = [own[: ceil(share * len(own))] for own in members]
    rows = np.concatenate([own[np.argsort(-sampled(result, "stability")[own], kind="stable")] for own in chosen])
    refits, clusters = result.details["refits"].to_numpy()[rows], sampled(result, "cluster")[rows]
    consensus = (refits[:, None] == refits).mean(axis=2)

    figure = new_figure(6.5, 0.8 * min(room(6.5), 6.5))
    axes = figure.subplots()
    cells = axes.imshow(consensus, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    band, n = np.array([[to_rgb(colour_of[k]) for k in clusters]]), len(rows)
    axes.imshow(band, extent=(-0.5, n - 0.5, -0.015 * n - 0.5, -0.05 * n - 0.5), interpolation="none")
    axes.imshow(band.swapaxes(0, 1), extent=(-0.05 * n - 0.5, -0.015 * n - 0.5, n - 0.5, -0.5), interpolation="none")
    axes.set(xlim=(-0.05 * n - 0.5, n - 0.5), ylim=(n - 0.5, -0.05 * n - 0.5))
    axes.set_axis_off()
    figure.colorbar(cells, label="share of refits together", shrink=0.6, ticks=[0, 0.5, 1])
    add_legend(figure, [Patch(color=colour) for colour in colour_of.values()], cluster_names(result))
    about = {"id": sampled(result, "id")[rows], "cluster": [result.details["clusters"][k]["name"] for k in clusters]}
    return Drawn(figure, pd.DataFrame(about).join(pd.DataFrame(refits).add_prefix("cluster_in_refit_")))


def draw_cluster_number(result: Findings) -> Drawn:
    n_finite = {name: np.isfinite(values).sum() for name, values in result.details["count_indices"].items()}
    indices = [name for name in _INDEX_TITLES if n_finite.get(name, 0) > 1]  # one point compares nothing
    if not indices:
        return statement(result.details["count_reason"])
    data = pd.DataFrame(result.details["count_indices"])[["n_clusters", *indices]].sort_values("n_clusters")
    counts = data["n_clusters"]
    n_rows, n_columns = grid_shape(len(indices), 2.3, 5)
    figure = new_figure(min(10, 3.2 * n_columns), 2.3 * n_rows)
    for place, name in enumerate(indices, 1):
        axes = figure.add_subplot(n_rows, n_columns, place)
        axes.axvline(len(result.details["clusters"]), color=colours(2)[1], linestyle="--")
        values = data[name].round(4)  # or the axis would magnify rounding errors
        axes.plot(counts, values, "o-", color=colours(1)[0], markersize=3.5)
        axes.set(title=_INDEX_TITLES[name], xlabel="clusters", xlim=(counts.min() - 0.5, counts.max() + 0.5))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter("{x:.4g}")
    return Drawn(figure, data)


def draw_side_information(result: Findings) -> Drawn:
    if not result.summary["comparisons"]:
        return statement(result.details["why_not_compared"])
    figure = new_figure(7, 1.5 * len(result.summary["comparisons"]))
    panels = figure.subplots(len(result.summary["comparisons"]), squeeze=False)[:, 0]
    chance_marks = []
    for axes, comparison in zip(panels, result.summary["comparisons"], strict=True):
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
    return Drawn(figure, pd.DataFrame(result.summary["comparisons"]))
