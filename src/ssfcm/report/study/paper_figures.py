"""The papers' figures: projections (Lai et al., 2 to 5) and crispness (Ceccarelli and Maratea, 1 and 2)."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ssfcm.benchmark.comparison import as_written
from ssfcm.persistence.records import Record
from ssfcm.report.common.blocks import Picture, Row, Section, Table, fixed, numbers
from ssfcm.report.common.style import (
    Drawn,
    add_legend,
    colours,
    grid_shape,
    markers,
    new_figure,
    room,
    wrapped,
)
from ssfcm.report.study.curves import method_looks
from ssfcm.report.study.findings import Findings

_COLUMNS = 5
_TABLED_POWERS = (1.0, 2.0, 5.0, 10.0)
_NOTHING = "no method has memberships"


def projections_section(found: Findings, n_dimensions: int = 2) -> Section:
    name = "projections" if n_dimensions == 2 else "projections_3d"
    pictures = []
    for dataset in found.study.showing(name):
        share = found.amount_in_words(found.settings(dataset).amounts[-1])
        caption = (
            f"{found.title(dataset)}: all rows in the first draw at {share}, after each method's learner. "
            "Axes are principal components, with their share of the variance."
        )
        pictures.append(Picture(f"{name}-{dataset}", _draw(found, dataset, n_dimensions), caption))
    return Section(f"The rows in {'two' if n_dimensions == 2 else 'three'} dimensions", pictures)


def _draw(found: Findings, dataset: str, n_dimensions: int) -> Drawn:
    views = [view for view in found.views if view["dataset"] == dataset]
    # Where there are learners, show them and what they are set against, not every other variant.
    with_learner = [method for method in found.methods(dataset) if found.facts(dataset, method).learner_kind]
    wanted = {*with_learner, *(found.baseline(dataset, method) for method in with_learner)}
    views = [view for view in views if view["method"] in wanted] or views
    n_bands, n_columns = grid_shape(len(views), 2.5, _COLUMNS)
    n_rows = 2 * n_bands
    figure = new_figure(max(2.5 * n_columns, 6), 2.4 * n_rows + 0.4)
    figure.suptitle(found.title(dataset) if views else f"{found.title(dataset)}: the first draw has no result")

    names = found.about.loc[dataset, "class_names"]
    n_looks = len(names) + max((len(view["cluster_classes"]) for view in views), default=0)
    looks = list(zip(colours(n_looks), markers(n_looks), strict=True))
    for index, view in enumerate(views):
        # A cluster takes the look of its class; one without a class takes a look that no class has.
        matched = view["cluster_classes"]
        as_found = np.where(matched >= 0, matched, len(names) + np.arange(len(matched)))[view["clusters"]]
        for level, (what, groups) in enumerate((("true classes", view["truth"]), ("clusters", as_found))):
            place = (2 * (index // n_columns) + level) * n_columns + index % n_columns + 1
            axes = figure.add_subplot(n_rows, n_columns, place, projection="3d" if n_dimensions == 3 else None)
            axes.set_title(f"{_title(figure, found.label(view['method']), n_columns)}\n{what}", fontsize="small")
            _scatter(axes, view, groups, looks, n_dimensions)
    handles = [Line2D([], [], color=colour, marker=marker, linestyle="") for colour, marker in looks[: len(names)]]
    add_legend(figure, handles, names)
    return Drawn(figure, pd.concat([_data(view, names, n_dimensions) for view in views] or [pd.DataFrame()]))


def _data(view: Record, class_names: list[str], n_dimensions: int) -> pd.DataFrame:
    classes = [class_names[code] if code >= 0 else "" for code in view["truth"]]
    coordinates = {f"pc{axis + 1}": view["coordinates"][:, axis] for axis in range(n_dimensions)}
    return pd.DataFrame({"method": view["method"], "class": classes, "cluster": view["clusters"] + 1} | coordinates)


def _scatter(axes: Any, view: Record, groups: Any, looks: list[tuple[str, str]], n_dimensions: int) -> None:
    codes, sizes = np.unique(groups, return_counts=True)
    for code in codes[np.argsort(-sizes, kind="stable")]:  # small groups on top
        colour, marker = looks[code] if code >= 0 else ("0.75", ".")
        points = view["coordinates"][groups == code, :n_dimensions].T
        axes.plot(*points, marker, color=colour, markersize=2.6, markeredgewidth=0, alpha=0.75, rasterized=True)
    for number, letter in enumerate("xyz"[:n_dimensions]):
        label = f"PC{number + 1} ({view['variance_shares'][number]:.0%})"
        getattr(axes, f"set_{letter}label")(label, fontsize="small", labelpad=-13 if n_dimensions == 3 else 2)
        getattr(axes, f"set_{letter}ticks")([])
    if n_dimensions == 3:
        axes.set_box_aspect(None, zoom=0.92)


def _title(figure: Figure, label: str, n_columns: int) -> str:
    return wrapped(label, 0.75 * room(figure.get_figwidth()) / n_columns)


def memberships_section(found: Findings) -> Section:
    looks, pictures = method_looks(found), []
    for dataset in found.study.showing("memberships"):
        views = [view for view in found.views if view["dataset"] == dataset and "sorted_memberships" in view]
        n_rows, n_columns = grid_shape(len(views), 3, 3)
        figure = new_figure(max(3.4 * n_columns, 5), 2.5 * n_rows + 0.3)
        figure.suptitle(found.title(dataset) + ("" if views else f": {_NOTHING}"))
        for index, view in enumerate(views):
            axes = figure.add_subplot(
                n_rows,
                n_columns,
                index + 1,
                title=_title(figure, found.label(view["method"]), n_columns),
                ylim=(-0.03, 1.03),
            )
            axes.boxplot(
                view["sorted_memberships"],
                patch_artist=True,
                boxprops={"facecolor": looks[view["method"]]["color"], "alpha": 0.6},
                medianprops={"color": "black"},
                flierprops={"marker": ".", "markersize": 2, "alpha": 0.4},
            )
            axes.set(xlabel="Rank within the row", ylabel="Membership")
        share = found.amount_in_words(found.settings(dataset).amounts[-1])
        caption = (
            f"{found.title(dataset)}: each row's memberships from largest to smallest, in the first draw at {share}."
        )
        pictures.append(Picture(f"memberships-{dataset}", Drawn(figure, _sorted_memberships(views)), caption))
    return Section("Sorted memberships", pictures)


def _sorted_memberships(views: list[Record]) -> pd.DataFrame:
    """A row for each method and row of the data, and a column for each rank."""
    tables = {view["method"]: pd.DataFrame(view["sorted_memberships"]) for view in views}
    if not tables:
        return pd.DataFrame()
    return pd.concat(tables, names=["method", "row"]).rename(columns=lambda rank: f"rank_{rank + 1}").reset_index()


def entropy_curves(found: Findings, dataset: str) -> dict[str, pd.DataFrame]:
    """For each method with memberships, its PEm by power."""
    table = found.tables["entropy"]
    grouped = table[table["dataset"] == dataset].groupby("method", sort=False)
    return {str(method): rows.set_index("power") for method, rows in grouped}


def entropy_section(found: Findings) -> Section:
    looks, pictures = method_looks(found), []
    groups: list[list[Row]] = []
    for dataset in found.study.showing("entropy"):
        curves = entropy_curves(found, dataset)
        figure = new_figure(7.5, 3.2)
        title = found.title(dataset) + ("" if curves else f": {_NOTHING}")
        axes = figure.add_subplot(title=title, xlabel="Power p", ylabel="PEm (lower is crisper)")
        groups.append([])
        for method, rows in curves.items():
            line = "-" if found.facts(dataset, method).learns_metric else "--"
            axes.plot(
                rows.index, rows["pem"], line, label=found.label(method), markevery=10, markersize=4, **looks[method]
            )
            low, high = (rows["pem"] - rows["pem_sd"]).clip(lower=0), rows["pem"] + rows["pem_sd"]
            axes.fill_between(rows.index, low, high, color=looks[method]["color"], alpha=0.12, linewidth=0)
            agreement = [found.means(dataset, method, score).iloc[-1] for score in ("f_measure", "ari")]
            values = [*rows.loc[list(_TABLED_POWERS), "pem"], rows["top_membership"].iloc[0], *agreement]
            name = "" if groups[-1] else found.title(dataset)
            groups[-1].append([name, found.label(method), *numbers(*(fixed(value, ".3f") for value in values))])
        add_legend(figure, *axes.get_legend_handles_labels())
        table = found.tables["entropy"]
        caption = f"{found.title(dataset)}: mean PEm over the draws, with a band of one standard deviation."
        pictures.append(
            Picture(
                f"entropy-{dataset}",
                Drawn(figure, as_written(table[table["dataset"] == dataset], found.study)),
                caption,
            )
        )
    powers = (f"PEm, p = {power:g}" for power in _TABLED_POWERS)
    header = ["Data set", "Method", *numbers(*powers, "Top membership", "F-measure", "ARI")]
    lead = (
        "PEm raises the memberships to a power p, renormalises them and takes the mean entropy. Crisper is not truer, "
        "so agreement with the classes stands beside it."
    )
    return Section("Partition entropy", [lead, Table(header, groups), *pictures])
