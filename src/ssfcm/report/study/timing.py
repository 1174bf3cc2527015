"""The score against the time that a fit takes."""

import numpy as np
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from ssfcm.report.common.style import Drawn, add_legend, grid_shape, new_figure, room, wrapped
from ssfcm.report.study.blocks import Picture, Section
from ssfcm.report.study.curves import method_looks
from ssfcm.report.study.findings import Findings, score_label

_COLUMNS = 3


def time_section(found: Findings) -> Section:
    looks, unit = method_looks(found), 100 if found.in_percent else 1
    n_rows, n_columns = grid_shape(len(found.datasets), 3, _COLUMNS)
    width = room(max(3.5 * n_columns, 6.5))
    figure = new_figure(width, min(2.7, 0.9 * width / n_columns) * n_rows)
    handles = {}
    for place, dataset in enumerate(found.datasets, start=1):
        axes = figure.add_subplot(
            n_rows, n_columns, place, title=wrapped(found.title(dataset), 0.7 * width / n_columns)
        )
        for method in found.methods(dataset):
            seconds = found.means(dataset, method, "median_fit_seconds").mean()
            score = unit * found.means(dataset, method).mean()
            (handles[found.label(method)],) = axes.plot(seconds, score, linestyle="", **looks[method])
        axes.set(xlabel="Seconds for a fit", ylabel=score_label(found.score))
        if found.summary.loc[dataset, "median_fit_seconds"].gt(0).any():
            axes.set_xscale("log")
            decades = np.ptp(np.log10(axes.get_xlim()))
            axes.xaxis.set_major_locator(MaxNLocator(3) if decades < 1 else LogLocator(numticks=5))
            axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axes.xaxis.set_minor_formatter(NullFormatter())
    add_legend(figure, [*handles.values()], [*handles])
    caption = (
        "Each method's mean score against its median time on one thread, both averaged over the fractions. The time "
        "is that of the learner and the clusterer together, when the fit was made; details.csv has each."
    )
    return Section(
        "Score against time", [Picture("time", Drawn(figure, found.summary_columns("median_fit_seconds")), caption)]
    )
