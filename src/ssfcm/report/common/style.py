"""How figures look, and how they are saved."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from ssfcm.config.figures import FigureStyle
from ssfcm.storage.files import written_whole

Look = dict[str, Any]  # keyword arguments or settings for Matplotlib

# Okabe and Ito's colour-blind-safe set without its pale yellow, then three of Paul Tol's muted colours.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#332288", "#882255", "#999933")
# Eight shapes against nine colours: no two of the first 72 series share both.
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
_LOOK: Look = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "ssfcm",
}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}  # so that a redrawn figure has the same bytes


@contextmanager
def drawing(style: FigureStyle) -> Iterator[None]:
    """Make and save figures inside this block. Users' text is drawn as typed, never read as TeX."""
    text = {"font.size": style.font_size, "text.parse_math": False, "text.usetex": False}
    chosen: Any = {} if style.style == "default" else style.style
    with matplotlib.style.context(["default", _LOOK, chosen, text]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        yield


def new_figure(width: float, height: float) -> Figure:
    """A figure of this many inches, outside pyplot's global state."""
    return Figure(figsize=(width, height), layout="constrained")


def save_figure(figure: Figure, stem: str | Path, style: FigureStyle) -> bytes:
    """Write `stem`.FORMAT for each format, and return the PNG for the page to embed."""
    figure.set_size_inches(*(figure.get_size_inches() * style.size))
    images = {}
    for extension in dict.fromkeys(["png", *style.formats]):
        buffer = BytesIO()
        figure.savefig(buffer, format=extension, dpi=style.dpi, metadata=_UNDATED.get(extension))
        figure.set_layout_engine("none")  # the layout is the slow part, and one serves every format
        images[extension] = buffer.getvalue()
    for extension in style.formats:
        with written_whole(f"{stem}.{extension}") as partial:
            partial.write_bytes(images[extension])
    return images["png"]


def colours(n: int) -> list[str]:
    """Colour-blind-safe colours. They repeat after nine, so pair them with `markers` or with labels."""
    return list(islice(cycle(_COLOURS), n))


def markers(n: int) -> list[str]:
    return list(islice(cycle(_MARKERS), n))
