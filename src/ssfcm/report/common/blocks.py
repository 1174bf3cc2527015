"""What the pages are made of, and their tables as LaTeX for booktabs. The templates alone write HTML."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from pylatexenc.latexencode import UnicodeToLatexEncoder

from ssfcm.persistence.files import write_text

if TYPE_CHECKING:
    from ssfcm.report.common.style import Drawn  # Matplotlib is loaded only to draw

_ENCODER = UnicodeToLatexEncoder(unknown_char_policy="unihex", unknown_char_warning=False)
_MARKS = {
    "best": r"\textbf{%s}",
    "better": r"\textit{%s}",
    "significant": r"\underline{%s}",
    "corrected": r"%s$^\dagger$",
}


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


def write_latex_tables(sections: Sequence[Section], folder: Path) -> list[Path]:
    paths, uses = [], Counter[str]()
    for section in sections:
        for table in section.blocks:
            if isinstance(table, Table):
                name = table.name or re.sub(r"\W+", "-", section.title.lower()).strip("-")
                uses[name] += 1
                paths.append(folder / (f"{name}.tex" if uses[name] == 1 else f"{name}-{uses[name]}.tex"))
                write_text(paths[-1], as_latex(table, section.title))
    return paths


def as_latex(table: Table, title: str) -> str:
    """A tabular, with its title and note as comments, since a paper gives it a caption of its own."""
    columns = "".join("r" if isinstance(cell, Number) else "l" for cell in table.header)
    lines = [f"% {_escaped(text)}" for text in (title, table.summary, table.note) if text]
    lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", _row(table.header)]
    for group in filter(None, table.groups):
        lines += [r"\midrule", *map(_row, group)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _row(row: Row) -> str:
    line = " & ".join(map(_cell, row))
    # LaTeX would take either of these as an argument of the line break or rule before it.
    return ("{}" if line.startswith(("[", "*")) else "") + line + r" \\"


def _cell(cell: str | Number) -> str:
    if isinstance(cell, str):
        return _escaped(cell)
    text = _escaped(cell.text)
    for mark in cell.marks.split():
        text = _MARKS.get(mark, "%s") % text
    return text


def _escaped(text: str) -> str:
    return _ENCODER.unicode_to_latex(" ".join(text.split()))
