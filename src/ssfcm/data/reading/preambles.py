"""Text formats that describe their table in the lines above it: ARFF, cBioPortal's clinical files and GEO's series."""

import csv
import io
import re

from ssfcm.data.reading.grid import Grid, grid_of_rows
from ssfcm.errors import InputError

ARFF = re.compile(rb"(\xef\xbb\xbf)?(\s*+%[^\n]*+\n)*+\s*@relation\s", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(.*)""", re.IGNORECASE)


def read_arff(path: str, text: io.TextIOWrapper) -> Grid:
    """SciPy's reader refuses attributes of text, which is what ids are."""
    lines = [(number, line.strip()) for number, line in enumerate(text, 1) if line.strip()[:1] not in ("", "%")]
    attributes = [match for _, line in lines if (match := _ATTRIBUTE.match(line))]
    body = [(number, line) for number, line in lines if not line.startswith("@")]
    if not body or body[0][1].startswith("{"):
        raise InputError(f"{path} has no rows below @data, or has them in ARFF's sparse form. Save it as CSV.")
    names = [match[1] or match[2] or match[3] for match in attributes]
    rows = (
        (number, next(csv.reader([line], quotechar="'" if "'" in line else '"', skipinitialspace=True)))
        for number, line in body
    )
    grid = grid_of_rows(path, [(body[0][0] - 1, names), *rows])
    grid.header = 0
    grid.annotation_positions = [k for k, match in enumerate(attributes) if match[4].startswith("{")]
    return grid


def apply_preamble(grid: Grid) -> None:
    """Mark the header of a cBioPortal file, and refuse a GEO series without values."""
    firsts = grid.text(grid.places[:6, 0])
    n_comments = next((row for row, cell in enumerate(firsts) if not cell.startswith("#")), 0)
    if {"#STRING", "#NUMBER"} & set(firsts[:n_comments]):
        grid.header = n_comments
        grid.notes.append(
            f"Recognised a clinical table from cBioPortal, with its header in line {grid.lines[n_comments]}."
        )
    if grid.text(grid.places[-2:, 0]) == ["ID_REF", "!series_matrix_table_end"]:
        raise InputError(
            f"The GEO series in {grid.source} holds no values, as is usual for sequencing. Download the counts from "
            "the series' supplementary files."
        )
