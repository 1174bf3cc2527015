"""Text formats that describe their table in the lines above it: ARFF, cBioPortal's clinical files and GEO's series."""

import io
import re

from ssfcm.data.reading.grid import Grid, grid_of_rows
from ssfcm.errors import InputError

ARFF = re.compile(rb"(\xef\xbb\xbf)?(\s*+%[^\n]*+\n)*+\s*@relation\s", re.IGNORECASE)
_QUOTED = r"""('(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*")"""


def read_arff(path: str, text: io.TextIOWrapper) -> Grid:
    """liac-arff reads it, once rid of what Weka allows and it does not: remarks after values, tabs, and dates."""
    import arff

    content = re.sub(rf"^\s*?%.*|{_QUOTED}|[ \t]*%.*", r"\1", text.read(), flags=re.MULTILINE)
    header, *data = re.split(r"(?im)^(\s*@data\b)", content, maxsplit=1)
    header = re.sub(rf"(?im)^(@attribute\s+(?:{_QUOTED}|\S+)\s+)date\b.*", r"\1string", header)
    rows = re.sub(rf"{_QUOTED}|(?<=[^\s,]) *\t[ \t]*(?=[^\s,])", lambda match: match[1] or ",", "".join(data))
    try:
        table = arff.loads(header + rows)
    except arff.ArffException as error:
        raise InputError(f"{path} is not valid ARFF. {error} Correct it, or save it as CSV.") from error
    names, kinds = zip(*table["attributes"], strict=True)
    cells = (["" if value is None else _as_text(value) for value in row] for row in table["data"])
    grid = grid_of_rows(path, enumerate([list(names), *cells], header.count("\n") + 1))
    grid.header = 0
    grid.annotation_positions = [k for k, kind in enumerate(kinds) if isinstance(kind, list)]
    return grid


def _as_text(value: str | float) -> str:
    return value if isinstance(value, str) else repr(value).removesuffix(".0")


def apply_preamble(grid: Grid) -> None:
    """Mark the header of a cBioPortal file, and refuse a GEO series without values."""
    firsts = grid.text(grid.places[:6, 0])
    n_comments = next((row for row, cell in enumerate(firsts) if not cell.startswith("#")), 0)
    if {"#STRING", "#NUMBER"} & set(firsts[:n_comments]):
        grid.header = n_comments
        headings = grid.text(grid.places[n_comments])
        grid.id_position = headings.index("SAMPLE_ID") if "SAMPLE_ID" in headings else None
        grid.notes.append(
            f"Recognised a clinical table from cBioPortal, with its header in line {grid.lines[n_comments]}."
        )
    if grid.text(grid.places[-2:, 0]) == ["ID_REF", "!series_matrix_table_end"]:
        raise InputError(
            f"The GEO series in {grid.source} holds no values, as is usual for sequencing. Download the counts from "
            "the series' supplementary files."
        )
