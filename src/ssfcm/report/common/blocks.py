"""What the pages are made of. The templates alone write HTML."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from ssfcm.report.common.style import Drawn  # Matplotlib is loaded only to draw


@dataclass(frozen=True)
class Number:
    """A right-aligned cell. `marks` are CSS classes: best, better, significant."""

    text: str
    marks: str = ""


Row = Sequence[str | Number]


@dataclass(frozen=True)
class Table:
    """Rows in groups, with a rule between the groups. With a `summary`, the table is folded away under it."""

    header: Row
    groups: Sequence[Sequence[Row]]
    note: str = ""
    summary: str = ""
    name: str = ""  # of its LaTeX file, by default after the section


@dataclass(frozen=True)
class Link:
    """A paragraph that ends in a link to a file beside the page."""

    text: str
    file: str


@dataclass(frozen=True)
class Picture:
    """A figure, saved as figures/NAME."""

    name: str
    drawn: "Drawn"
    caption: str


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[str | Link | Table | Picture] = field(default_factory=list)
    is_folded: bool = False


class Point(NamedTuple):
    """One thing that the first screen says of how far to trust the answer."""

    heading: str
    text: str
    tone: Literal["", "good", "doubt"] = ""


def numbers(*texts: object) -> list[str | Number]:
    return [Number(str(text)) for text in texts]


def percent(fraction: float) -> str:
    return f"{100 * fraction:g}%"


def fixed(value: float, spec: str) -> str:
    """A number in this format, or a dash where there is none."""
    return "–" if value != value else format(value + 0.0, spec)  # adding 0 drops the sign of -0


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else fixed(p, ".3f")


def in_words(items: Sequence[str]) -> str:
    """a, b and c; or `none`."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]])) or "none"
