"""Kaplan-Meier curves by cluster, above the numbers at risk."""

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ssfcm.report.analysis.figures.labels import cluster_names
from ssfcm.report.analysis.view import Findings
from ssfcm.report.analysis.wording import p_in_words
from ssfcm.report.common.style import CHARACTER, Drawn, colours, longest_line, new_figure, room, row_labels, statement

_MOST_WITH_BANDS = 4


def draw_survival(result: Findings) -> Drawn:
    steps, survival = result.tables["survival_curves"], result.summary.get("survival")
    names = cluster_names(result)
    if survival is None:
        return statement("Survival needs --survival-time and --survival-event.")
    followed = set(steps["cluster"])
    colour_of = {name: colour for name, colour in zip(names, colours(len(names)), strict=True) if name in followed}
    labels, line = row_labels(list(colour_of), 0.36 * room(8))
    heights = [min(3.6, 0.7 * room(8)), line * len(labels)]
    figure = new_figure(8, sum(heights) + 1)
    axes, table = figure.subplots(2, height_ratios=heights)
    end = steps["time"].max() or 1
    n_steps = int(np.clip((room(8) - CHARACTER * longest_line(labels)) / 0.95, 2, 6))
    ticks = [tick for tick in MaxNLocator(n_steps, steps=[1, 2, 5, 10]).tick_values(0, end) if 0 <= tick <= end]
    for place, (name, colour) in enumerate(colour_of.items()):
        own = steps[steps["cluster"] == name]
        axes.step([0, *own["time"]], [1, *own["survival"]], where="post", color=colour, linewidth=1.5)
        censored = own[own["censored"] > 0]
        axes.plot(censored["time"], censored["survival"], "|", color=colour, markersize=5, markeredgewidth=0.7)
        if len(colour_of) <= _MOST_WITH_BANDS:
            axes.fill_between(own["time"], own["low"], own["high"], step="post", color=colour, alpha=0.13, linewidth=0)
        for tick in ticks:
            table.text(tick, place, str(max(own["at_risk"][own["time"] >= tick], default=0)), ha="center", va="center")
        table.plot(0.012, place, "s", color=colour, transform=table.get_yaxis_transform(), clip_on=False)
    if (p := survival["p_logrank"]) is not None:
        axes.set_title(f"Log-rank {p_in_words(p)}", loc="right")
    limits = (-0.6 / room(8) * end * 1.3, 1.04 * end)
    axes.set(xlabel=survival["time"], ylabel="Without an event", xticks=ticks, xlim=limits, ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    table.set_title("Number at risk", loc="left")
    table.set(xlim=limits, xticks=[], ylim=(len(labels) - 0.5, -0.5))
    table.set_yticks(range(len(labels)), labels)
    table.tick_params(length=0)
    table.spines[:].set_visible(False)
    return Drawn(figure, steps)
