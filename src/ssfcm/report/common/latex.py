"""Tables as LaTeX for booktabs, in 8 pt type and at most 170 mm wide: text wraps, and columns that remain go below."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from pylatexenc.latexencode import UnicodeToLatexEncoder

from ssfcm.persistence.files import write_text
from ssfcm.report.common.blocks import Number, Row, Section, Table

_ENCODER = UnicodeToLatexEncoder(unknown_char_policy="unihex", unknown_char_warning=False)
_MARKS = {"best": r"\textbf{%s}", "better": r"\textit{%s}", "significant": r"\underline{%s}", "dagger": r"%s$^\dagger$"}
# Lengths are in points.
_PAGE = 483  # 170 mm
_GAP = 6  # between two columns
_LEAST_FOR_TEXT = 90  # narrower text would be a word a line
_DAGGER = 4
_BOLD = 1.15  # as a factor on the width
# Upper bounds for Computer Modern at 8 pt. A character that LaTeX lacks is written as its code.
_WIDTHS = [
    (r"[ ijlft.,:;!'()\[\]-]", 3.4),
    (r"[a-ln-vx-z0-9–]", 4.8),
    (r"[A-LN-VX-Z±+=<>]", 6.8),
    (r"[\0-\u024f‡]", 8.8),
]
_WIDEST = 34.0
_UNBROKEN = re.compile(r"[^ +,_/\[-]{1,20}[ +,_/\[-]?|.")  # a line may end after each of these pieces


def write_latex_tables(sections: Sequence[Section], folder: Path) -> None:
    uses = Counter[str]()
    for section in sections:
        for table in section.blocks:
            if isinstance(table, Table):
                name = table.name or re.sub(r"\W+", "-", section.title.lower()).strip("-")
                uses[name] += 1
                path = folder / (f"{name}.tex" if uses[name] == 1 else f"{name}-{uses[name]}.tex")
                write_text(path, as_latex(table, section.title))


def as_latex(table: Table, title: str) -> str:
    """One box, with its title and note as comments, since a paper gives it a caption of its own."""
    lines = [f"% {_escaped(_text(text))}" for text in (title, table.summary, table.note) if text]
    lines += [r"{\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{%gpt}%%" % (_GAP / 2), r"\begin{tabular}{@{}l@{}}"]
    parts = [_tabular(table, widths) for widths in _layout(table)]
    return "\n".join([*lines, "\\\\ \\noalign{\\medskip}\n".join(parts), r"\end{tabular}}%", ""])


def _layout(table: Table) -> Iterator[dict[int, float]]:
    """For each part of the table, the width of each of its columns. The columns that name the rows are in all."""
    rows = [table.header, *(row for group in table.groups for row in group)]
    columns = range(len(table.header))
    full = [max(_width(row[column]) for row in rows) for column in columns]
    least = [max(_least_width(row[column], row is table.header) for row in rows) for column in columns]
    n_names = min(next((column for column in columns if isinstance(table.header[column], Number)), 1), 2)
    names, others = list(columns[:n_names]), columns[n_names:]

    def total(part: list[int], cap: float) -> float:
        return sum(max(least[column], min(full[column], cap)) + _GAP for column in part) - _GAP

    for size in range(len(others), 0, -1):
        parts = [[*names, *others[first : first + size]] for first in range(0, len(others), size)]
        is_even = len(others) > len(parts) * (size - 1)
        if is_even and all(total(part, 0) <= _PAGE for part in parts):
            break
    for part in parts if others else [names]:
        cap = next((cap for cap in range(_PAGE, 0, -1) if total(part, cap) <= _PAGE), 0)
        yield {column: max(least[column], min(full[column], cap)) for column in part}


def _tabular(table: Table, widths: dict[int, float]) -> str:
    def line(row: Row, anchor: str = "t") -> str:
        text = " & ".join(_cell(row[column], width, anchor) for column, width in widths.items())
        # LaTeX would take either of these as an argument of the line break or rule before it.
        return ("{}" if text.startswith(("[", "*")) else "") + text + r" \\"

    alignment = "".join("r" if isinstance(table.header[column], Number) else "l" for column in widths)
    lines = [rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}", r"\toprule", line(table.header, "b")]
    for group in filter(None, table.groups):
        lines += [r"\midrule", *map(line, group)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _cell(cell: str | Number, width: float, anchor: str) -> str:
    is_wrapped = _width(cell) > width
    pieces = _UNBROKEN.findall(_text(cell)) if is_wrapped else [_text(cell)]
    text = "".join(_escaped(piece) + r"\allowbreak{}" * (not piece.endswith((" ", "-"))) for piece in pieces[:-1])
    text += _escaped(pieces[-1])
    for mark in cell.marks.split() if isinstance(cell, Number) else ():
        text = _MARKS.get(mark, "%s") % text
    ragged = r"\raggedleft" if isinstance(cell, Number) else r"\raggedright"
    return rf"\parbox[{anchor}]{{{width:.1f}pt}}{{{ragged}\strut {text}\strut}}" if is_wrapped else text


def _text(cell: str | Number) -> str:
    return " ".join((cell if isinstance(cell, str) else cell.text).split())


def _width(cell: str | Number) -> float:
    marks = cell.marks if isinstance(cell, Number) else ""
    return sum(map(_character_width, _text(cell))) * (_BOLD if "best" in marks else 1) + _DAGGER * ("dagger" in marks)


@cache
def _character_width(character: str) -> float:
    return next((width for kind, width in _WIDTHS if re.match(kind, character)), _WIDEST)


def _least_width(cell: str | Number, is_header: bool) -> float:
    """A number stays on one line."""
    if isinstance(cell, Number) and not is_header:
        return _width(cell)
    longest = max(map(_width, _UNBROKEN.findall(_text(cell))), default=0)
    return longest if is_header else max(longest, min(_width(cell), _LEAST_FOR_TEXT))


def _escaped(text: str) -> str:
    return _ENCODER.unicode_to_latex(text)
