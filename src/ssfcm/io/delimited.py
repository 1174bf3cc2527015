"""Text with a separator between its cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from statistics import median

from ssfcm.io.cells import LOOKS_NUMERIC
from ssfcm.io.grid import Grid, grid_of_rows
from ssfcm.utils.errors import InputError

SEPARATOR_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}  # in order of trust
_NUMERIC = re.compile(LOOKS_NUMERIC)


def read_delimited(path: str, text: io.TextIOWrapper, separator: str | None) -> Grid:
    start = list(islice(text, 150))
    if start and (declared := re.fullmatch(r'"?sep=(.)"?\s*', start[0])):
        separator, start[0] = separator or declared[1], "\n"
    separator = _named(separator) if separator else _likely_separator(start)
    grid = grid_of_rows(path, _records(path, chain(start, text), separator))
    grid.separator = separator
    return grid


def _named(separator: str) -> str:
    separator = {"\\t": "\t", **{name: mark for mark, name in SEPARATOR_NAMES.items()}}.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"--separator must be one character, 'tab' or 'space', but is '{separator}'.")
    return separator


def _records(path: str, lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line, width = 1, 0
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, separator, width):
                raise csv.Error
            if cells:
                yield line, cells
                width = len(cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'Line {line} of {path} opens a quotation mark (") that it does not close, or holds a cell too long for '
            "a table. Close or remove the mark."
        ) from error


def _swallows_rows(cells: list[str], separator: str, width: int) -> bool:
    """Whether a quoted cell that runs over several lines has taken in what look like rows of the table."""
    for cell in cells:
        if "\n" not in cell.rstrip("\n"):
            continue
        taken = [line.split(separator) for line in cell.splitlines()[1:]]
        is_unclosed = cell.endswith("\n") and cell is cells[-1] and len(cells) != width
        for parts in taken:
            n_numbers = sum(bool(_NUMERIC.match(part.strip())) for part in parts)
            if len(parts) > 1 and (is_unclosed or (n_numbers and (len(cells) != width or len(parts) == width))):
                return True
        # Two stray marks in neighbouring lines take in the end of one row and the start of the next.
        pieces = [part.strip() for line in cell.splitlines() for part in line.split(separator)]
        if len(pieces) > width > 1 and 2 * sum(bool(_NUMERIC.match(piece)) for piece in pieces) >= width:
            return True
    return False


def _likely_separator(lines: list[str]) -> str:
    sample = [line for line in lines if line.strip() and not line.startswith(("#", "!", "```"))][-30:] or lines
    sample = re.sub(r'"[^"]*"', lambda cell: cell[0].replace("\n", " "), "".join(sample)).splitlines()
    numeric_share = {}
    for separator in SEPARATOR_NAMES:
        rows = [_cells_of(line[:5000], separator) for line in sample]
        split = [cells for cells in rows if len(cells) > 1]
        if split and 2 * len(split) >= len(rows):
            shares = [sum(bool(_NUMERIC.match(cell.strip())) for cell in cells) / len(cells) for cells in split]
            numeric_share[separator] = (median(shares), max(shares))
    with_numbers = [separator for separator, (_, best) in numeric_share.items() if best > 0 and separator != " "]
    first = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    if with_numbers == [";", ","] and ";" not in first and len({line.count(",") for line in (first, *sample)}) == 1:
        return ","  # the semicolons are inside cells, as in a list of exons
    if with_numbers == [","] and numeric_share.get(" ", (0, 0))[0] > numeric_share[","][0]:
        return " "  # the commas are decimal marks
    if not with_numbers and numeric_share.get(" ", (0, 0))[0] >= 0.5:
        return " "
    return next(chain(with_numbers, numeric_share), "\t")


def _cells_of(line: str, separator: str) -> list[str]:
    line = line.replace("\t", " ").strip() if separator == " " else line.rstrip("\n")
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
