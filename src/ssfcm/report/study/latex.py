"""The report's tables as LaTeX files, to `\\input` in a document that loads booktabs."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pylatexenc.latexencode import UnicodeToLatexEncoder

from ssfcm.report.study.blocks import Number, Row, Section, Table
from ssfcm.storage.files import write_text

_ENCODER = UnicodeToLatexEncoder(unknown_char_policy="unihex", unknown_char_warning=False)
_MARKS = {
    "best": r"\textbf{%s}",
    "better": r"\textit{%s}",
    "significant": r"\underline{%s}",
    "corrected": r"%s$^\dagger$",
}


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
