"""The score against the time that a fit takes."""

from math import ceil

from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ssfcm.report.common.style import new_figure
from ssfcm.report.study.blocks import Picture, Section
from ssfcm.report.study.curves import method_looks
from ssfcm.report.study.findings import Findings, score_label

_COLUMNS = 3


def time_section(found: Findings) -> Section:
    looks, unit = method_looks(found), 100 if found.in_percent else 1
    n_columns = min(len(found.datasets), _COLUMNS)
    n_rows = ceil(len(found.datasets) / n_columns)
    width = max(3.5 * n_columns, 6.5)
    legend_columns = max(int(width / (0.085 * max(len(found.label(method)) for method in looks) + 0.7)), 1)
    figure = new_figure(width, 2.7 * n_rows + 0.24 * ceil(len(looks) / legend_columns) + 0.2)
    handles = {}
    for place, dataset in enumerate(found.datasets, start=1):
        axes = figure.add_subplot(n_rows, n_columns, place, title=found.title(dataset))
        for method in found.methods(dataset):
            seconds = found.means(dataset, method, "median_fit_seconds").mean()
            score = unit * found.means(dataset, method).mean()
            (handles[found.label(method)],) = axes.plot(seconds, score, linestyle="", **looks[method])
        axes.set(xlabel="Seconds for a fit", ylabel=score_label(found.score))
        if found.summary.loc[dataset, "median_fit_seconds"].gt(0).any():
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3), numticks=7))
            axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axes.xaxis.set_minor_formatter(NullFormatter())
    figure.legend([*handles.values()], [*handles], loc="outside lower center", ncols=legend_columns)
    caption = (
        "Each method's mean score against its median time on one thread, both averaged over the fractions. The time "
        "is that of the learner and the clusterer together, when the fit was made; details.csv has each."
    )
    return Section("Score against time", [Picture("time", figure, caption)])
