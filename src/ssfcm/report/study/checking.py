"""The error that results stated against their true error, before and after a round of checking."""

import pandas as pd

from ssfcm.benchmark.comparison import as_written
from ssfcm.report.common.blocks import Picture, Row, Section, Table, fixed, numbers
from ssfcm.report.common.style import Drawn, add_legend, colours, markers, new_figure, room
from ssfcm.report.study.findings import Findings


def checking_sentence(found: Findings) -> str:
    rounds = _rounds(found)
    held, n = _coverage(rounds)
    if not n:
        return "No simulated round of checking left calls to measure."
    return (
        f"Of all calls to known classes, {_error(rounds, 'before'):.1%} were wrong before a round of checking and "
        f"{_error(rounds, 'after'):.1%} after it, and the measured interval held the true error in {held} of {n} draws."
    )


def checking_section(found: Findings) -> Section:
    rounds = _rounds(found)
    header = ["Data set", "Method", *numbers("Calls before", "Stated", "True")]
    header += numbers("Calls after", "Measured", "True", "Interval holds", "Median width")
    rows = [
        _row(found.title(dataset), found.label(method), of_cell)
        for (dataset, method), of_cell in rounds.groupby(["dataset", "method"], sort=False)
    ]
    note = "Errors and widths are in percent. Errors are means over the draws of checking.csv, weighted by their calls."
    caption = (
        "The figure at the top has a point for each draw that has both errors. Its lines are the 95% intervals that "
        "the checked rows give."
    )
    table = Table(header, [rows, [_row("All", "", rounds)]], note, name="checking")
    return Section("A round of checking", [Picture("checking", _draw(found, rounds), caption), table])


def _rounds(found: Findings) -> pd.DataFrame:
    rounds = found.tables["checking"]
    return rounds.astype(dict.fromkeys(rounds.columns.drop(["dataset", "method"]), float))


def _error(rounds: pd.DataFrame, stage: str, column: str = "") -> float:
    errors = rounds[column or f"true_{stage}"]
    calls = rounds[f"n_calls_{stage}"][errors.notna()]
    return (errors * calls).sum() / calls.sum() if calls.sum() else float("nan")


def _coverage(rounds: pd.DataFrame) -> tuple[int, int]:
    judged = rounds.dropna(subset=["low", "true_after"])
    return int(judged["true_after"].between(judged["low"], judged["high"]).sum()), len(judged)


def _row(dataset: str, method: str, rounds: pd.DataFrame) -> Row:
    cells = []
    for stage, stated in (("before", "stated_before"), ("after", "measured")):
        cells.append(fixed(rounds[f"n_calls_{stage}"].mean(), ".0f"))
        cells += [fixed(100 * _error(rounds, stage, column), ".1f") for column in (stated, "")]
    width = fixed(100 * (rounds["high"] - rounds["low"]).median(), ".0f")
    return [dataset, method, *numbers(*cells, "{} of {}".format(*_coverage(rounds)), width)]


def _draw(found: Findings, rounds: pd.DataFrame) -> Drawn:
    width = room(7.5)
    figure = new_figure(width, 0.5 * width)
    before, after = figure.subplots(1, 2, sharex=True, sharey=True)
    datasets = list(rounds["dataset"].unique())
    for dataset, colour, marker in zip(datasets, colours(len(datasets)), markers(len(datasets)), strict=True):
        shares = 100 * rounds[rounds["dataset"] == dataset].select_dtypes("number")
        look = {"color": colour, "marker": marker, "linestyle": "", "markersize": 4, "clip_on": False}
        before.plot(shares["stated_before"], shares["true_before"], label=found.title(dataset), **look)
        after.hlines(shares["true_after"], shares["low"], shares["high"], colour, linewidth=0.8, alpha=0.4)
        after.plot(shares["measured"], shares["true_after"], **look)
    for axes in (before, after):
        axes.plot([0, 100], [0, 100], ":", color="0.35")
    before.set(
        title="Before the check", xlabel="Stated error (%)", ylabel="True error (%)", xlim=(0, 100), ylim=(0, 100)
    )
    after.set(title="After the check", xlabel="Measured error (%)")
    add_legend(figure, *before.get_legend_handles_labels())
    return Drawn(figure, as_written(found.tables["checking"], found.study))
