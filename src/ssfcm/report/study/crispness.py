"""Ceccarelli and Maratea's Figures 1 and 2: how crisp the memberships are."""

import pandas as pd

from ssfcm.report.common.style import Drawn, add_legend, grid_shape, new_figure, shortened
from ssfcm.report.study.blocks import Picture, Row, Section, Table, fixed, numbers, percent
from ssfcm.report.study.curves import method_looks
from ssfcm.report.study.findings import Findings
from ssfcm.storage.records import Record

_TABLED_POWERS = (1.0, 2.0, 5.0, 10.0)
_NOTHING = "no method has memberships"


def memberships_section(found: Findings) -> Section:
    looks, pictures = method_looks(found), []
    for dataset in found.study.showing("memberships"):
        views = [view for view in found.views if view["dataset"] == dataset and "sorted_memberships" in view]
        n_rows, n_columns = grid_shape(len(views), 3, 3)
        figure = new_figure(max(3.4 * n_columns, 5), 2.5 * n_rows + 0.3)
        figure.suptitle(found.title(dataset) + ("" if views else f": {_NOTHING}"))
        for index, view in enumerate(views):
            axes = figure.add_subplot(
                n_rows, n_columns, index + 1, title=shortened(found.label(view["method"]), 22), ylim=(-0.03, 1.03)
            )
            axes.boxplot(
                view["sorted_memberships"],
                patch_artist=True,
                boxprops={"facecolor": looks[view["method"]]["color"], "alpha": 0.6},
                medianprops={"color": "black"},
                flierprops={"marker": ".", "markersize": 2, "alpha": 0.4},
            )
            axes.set(xlabel="Rank within the row", ylabel="Membership")
        share = percent(found.settings(dataset).fractions[-1])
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
        pictures.append(Picture(f"entropy-{dataset}", Drawn(figure, table[table["dataset"] == dataset]), caption))
    powers = (f"PEm, p = {power:g}" for power in _TABLED_POWERS)
    header = ["Data set", "Method", *numbers(*powers, "Top membership", "F-measure", "ARI")]
    lead = (
        "PEm raises the memberships to a power p, renormalises them and takes the mean entropy. Crisper is not truer, "
        "so agreement with the classes stands beside it."
    )
    return Section("Partition entropy", [lead, Table(header, groups), *pictures])
