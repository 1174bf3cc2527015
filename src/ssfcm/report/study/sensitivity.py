"""The score against each parameter that a `grid:` sweeps."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ssfcm.report.common.style import Drawn, add_legend, colours, grid_shape, markers, new_figure, room, wrapped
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


def _draw(found: Findings, family: str, parameter: str) -> Drawn:
    datasets = [dataset for dataset in found.datasets if found.methods(dataset, family=family)]
    fractions = sorted({fraction for dataset in datasets for fraction in found.settings(dataset).fractions})
    n_rows, n_columns = grid_shape(len(datasets), 3, _COLUMNS)
    width = room(max(3.2 * n_columns, 5))
    figure = new_figure(width, min(2.6, 0.9 * width / n_columns) * n_rows)
    means = {dataset: _means_by_value(found, dataset, family, parameter) for dataset in datasets}
    handles: dict[str, Artist] = {}
    for place, dataset in enumerate(datasets, start=1):
        axes = figure.add_subplot(
            n_rows, n_columns, place, title=wrapped(found.title(dataset), 0.7 * width / n_columns)
        )
        _draw_panel(axes, means[dataset], fractions)
        axes.set(xlabel=parameter.rpartition(".")[2], ylabel=score_label(found.score))
        handles |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    add_legend(figure, [*handles.values()], [*handles], "Rows with side information")
    data = pd.concat(means, names=["dataset"]).melt(var_name="value", value_name=found.score, ignore_index=False)
    return Drawn(figure, data.reset_index())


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
    axes.set_xticks(range(means.shape[1]), means.columns, rotation=90 if sum(map(len, means.columns)) > 14 else 0)
