"""What differs between conditions: each cluster's share in each sample, and the rows that changed their class."""

import numpy as np
import pandas as pd

from ssfcm.report.analysis.figures.labels import cluster_names, name_ticks, upright_height
from ssfcm.report.analysis.view import Findings
from ssfcm.report.analysis.wording import p_in_words
from ssfcm.report.common.style import (
    GREY,
    Drawn,
    add_legend,
    colours,
    grid_shape,
    new_figure,
    room,
    row_labels,
    shortened,
    statement,
)

_MOST_MOVES = 25


def draw_abundance(result: Findings) -> Drawn:
    if (compared := result.summary.get("compared")) is None:
        return statement("A comparison of samples needs --compare.")
    data, tests = result.frames["abundance"].astype({"n": int, "share": float}), result.tables["abundance_tests"]
    conditions, present = compared["conditions"], set(data["cluster"][data["n"] > 0])
    names = [name for name in cluster_names(result) if name in present]
    width = max(1.8, 0.45 * len(conditions))
    n_rows, n_columns = grid_shape(len(names), width, 5)
    figure = new_figure(max(n_columns * width, 4), n_rows * (2.1 + upright_height(conditions, width - 0.6)))
    panels = figure.subplots(n_rows, n_columns, squeeze=False).ravel()
    for axes, name in zip(panels, names, strict=False):
        own = data[data["cluster"] == name]
        places = own["condition"].map(conditions.index)
        order = own.groupby("condition").cumcount() + 0.5
        x = places + 0.5 * (order / own.groupby("condition")["n"].transform("size") - 0.5)
        if compared["is_paired"]:
            for _, pair in own.groupby("group"):
                axes.plot(x[pair.index], pair["share"], color=GREY, linewidth=0.6, zorder=1)
        axes.scatter(x, own["share"], s=16, c=np.array(colours(len(conditions)))[places], linewidths=0, clip_on=False)
        means = own["share"].groupby(places).mean()
        axes.hlines(means, means.index - 0.32, means.index + 0.32, color="black", linewidth=1)
        p = tests["p_adjusted"][tests["cluster"] == name]
        tested = f"\n{'least ' * (len(p) > 1)}adj. {p_in_words(p.min())}" if len(p) else ""
        axes.set_title(shortened(name, 20) + tested, fontsize="medium")
        axes.set(xlim=(-0.6, len(conditions) - 0.4), ylim=(0, 1.08 * own["share"].max()))
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        name_ticks(axes, range(len(conditions)), conditions, width - 0.6)
    for axes in panels[len(names) :]:
        axes.remove()
    figure.supylabel("share of the sample's rows", fontsize="medium")
    return Drawn(figure, data)


def draw_moved(result: Findings) -> Drawn:
    if not (movement := result.details["moved"]) or not movement.get("moves"):
        return statement("No row is likely to have changed its class since a previous result.")
    data = pd.DataFrame(movement["moves"])
    shown = data[:_MOST_MOVES]
    labels, line = row_labels([f"{move.before} → {move.after}" for move in shown.itertuples()], 0.55 * room(7))
    figure = new_figure(7, max(line, 0.25) * len(shown) + 1)
    axes, places = figure.subplots(), np.arange(len(shown))
    bars = [axes.barh(places, shown[name], color=colour) for name, colour in (("n", GREY), ("n_sure", colours(1)[0]))]
    axes.set_yticks(places, labels)
    axes.set(xlabel="rows that changed their class", ylim=(len(shown) - 0.4, -0.6))
    axes.locator_params(axis="x", integer=True)
    add_legend(figure, [bar[0] for bar in bars], ["probability above 0.5", "above 0.9"])
    return Drawn(figure, data)
