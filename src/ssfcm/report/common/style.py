"""How figures look, and how they are saved.

Figures are designed in inches, for 10-point text. With a fixed width they have less `room`, and their panels and
legends flow into fewer columns.
"""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from io import BytesIO
from itertools import cycle, islice
from math import ceil, dist
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from ssfcm.config.figures import FigureStyle
from ssfcm.persistence.files import written_whole
from ssfcm.persistence.tables import write_csv
from ssfcm.report.common.fonts import font_families, lighten_font

Look = dict[str, Any]  # keyword arguments or settings for Matplotlib

# Okabe and Ito's colour-blind-safe set without its pale yellow, then three of Paul Tol's muted colours.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#332288", "#882255", "#999933")
GREY = "#c8c8c8"  # of unassigned rows
_LEAST_CONTRAST = 0.23  # between two colours, as a distance in the RGB cube
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
_LOOK: Look = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "axes.titley": 1.0,  # or each title searches for a free place, at every drawing
    "legend.frameon": False,
    "pdf.fonttype": 42,  # with the next, text stays text that can be edited
    "svg.fonttype": "none",
    "svg.hashsalt": "ssfcm",
}
_SAVING: dict[str, Look] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},  # undated, so that a redrawn figure has the same bytes
    "pdf": {"metadata": {"CreationDate": None}},  # last, since it changes the name of the font
}
CHARACTER = 0.088  # inches: a generous mean width at 10 points
LINE = 0.22  # inches: a line of a legend
_style: ContextVar[FigureStyle] = ContextVar("style")


class Drawn(NamedTuple):
    figure: Figure
    data: pd.DataFrame  # the numbers that it shows
    is_empty: bool = False  # its file gives the reason, and the page leaves it out


@contextmanager
def drawing(style: FigureStyle) -> Iterator[None]:
    """Make and save figures inside this block. Users' text is drawn as typed, never read as TeX."""
    text = {"font.size": style.points, "text.parse_math": False, "text.usetex": False}
    chosen: Any = {} if style.style == "default" else style.style
    _style.set(style)
    with matplotlib.style.context(["default", _LOOK, chosen, text]):
        matplotlib.rcParams["font.family"] = font_families()
        yield


def room(wanted: float) -> float:
    """The width that a figure has for its design, which is `wanted` unless the style fixes one."""
    style = _style.get()
    return wanted if style.width_mm is None else style.width_mm / 25.4 / _zoom()


def _zoom() -> float:
    style = _style.get()
    return 1 if style.width_mm is None else style.points / 10


def grid_shape(n_panels: int, panel_width: float, most_columns: int) -> tuple[int, int]:
    """The rows and columns for this many panels. One may be squeezed by a fifth before it moves to a new row."""
    n_columns = max(min(n_panels, most_columns, int(room(panel_width * most_columns) / (0.8 * panel_width))), 1)
    return max(ceil(n_panels / n_columns), 1), n_columns


def new_figure(width: float, height: float) -> Figure:
    """A figure, outside pyplot's global state."""
    return Figure(figsize=(room(width) * _zoom(), height * _zoom()), layout="constrained")


def add_legend(figure: Figure, handles: Sequence[Artist], labels: Sequence[str], title: str | None = None) -> None:
    """A legend below the panels, in as many columns as fit. The figure grows to hold it."""
    if not labels:
        return
    width = figure.get_figwidth() / _zoom()
    labels = [wrapped(label, width - 0.8) for label in labels]
    n_columns = max(min(int(width / (CHARACTER * longest_line(labels) + 0.6)), len(labels)), 1)
    n_lines = ceil(sum(label.count("\n") + 1 for label in labels) / n_columns) + (title is not None)
    figure.set_figheight(figure.get_figheight() + (LINE * n_lines + 0.1) * _zoom())
    figure.legend(handles, labels, loc="outside lower center", ncols=n_columns, title=title, columnspacing=1)


def shortened(text: str, limit: int = 26) -> str:
    """Cut in the middle, since names often differ only at one end."""
    text = _printable(text)
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - (limit + 1) // 2 :]}"


def wrapped(text: str, inches: float) -> str:
    return textwrap.fill(_printable(text), max(int(inches / CHARACTER), 8))


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def longest_line(labels: Sequence[str]) -> int:
    return max(len(line) for label in labels for line in label.split("\n"))


def row_labels(names: Sequence[str], inches: float) -> tuple[list[str], float]:
    """Whole names for the rows of a chart, wrapped to this width, and the height that a row then needs."""
    labels = [wrapped(name, inches) for name in names]
    return labels, 0.05 + 0.17 * max(label.count("\n") + 1 for label in labels)


def statement(text: str) -> Drawn:
    """In place of a figure that has nothing to show, the reason."""
    text = wrapped(text, room(7))
    figure = new_figure(7, 0.4 + LINE * (text.count("\n") + 1))
    figure.text(0.5, 0.5, text, ha="center", va="center")
    return Drawn(figure, pd.DataFrame({"note": [text.replace("\n", " ")]}), is_empty=True)


def save_figure(drawn: Drawn, stem: str | Path, style: FigureStyle) -> bytes:
    """Write `stem`.FORMAT for each format and `stem`.csv, and return the PNG for the page: none if it is empty."""
    figure = drawn.figure
    figure.set_size_inches(*(figure.get_size_inches() * (1 if style.width_mm else style.size, style.size)))
    # The layout is the slow part. Made here once, it serves every format, and none needs a trial drawing.
    figure.set_dpi(style.resolution)
    FigureCanvasAgg(figure)
    if figure.axes and (layout := figure.get_layout_engine()):
        layout.execute(figure)
    figure.set_layout_engine(None)
    images = {}
    for extension in (each for each in _SAVING if each in ("png", *style.formats)):
        if extension == "pdf":
            lighten_font(figure)
        buffer = BytesIO()
        figure.savefig(buffer, format=extension, dpi=style.resolution, **_SAVING[extension])
        images[extension] = buffer.getvalue()
    for extension in style.formats:
        with written_whole(f"{stem}.{extension}") as partial:
            partial.write_bytes(images[extension])
    write_csv(Path(f"{stem}.csv"), drawn.data, digits=6)
    return b"" if drawn.is_empty else images["png"]


def colours(n: int) -> list[str]:
    """A colour for each of `n` series, whatever `n` is: nine that are colour-blind-safe, and then Glasbey's."""
    return list(islice(cycle(_COLOURS if n <= len(_COLOURS) else _many_colours()), n))


@cache
def _many_colours() -> list[str]:
    from colorcet import b_glasbey_bw_minc_20_maxl_70 as glasbey

    chosen = list(_COLOURS)
    for colour in glasbey:
        if min(dist(to_rgb(colour), to_rgb(other)) for other in (*chosen, GREY, "black")) >= _LEAST_CONTRAST:
            chosen.append(colour)
    return chosen


def markers(n: int) -> list[str]:
    return list(islice(cycle(_MARKERS), n))
