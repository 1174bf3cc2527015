"""The comparison across data sets: mean ranks, pairwise tests and critical-difference diagrams."""

from itertools import combinations
from math import ceil

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ssfcm.benchmark.comparison import as_written
from ssfcm.model_selection.significance import LEVEL
from ssfcm.report.common.blocks import Picture, Row, Section, Table, fixed, numbers, p_value
from ssfcm.report.common.style import Drawn, new_figure, room, wrapped
from ssfcm.report.study.contents import ranked_conditions
from ssfcm.report.study.findings import Findings, score_label, shown

_CONDITION = ["noise", "amount"]
_LINE_INCHES = 0.22
_BAR_STEP = 0.45  # in lines


def ranks_section(found: Findings) -> Section:
    ranked = ranked_conditions(found.study)
    ranks, pairwise = (
        found.tables[name].loc[lambda table: table.set_index(_CONDITION).index.isin(ranked)]
        for name in ("ranks", "pairwise")
    )
    lead = (
        "On each data set the methods are ranked by their mean score, from 1 for the best. One with no result there "
        "ranks last. Friedman's test asks whether any of them differ, and Wilcoxon's test compares each two."
    )
    if not all(facts.is_ranked for methods in found.study.method_facts.values() for facts in methods.values()):
        lead += " Of a sweep, one value is ranked: the one in `params`, or else the default, or else the first."
    caption = (
        f"Mean ranks, with the best on the left. A bar joins methods that the tests do not tell apart (p ≥ {LEVEL} "
        "after Holm's adjustment)." + _power_note(ranks, pairwise)
    )
    picture = Picture("ranks", Drawn(_diagrams(found, ranks, pairwise), as_written(ranks, found.study)), caption)
    return Section(
        "Across the data sets",
        [lead, _ranks_table(found, ranks), picture, _pairs_table(found, pairwise)],
        is_folded=True,
    )


def _power_note(ranks: pd.DataFrame, pairwise: pd.DataFrame) -> str:
    """With n data sets the smallest two-sided p-value is 2 / 2**n, which the adjustment multiplies by the pairs."""
    if ranks.empty:
        return ""
    n_pairs, n_datasets = pairwise.groupby(_CONDITION).size().min(), ranks["n_datasets"].max()
    needed = next(n for n in range(2, 64) if n_pairs * 2 / 2**n < LEVEL)
    if n_datasets >= needed:
        return ""
    return f" With {n_datasets} data sets no difference can pass that test: these methods need at least {needed}."


def _ranks_table(found: Findings, ranks: pd.DataFrame) -> Table:
    groups: list[list[Row]] = []
    for condition, rows in ranks.groupby(_CONDITION):
        groups.append([])
        for row in rows.itertuples():
            is_first = not groups[-1]
            score = shown(row.mean_score, found.score) + (f" ({row.n_missing} missing)" if row.n_missing else "")
            cells = numbers(fixed(row.mean_rank, ".2f"), score, p_value(row.p_friedman) if is_first else "")
            groups[-1].append([found.condition(*condition) if is_first else "", found.label(row.method), *cells])
    header = [found.amount_title(), "Method", *numbers("Mean rank", score_label(found.score), "p, Friedman")]
    return Table(header, groups, name="ranks")


def _pairs_table(found: Findings, pairwise: pd.DataFrame) -> Table:
    groups = [
        [
            [found.condition(*condition), found.label(row.method), found.label(row.other)]
            + numbers(row.wins, row.ties, row.losses, p_value(row.p_wilcoxon), p_value(row.p_holm))
            for row in rows.itertuples()
        ]
        for condition, rows in pairwise.groupby(_CONDITION)
    ]
    header = [found.amount_title(), "Method", "Against", *numbers("Wins", "Ties", "Losses", "p, Wilcoxon", "p, Holm")]
    return Table(header, groups, summary="Wins, ties and losses of each two methods", name="pairwise")


def indistinct_runs(methods: list[str], pairwise: pd.DataFrame) -> list[tuple[int, int]]:
    """The first and last place of each longest run of ranked methods in which no two differ significantly."""
    differing = {frozenset(pair) for pair in pairwise.loc[pairwise["p_holm"] < LEVEL, ["method", "other"]].to_numpy()}
    runs: list[tuple[int, int]] = []
    for first in range(len(methods)):
        last = max(
            last
            for last in range(first, len(methods))
            if differing.isdisjoint(map(frozenset, combinations(methods[first : last + 1], 2)))
        )
        if last > first and not (runs and runs[-1][1] >= last):
            runs.append((first, last))
    return runs


def _diagrams(found: Findings, ranks: pd.DataFrame, pairwise: pd.DataFrame) -> Figure:
    ranks = ranks.reset_index(drop=True)
    panels = [
        (rows, indistinct_runs(list(rows["method"]), pairwise[(pairwise[_CONDITION] == list(condition)).all(axis=1)]))
        for condition, rows in ranks.groupby(_CONDITION)
    ]
    heights = [ceil(len(rows) / 2) + _BAR_STEP * len(runs) + 1 for rows, runs in panels]
    texts = (f"{found.label(row.method)} ({row.mean_rank:.2f})" for row in ranks.itertuples())
    labels = pd.Series([wrapped(text, (room(8) - 1.2) / 2) for text in texts], ranks.index, dtype=object)
    line = _LINE_INCHES * (1 + 0.7 * max((label.count("\n") for label in labels), default=0))
    figure = new_figure(8, max(sum(line * height + 0.85 for height in heights), 1))
    if not panels:
        figure.suptitle("No method has a result to rank.")
        return figure
    for axes, (rows, runs) in zip(
        figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0], panels, strict=True
    ):
        _diagram(axes, list(labels[rows.index]), list(rows["mean_rank"]), runs)
        axes.set_title(f"Mean rank at {found.condition(*rows[_CONDITION].iloc[0])}", pad=24)  # above the ticks
    return figure


def _diagram(axes: Axes, labels: list[str], ranks: list[float], runs: list[tuple[int, int]]) -> None:
    """The better half is named on the left and the worse on the right, so that no two lines cross (Demšar 2006)."""
    n, top = len(ranks), _BAR_STEP * len(runs) + 1
    for place, (label, rank) in enumerate(zip(labels, ranks, strict=True)):
        on_left = place < n / 2
        depth, edge = top + (place if on_left else n - 1 - place), 1 if on_left else n
        axes.plot([rank, rank, edge], [0, depth, depth], color="0.3", linewidth=0.8, clip_on=False)
        side, offset = ("right", -4) if on_left else ("left", 4)
        axes.annotate(label, (edge, depth), (offset, 0), textcoords="offset points", ha=side, va="center", size="small")
    for number, (first, last) in enumerate(runs, start=1):
        axes.plot([ranks[first], ranks[last]], [_BAR_STEP * number] * 2, color="#0072B2", linewidth=3.5, clip_on=False)
    axes.set(
        xlim=(1, n),
        ylim=(top + ceil(n / 2) - 0.5, 0),
        yticks=[],
        xticks=range(1, n + 1, ceil(n / (15 if room(8) >= 8 else 5))),
    )
    axes.xaxis.tick_top()
    axes.spines[:].set_visible(False)
    axes.spines["top"].set_visible(True)
