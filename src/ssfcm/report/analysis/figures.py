"""The figures of an analysis, each drawn from the findings alone."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ssfcm.arrays import Matrix
from ssfcm.report.analysis.findings import Findings
from ssfcm.report.common.style import colours, markers, new_figure

_LINES_PER_CLUSTER = 250
_MOST_BARS = 20
_INDEX_TITLES = {
    "criterion": "Deciding cost\n(lower is better)",
    "fuzzy_silhouette": "Fuzzy silhouette\n(higher is better)",
    "stability": "Stability\n(higher is better)",
    "xie_beni": "Xie-Beni index\n(lower is better)",
    "partition_entropy": "Partition entropy\n(lower is crisper)",
}


def _short(text: str, limit: int = 26) -> str:
    """Shortened in the middle, since names often differ only at one end."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - limit // 2 :]}"


def _statement(text: str) -> Figure:
    figure = new_figure(7, 0.8)
    figure.text(0.5, 0.5, text, ha="center", va="center", wrap=True)
    return figure


def _name_features(axes: Axes, names: Sequence[str], room: int) -> None:
    ticks = range(0, len(names), ceil(len(names) / room))
    labels = [_short(names[tick], 22) for tick in ticks]
    upright = sum(len(label) + 2 for label in labels) > 1.8 * room
    axes.set_xticks(ticks, labels, rotation=90 if upright else 0, fontsize="small")


def draw_map(findings: Findings) -> Figure:
    planes = {"As measured": findings.map_before, "In the learned metric": findings.map_after}
    planes = {title: plane for title, plane in planes.items() if plane.size}
    n = len(findings.clusters)
    names = tags = [_short(cluster["name"]) for cluster in findings.clusters]
    if n <= 6:
        tags = []  # the legend is enough
    elif max(map(len, names)) > 10:
        tags = [str(number) for number in range(1, n + 1)]
        names = [f"{tag}: {name}" for tag, name in zip(tags, names, strict=True)]
    legend_columns = min(n + 1, 120 // (max(15, *map(len, names)) + 8))
    figure = new_figure(10, 4.8 + 0.22 * ceil((n + 1) / legend_columns))
    for axes, (title, plane) in zip(figure.subplots(1, len(planes), squeeze=False)[0], planes.items(), strict=True):
        _scatter(axes, findings, plane, tags)
        axes.set(title=title, xlabel="first principal component", ylabel="second principal component")
        axes.set(xticks=[], yticks=[])
    keys = [Line2D([], [], color=c, marker=m, linestyle="") for c, m in zip(colours(n), markers(n), strict=True)]
    if findings.row_is_labelled.any() and not findings.row_is_labelled.all():
        keys.append(Line2D([], [], marker="o", markerfacecolor="none", color="black", linestyle=""))
        names = [*names, "labelled by you"]
    figure.legend(keys, names, loc="outside lower center", ncols=legend_columns)
    return figure


def _scatter(axes: Axes, findings: Findings, plane: Matrix, tags: list[str]) -> None:
    n, size = len(findings.clusters), float(np.clip(9000 / len(plane), 6, 36))
    ringed = findings.row_is_labelled & ~findings.row_is_labelled.all()
    for k, (colour, marker) in enumerate(zip(colours(n), markers(n), strict=True)):
        own = findings.row_clusters == k
        for rows, edge, layer in ((own & ~ringed, "none", 1), (own & ringed, "black", 2)):
            if rows.any():
                opacity = 0.25 + 0.65 * np.clip(findings.row_memberships[rows], 0, 1)
                style = {"edgecolors": edge, "linewidths": size**0.5 / 7, "zorder": layer}
                axes.scatter(plane[rows, 0], plane[rows, 1], s=size, c=colour, marker=marker, alpha=opacity, **style)
        if own.any() and tags:
            box = {"boxstyle": "round,pad=0.12", "facecolor": "white", "edgecolor": colour, "alpha": 0.8}
            x, y = np.median(plane[own], axis=0)
            axes.text(x, y, tags[k], ha="center", va="bottom", fontsize="x-small", bbox=box)


def draw_profiles(findings: Findings) -> Figure:
    n, steps = len(findings.clusters), np.arange(len(findings.feature_names))
    columns = min(n, 2 if n <= 4 and n != 3 else 3 if n <= 9 else 4 if n <= 16 else 5)
    rows = ceil(n / columns)
    figure = new_figure(10, rows * (2.6 if n <= 4 else 1.8) + 1.2)
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    shades = ScalarMappable(Normalize(0, 1), "viridis_r")
    low, high = np.quantile(findings.profiles, [0.001, 0.999])
    low, high = min(low, np.nanmin(findings.profile_centres)), max(high, np.nanmax(findings.profile_centres))
    margin = 0.05 * (high - low) or 1
    for k, (axes, cluster) in enumerate(zip(panels, findings.clusters, strict=False)):
        own = np.flatnonzero(findings.row_clusters == k)[:_LINES_PER_CLUSTER]
        own = own[np.argsort(findings.row_memberships[own], kind="stable")]  # the surest are drawn on top
        # A single feature is drawn as a short level line.
        x, spread = (steps, steps) if len(steps) > 1 else (np.array([-0.2, 0.2]), np.array([0, 0]))
        lines = [np.column_stack([x, profile[spread]]) for profile in findings.profiles[own]]
        axes.add_collection(LineCollection(lines, colors=shades.to_rgba(findings.row_memberships[own]), linewidths=0.6))
        for colour, width in (("white", 3.5), ("#D55E00", 2)):
            axes.plot(x, findings.profile_centres[k, spread], color=colour, linewidth=width)
        axes.set(xlim=(-0.3, len(steps) - 0.7), ylim=(low - margin, high + margin), xticks=[])
        axes.set_title(f"{_short(cluster['name'], 80 // columns)} ({cluster['size']:,})")
        axes.tick_params(labelleft=k % columns == 0, labelsize="small")
        if k + columns >= n:
            _name_features(axes, findings.feature_names, 52 // columns)
            for label in axes.get_xticklabels():
                label.set_in_layout(k >= (rows - 1) * columns)  # higher up, they hang into an empty panel
    for axes in panels[n:]:
        axes.remove()
    figure.supylabel(findings.profile_unit, fontsize="medium")
    figure.colorbar(shades, ax=list(panels[:n]), label="membership", shrink=min(1, 2 / rows), aspect=25, pad=0.015)
    return figure


def draw_centres(findings: Findings) -> Figure:
    n, d = findings.standard_centres.shape
    longest = max(len(_short(name, 22)) for name in findings.feature_names)
    figure = new_figure(min(10, 4 + 0.45 * d), max(0.28 * n, 1.5) + 0.6 + 0.07 * longest)
    axes = figure.subplots()
    reach = max(np.nanmax(np.abs(findings.standard_centres)), 0.1)
    cells = axes.imshow(findings.standard_centres, cmap="RdBu_r", vmin=-reach, vmax=reach, aspect="auto")
    axes.set_yticks(range(n), [_short(cluster["name"]) for cluster in findings.clusters])
    _name_features(axes, findings.feature_names, max(d, 24))
    axes.spines[:].set_visible(False)
    figure.colorbar(cells, label="standard deviations\nfrom the mean", shrink=min(1, 10 / n), aspect=12)
    return figure


def draw_features(findings: Findings) -> Figure:
    order = np.argsort(-findings.feature_weights, kind="stable")[:_MOST_BARS]
    figure = new_figure(7, 0.24 * len(order) + 0.9)
    axes = figure.subplots()
    axes.barh(range(len(order)), findings.feature_weights[order], color=colours(1))
    axes.set_yticks(range(len(order)), [_short(findings.feature_names[column], 34) for column in order])
    axes.set(xlabel="share of the total weight", ylim=(len(order) - 0.4, -0.6))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def draw_cluster_number(findings: Findings) -> Figure:
    indices = [name for name in _INDEX_TITLES if np.isfinite(findings.count_indices.get(name, [])).any()]
    if not indices:
        return _statement(findings.count_reason)
    figure = new_figure(min(10, 3.2 * len(indices)), 2.6)
    counts = np.array(findings.count_indices["n_clusters"])
    order = np.argsort(counts)
    for axes, name in zip(figure.subplots(1, len(indices), squeeze=False)[0], indices, strict=True):
        axes.axvline(len(findings.clusters), color=colours(2)[1], linestyle="--")
        values = np.round(findings.count_indices[name], 4)  # or the axis would magnify rounding errors
        axes.plot(counts[order], values[order], "o-", color=colours(1)[0], markersize=4)
        axes.set(title=_INDEX_TITLES[name], xlabel="clusters", xlim=(counts.min() - 0.5, counts.max() + 0.5))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    return figure


def draw_side_information(findings: Findings) -> Figure:
    if not findings.comparisons:
        return _statement(findings.why_not_compared)
    figure = new_figure(7, 1.5 * len(findings.comparisons))
    panels = figure.subplots(len(findings.comparisons), squeeze=False)[:, 0]
    for axes, comparison in zip(panels, findings.comparisons, strict=True):
        shares = [comparison["without"], comparison["with"]]
        bars = axes.barh(["without", "with side information"], shares, color=["#999999", *colours(1)])
        axes.bar_label(bars, [f"{share:.0%}" for share in shares], padding=3)
        axes.set(xlim=(0, 1.08), xlabel=f"held-out {comparison['kind']} that came out right, of {comparison['n']:,}")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure
