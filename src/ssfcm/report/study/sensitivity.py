"""The score against each parameter that a `grid:` sweeps."""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ssfcm.report.common.style import colours, markers, new_figure
from ssfcm.report.study.blocks import Picture, Section, percent
from ssfcm.report.study.contents import sweeps
from ssfcm.report.study.findings import Findings, score_label

_COLUMNS = 3


def sensitivity_section(found: Findings) -> Section:
    lead = (
        "These are scores on the test rows, so the best of them overstates what that value would give on new data. "
        "`tune:` chooses inside each training fold, and gives a fair score."
    )
    return Section("Sensitivity to the parameters", [lead, *_pictures(found)])


def _pictures(found: Findings) -> Iterator[Picture]:
    for name, (family, parameter) in sweeps(found.study).items():
        caption = f"{family}: the mean score at each value of {parameter}, averaged over any other swept parameter."
        yield Picture(name, _draw(found, family, parameter), caption)


def _draw(found: Findings, family: str, parameter: str) -> Figure:
    datasets = [dataset for dataset in found.datasets if found.methods(dataset, family=family)]
    fractions = sorted({fraction for dataset in datasets for fraction in found.settings(dataset).fractions})
    n_columns = min(len(datasets), _COLUMNS)
    n_rows = ceil(len(datasets) / n_columns)
    figure = new_figure(max(3.2 * n_columns, 5), 2.6 * n_rows + 0.5)
    handles: dict[str, Artist] = {}
    for place, dataset in enumerate(datasets, start=1):
        axes = figure.add_subplot(n_rows, n_columns, place, title=found.title(dataset))
        _draw_panel(axes, _means_by_value(found, dataset, family, parameter), fractions)
        axes.set(xlabel=parameter.rpartition(".")[2], ylabel=score_label(found.score))
        handles |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    title = "Rows with side information"
    figure.legend([*handles.values()], [*handles], loc="outside lower center", ncols=min(len(handles), 6), title=title)
    return figure


def _means_by_value(found: Findings, dataset: str, family: str, parameter: str) -> pd.DataFrame:
    """A row for each fraction and a column for each value, in the grid's order and the unit of the axis."""
    variants = defaultdict(list)
    for method in found.methods(dataset, family=family):
        variants[str(found.facts(dataset, method).swept[parameter])].append(found.means(dataset, method))
    means = pd.DataFrame({value: pd.concat(scores, axis=1).mean(axis=1) for value, scores in variants.items()})
    return means * (100 if found.in_percent else 1)


def _draw_panel(axes: Axes, means: pd.DataFrame, fractions: list[float]) -> None:
    # Values stand at equal steps: a grid is as often geometric, or a list of words, as it is evenly spaced.
    for fraction, colour, marker in zip(fractions, colours(len(fractions)), markers(len(fractions)), strict=True):
        if fraction in means.index:
            scores = means.loc[fraction].to_numpy(float)
            axes.plot(scores, color=colour, marker=marker, markersize=4.5, label=percent(fraction))
    axes.set_xticks(range(means.shape[1]), means.columns, rotation=45 if sum(map(len, means.columns)) > 24 else 0)
