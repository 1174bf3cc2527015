"""A study's score against the side information, its noise, each swept parameter and the time of a fit."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from ssfcm.report.common.style import (
    Drawn,
    Look,
    add_legend,
    colours,
    grid_shape,
    markers,
    new_figure,
    room,
    shortened,
    wrapped,
)
from ssfcm.report.study.blocks import Picture, Section, percent
from ssfcm.report.study.contents import sweeps
from ssfcm.report.study.findings import Findings, score_label

_GUESS = "guess the largest class"
_GUESS_LOOK: Look = {"color": "0.35", "linestyle": ":", "linewidth": 1.3, "label": _GUESS}
_COLUMNS = 3


def method_looks(found: Findings) -> dict[str, Look]:
    """A look for each method, the same in every figure. Those with one kind of learner share a colour."""
    families = {
        method: found.facts(dataset, method).family or found.facts(dataset, method).learner_kind or method
        for dataset in found.datasets
        for method in found.methods(dataset)
    }
    names = list(dict.fromkeys(families.values()))
    palette, shapes = colours(len(names)), markers(len(names) + len(families))
    looks, seen = {}, Counter[str]()
    for method, family in families.items():
        looks[method] = {"color": palette[names.index(family)], "marker": shapes[names.index(family) + seen[family]]}
        seen[family] += 1
    return looks


def curves_section(found: Findings) -> Section:
    looks, n_panels = method_looks(found), len(found.datasets)
    # One legend serves while the methods are few and the same everywhere. Otherwise each panel needs its own.
    shared = len(looks) <= 9 and all(len(found.methods(dataset)) == len(looks) for dataset in found.datasets)
    is_wide = room(7) >= 7  # a narrow panel has no room for a legend of its own
    shared = shared or not is_wide
    has_curves = any(len(found.settings(dataset).fractions) > 1 for dataset in found.datasets)
    panel_width = 3.5 if shared and has_curves else 6
    n_rows, n_columns = grid_shape(n_panels, panel_width if is_wide or not has_curves else 3, 3 if shared else 2)
    most_methods = max(len(found.methods(dataset)) for dataset in found.datasets)
    height = (3.2 if is_wide else 2.3) if has_curves and shared else max(3.2, 0.2 * most_methods + 1)
    width = room(max(n_columns * panel_width, 6.5))
    figure = new_figure(width, height * n_rows)
    handles: dict[str, Artist] = {}
    # Laid out apart, or one panel's long labels would narrow every panel in its column.
    panels = figure.subfigures(n_rows, n_columns, squeeze=False)
    for panel, dataset in zip(panels.flat, found.datasets, strict=False):
        axes = panel.add_subplot(title=wrapped(found.title(dataset), 0.7 * width / n_columns))
        if len(found.settings(dataset).fractions) == 1:
            _draw_points(axes, found, dataset, looks)
            continue
        _draw_curves(axes, found, dataset, looks)
        handles |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
        if not shared:
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize="small")
    if shared:
        add_legend(figure, [*handles.values()], [*handles])
    drawn = Drawn(figure, found.summary_columns(f"{found.score}_sd"))
    caption = (
        "Means over the fits. Bands and bars reach one standard deviation to each side. "
        "The dotted line is the score of always guessing the largest class."
    )
    return Section("Score against side information", [Picture("curves", drawn, caption)])


def _values(found: Findings, dataset: str, method: str) -> tuple[Any, Any, float]:
    """A method's means and standard deviations by fraction, and the guess, in the unit of the axis."""
    unit = 100 if found.in_percent else 1
    means, spreads = (unit * found.means(dataset, method, found.score + part).to_numpy(float) for part in ("", "_sd"))
    return means, np.nan_to_num(spreads), unit * found.about.loc[dataset, f"guess_{found.score}"]


def _draw_curves(axes: Axes, found: Findings, dataset: str, looks: dict[str, Look]) -> None:
    settings, methods = found.settings(dataset), found.methods(dataset)
    shares = 100 * np.array(settings.fractions)
    for method in methods:
        means, spreads, guess = _values(found, dataset, method)
        line = "--" if found.baseline(dataset, method) is None else "-"
        axes.plot(shares, means, line, label=found.label(method), markersize=4.5, linewidth=1.4, **looks[method])
        top = np.minimum(means + spreads, 100 if found.in_percent else 1)
        shade = min(0.15, 0.6 / len(methods))
        axes.fill_between(shares, means - spreads, top, color=looks[method]["color"], alpha=shade, linewidth=0)
    axes.axhline(guess, **_GUESS_LOOK)
    told = "Rows labelled" if settings.side_information == "labels" else "Rows in pairs"
    axes.set(xlabel=f"{told} (%)", ylabel=score_label(found.score))
    if np.diff(shares).min() >= np.ptp(shares) / 7:  # closer ticks would run into each other
        axes.set_xticks(shares, [f"{share:g}" for share in shares])


def _draw_points(axes: Axes, found: Findings, dataset: str, looks: dict[str, Look]) -> None:
    methods = found.methods(dataset)
    for place, method in enumerate(methods):
        means, spreads, guess = _values(found, dataset, method)
        axes.errorbar(means, [place], xerr=spreads, **looks[method])
    axes.axvline(guess, **_GUESS_LOOK)
    axes.set_yticks(range(len(methods)), [shortened(found.label(method), 30) for method in methods])
    share = percent(found.settings(dataset).fractions[0])
    axes.set(xlabel=f"{score_label(found.score)} at {share}", ylim=(len(methods) - 0.5, -0.5))


def sensitivity_section(found: Findings) -> Section:
    lead = (
        "These are scores on the test rows, so the best of them overstates what that value would give on new data. "
        "`tune:` chooses inside each training fold, and gives a fair score."
    )
    return Section("Sensitivity to the parameters", [lead, *_pictures(found)])


def _pictures(found: Findings) -> Iterator[Picture]:
    for name, (family, parameter) in sweeps(found.study).items():
        caption = f"{family}: the mean score at each value of {parameter}, averaged over any other swept parameter."
        yield Picture(name, _draw_sweep(found, family, parameter), caption)


def _draw_sweep(found: Findings, family: str, parameter: str) -> Drawn:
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
