"""A study's score against the side information, its noise, each swept parameter and the time of a fit."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from ssfcm.benchmark.comparison import CELL, as_written
from ssfcm.report.common.blocks import Picture, Section, in_words
from ssfcm.report.common.style import (
    Drawn,
    Look,
    add_legend,
    colours,
    grid_shape,
    markers,
    new_figure,
    room,
    row_labels,
    wrapped,
)
from ssfcm.report.study.contents import sweeps
from ssfcm.report.study.findings import Findings, score_label
from ssfcm.report.study.score_tables import noise_table
from ssfcm.utils.arrays import Vector

_GUESS = "guess the largest class"
_GUESS_LOOK: Look = {"color": "0.35", "linestyle": ":", "linewidth": 1.3, "label": _GUESS}
_COLUMNS = 3
_LEAST_IN_BIN = 10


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
    shared = len(looks) <= 12 and all(len(found.methods(dataset)) == len(looks) for dataset in found.datasets)
    is_wide = room(7) >= 7  # a narrow panel has no room for a legend of its own
    shared = shared or not is_wide
    has_curves = any(len(found.settings(dataset).amounts) > 1 for dataset in found.datasets)
    panel_width = 3.5 if shared and has_curves else 6
    n_rows, n_columns = grid_shape(n_panels, panel_width if is_wide or not has_curves else 3, 3 if shared else 2)
    most_methods = max(len(found.methods(dataset)) for dataset in found.datasets)
    line = max(_method_labels(found, dataset)[1] for dataset in found.datasets)
    height = (3.2 if is_wide else 2.3) if has_curves and shared else max(3.2, line * most_methods + 1)
    width = room(max(n_columns * panel_width, 6.5))
    figure = new_figure(width, height * n_rows)
    handles: dict[str, Artist] = {}
    # Laid out apart, or one panel's long labels would narrow every panel in its column.
    panels = figure.subfigures(n_rows, n_columns, squeeze=False)
    for panel, dataset in zip(panels.flat, found.datasets, strict=False):
        axes = panel.add_subplot(title=wrapped(found.title(dataset), 0.7 * width / n_columns))
        if len(found.settings(dataset).amounts) == 1:
            _draw_points(axes, found, dataset, looks)
            continue
        _draw_curves(axes, found, dataset, looks)
        handles |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
        if not shared:
            lines, labels = axes.get_legend_handles_labels()
            labels = [wrapped(label, 2.8) for label in labels]
            axes.legend(lines, labels, loc="center left", bbox_to_anchor=(1, 0.5), fontsize="x-small")
    if shared:
        add_legend(figure, [*handles.values()], [*handles])
    drawn = Drawn(figure, found.summary_columns(f"{found.score}_sd"))
    caption = (
        "Means over the fits. Bands and bars reach one standard deviation to each side. "
        "The dotted line is the score of always guessing the largest class."
    ) + " The noise is at its lowest." * found.study.sweeps_noise
    return Section(f"Score by {found.amount_title().lower()}", [Picture("curves", drawn, caption)])


def _values(found: Findings, dataset: str, method: str) -> tuple[Any, Any, float]:
    """A method's means and standard deviations by fraction, and the guess, in the unit of the axis."""
    unit = 100 if found.in_percent else 1
    means, spreads = (unit * found.means(dataset, method, found.score + part).to_numpy(float) for part in ("", "_sd"))
    return means, np.nan_to_num(spreads), unit * found.about.loc[dataset, f"guess_{found.score}"]


def _band(found: Findings, means: Vector, spreads: Vector) -> tuple[Vector, Vector]:
    """A standard deviation to each side, but never above a perfect score."""
    return means - spreads, np.minimum(means + spreads, np.inf if found.sign < 0 else 100 if found.in_percent else 1)


def _shade(look: Look, n_methods: int) -> Look:
    return {"color": look["color"], "alpha": min(0.15, 0.6 / n_methods), "linewidth": 0}


def _draw_curves(axes: Axes, found: Findings, dataset: str, looks: dict[str, Look]) -> None:
    settings, methods = found.settings(dataset), found.methods(dataset)
    shares = np.array(settings.amounts) * (100 if settings.unit == "fractions" else 1)
    for method in methods:
        means, spreads, guess = _values(found, dataset, method)
        line = "--" if method in found.baselines(dataset) else "-"
        axes.plot(shares, means, line, label=found.label(method), markersize=4.5, linewidth=1.4, **looks[method])
        axes.fill_between(shares, *_band(found, means, spreads), **_shade(looks[method], len(methods)))
    axes.axhline(guess, **_GUESS_LOOK)
    axes.set(
        xlabel=found.amount_title(dataset) + " (%)" * (settings.unit == "fractions"), ylabel=score_label(found.score)
    )
    if np.diff(shares).min() >= np.ptp(shares) / 7:  # closer ticks would run into each other
        axes.set_xticks(shares, [f"{share:g}" for share in shares])


def _method_labels(found: Findings, dataset: str) -> tuple[list[str], float]:
    return row_labels([found.label(method) for method in found.methods(dataset)], 0.6 * room(6))


def _draw_points(axes: Axes, found: Findings, dataset: str, looks: dict[str, Look]) -> None:
    methods = found.methods(dataset)
    for place, method in enumerate(methods):
        means, spreads, guess = _values(found, dataset, method)
        axes.errorbar(means, [place], xerr=spreads, **looks[method])
    axes.axvline(guess, **_GUESS_LOOK)
    axes.set_yticks(range(len(methods)), _method_labels(found, dataset)[0], size="small")
    share = found.amount_in_words(found.settings(dataset).amounts[0])
    axes.set(xlabel=f"{score_label(found.score)} at {share}", ylim=(len(methods) - 0.5, -0.5))


def _panels(found: Findings, datasets: list[str]) -> tuple[Figure, dict[str, Axes]]:
    """A figure with a panel for each data set."""
    n_rows, n_columns = grid_shape(len(datasets), 3, _COLUMNS)
    width = room(max(3.5 * n_columns, 6.5))
    figure = new_figure(width, min(2.7, 1.05 * width / n_columns) * n_rows)
    titles = {dataset: wrapped(found.title(dataset), 0.7 * width / n_columns) for dataset in datasets}
    return figure, {
        dataset: figure.add_subplot(n_rows, n_columns, place, title=titles[dataset])
        for place, dataset in enumerate(datasets, start=1)
    }


def _add_panels_legend(figure: Figure, title: str | None = None) -> None:
    entries = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes)
    handles = {label: handle for of_panel in entries for handle, label in of_panel}
    add_legend(figure, [*handles.values()], [*handles], title)


def noise_section(found: Findings) -> Section:
    looks, unit, summary = method_looks(found), 100 if found.in_percent else 1, found.tables["summary"]
    figure, panels = _panels(found, found.datasets)
    cells = summary.merge(found.tables["noise"], on=["dataset", "noise", "amount"])
    cells = cells[cells["amount"] == cells.groupby("dataset")["amount"].transform("max")]
    for (dataset, method), rows in cells.groupby(["dataset", "method"], sort=False):
        wrong, means, spreads = 100 * rows["applied"], unit * rows[found.score], unit * rows[f"{found.score}_sd"]
        axes = panels[dataset]
        axes.plot(wrong, means, label=found.label(method), markersize=4.5, linewidth=1.4, **looks[method])
        axes.fill_between(wrong, *_band(found, means, spreads), **_shade(looks[method], len(looks)))
        axes.set(xlabel="Made wrong (%)", ylabel=score_label(found.score))
    _add_panels_legend(figure)
    largest = in_words([found.amount_in_words(amount) for amount in sorted(set(cells["amount"]))])
    caption = f"The score against the share that was really made wrong, at {largest}, with one standard deviation."
    data = as_written(cells[[*CELL, "applied", found.score, f"{found.score}_sd"]], found.study)
    return Section("Wrong labels or pairs", [Picture("noise", Drawn(figure, data), caption), noise_table(found)])


def reliability_section(found: Findings) -> Section:
    looks, table = method_looks(found), found.tables["reliability"]
    figure, panels = _panels(found, found.study.showing("reliability"))
    for axes in panels.values():
        axes.plot([0, 1], [0, 1], ":", color="0.35", label="calibrated")
        axes.set(xlabel="Top membership", ylabel="Share right", xlim=(0, 1.03), ylim=(0, 1.03), xticks=[0, 0.5, 1])
    for (dataset, method), bins in table[table["n"] >= _LEAST_IN_BIN].groupby(["dataset", "method"], sort=False):
        bins = bins.sort_values("bin")
        panels[dataset].plot(
            bins["confidence"], bins["accuracy"], label=found.label(method), markersize=4, **looks[method]
        )
    _add_panels_legend(figure)
    caption = (
        "How often a call is right, against its membership, at the largest amount and the lowest noise. Below the "
        f"diagonal a method is too sure. Bins of under {_LEAST_IN_BIN} calls, and methods without memberships or "
        "labels, are left out."
    )
    return Section("Reliability", [Picture("reliability", Drawn(figure, as_written(table, found.study)), caption)])


def sensitivity_section(found: Findings) -> Section:
    lead = (
        "These are scores on the test rows, so the best of them overstates what that value would give on new data. "
        "`tune:` chooses inside each training fold, and gives a fair score."
    )
    pictures = [
        Picture(
            name,
            _draw_sweep(found, family, parameter),
            f"{family}: the mean score at each value of {parameter}, averaged over any other swept parameter. Bands "
            "reach one standard deviation of the fits to each side, and dashed lines are the baseline.",
        )
        for name, (family, parameter) in sweeps(found.study).items()
    ]
    return Section("Sensitivity to the parameters", [lead, *pictures])


def _draw_sweep(found: Findings, family: str, parameter: str) -> Drawn:
    datasets = [dataset for dataset in found.datasets if found.methods(dataset, family=family)]
    amounts = sorted({amount for dataset in datasets for amount in found.settings(dataset).amounts})
    looks = dict(zip(amounts, zip(colours(len(amounts)), markers(len(amounts)), strict=True), strict=True))
    figure, panels = _panels(found, datasets)
    data = pd.concat([_sweep_table(found, dataset, family, parameter) for dataset in datasets])
    for (dataset, amount), rows in data.groupby(["dataset", "amount"], sort=False):
        # Values stand at equal steps: a grid is as often geometric, or a list of words, as it is evenly spaced.
        axes, steps, (colour, marker) = panels[dataset], range(len(rows)), looks[amount]
        means, spreads = rows[found.score], rows["sd"]
        axes.plot(steps, means, color=colour, marker=marker, markersize=4.5, label=found.amount(amount))
        axes.fill_between(steps, means - spreads, means + spreads, color=colour, alpha=0.12, linewidth=0)
        axes.plot([0, len(rows) - 1], [rows["baseline_mean"].iloc[0]] * 2, "--", color=colour, linewidth=1)
        axes.set_xticks(steps, rows["value"], rotation=90 if rows["value"].str.len().sum() > 14 else 0)
        axes.set(xlabel=parameter.rpartition(".")[2], ylabel=score_label(found.score))
    _add_panels_legend(figure, found.amount_title())
    return Drawn(figure, as_written(data, found.study))


def _sweep_table(found: Findings, dataset: str, family: str, parameter: str) -> pd.DataFrame:
    """A row for each value and amount, in the grid's order and the unit of the axis."""
    variants = []
    for method in found.methods(dataset, family=family):
        tests = found.tests(dataset, method)
        cells = found.summary.loc[(dataset, method)].rename(columns={f"{found.score}_sd": "sd"})
        cells = cells.assign(baseline_mean=np.nan if tests is None else tests["baseline_mean"].astype(float))
        variants.append(
            cells.reset_index().assign(dataset=dataset, value=str(found.facts(dataset, method).swept[parameter]))
        )
    by_value = pd.concat(variants).groupby(["dataset", "fraction", "value", "noise", "amount"], sort=False)
    return (by_value[[found.score, "sd", "baseline_mean"]].mean() * (100 if found.in_percent else 1)).reset_index()


def time_section(found: Findings) -> Section:
    looks, unit = method_looks(found), 100 if found.in_percent else 1
    figure, panels = _panels(found, found.datasets)
    for dataset, axes in panels.items():
        for method in found.methods(dataset):
            seconds = found.means(dataset, method, "median_fit_seconds").mean()
            score = unit * found.means(dataset, method).mean()
            axes.plot(seconds, score, linestyle="", label=found.label(method), clip_on=False, **looks[method])
        axes.set(xlabel="Seconds for a fit", ylabel=score_label(found.score))
        axes.margins(0.12)
        if found.summary.loc[dataset, "median_fit_seconds"].gt(0).any():
            axes.set_xscale("log")
            decades = np.ptp(np.log10(axes.get_xlim()))
            axes.xaxis.set_major_locator(
                MaxNLocator(2) if decades < 1 else LogLocator(subs=(1, 3) if decades < 2 else (1,), numticks=4)
            )
            axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axes.xaxis.set_minor_formatter(NullFormatter())
    _add_panels_legend(figure)
    caption = (
        "Each method's mean score against its median time on one thread, both averaged over the amounts. The time "
        "is that of the learner and the clusterer together, when the fit was made; details.csv has each."
    )
    return Section(
        "Score against time",
        [Picture("time", Drawn(figure, found.summary_columns("median_fit_seconds")), caption)],
        is_folded=True,
    )
