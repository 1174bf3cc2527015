"""A sheet of an Excel or OpenDocument workbook."""

import datetime
import io
import re
import zipfile
import zlib
from xml.parsers import expat

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ssfcm.io.grid import Grid, grid_of_rows
from ssfcm.io.source import check_bytes, check_cells
from ssfcm.utils.errors import InputError, listing, unknown_name
from ssfcm.utils.moments import MAX_CELLS


def read_workbook(path: str, data: bytes, sheet: str | None, decimal: str) -> Grid:
    try:
        if data.startswith(b"PK"):
            _check_declared_sizes(path, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        name = _chosen_sheet(path, book, sheet)
        cells = book.get_sheet_by_name(name)
        rows = cells.to_python(skip_empty_area=False)
        merged = cells.merged_cell_ranges or _merged_in_opendocument(data, name)
    except (CalamineError, zipfile.BadZipFile, zlib.error, expat.ExpatError, RuntimeError, OSError) as error:
        raise InputError(
            f"{path} is not a workbook that can be read ({error}). Unzip it, remove its password, or save it again."
        ) from error
    for (top, left), (bottom, right) in merged:
        if left == right and top < len(rows) and left < len(rows[top]):  # a label for a block of rows
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left] if any(cell != "" for cell in row) else ""
        elif (
            top < len(rows)
            and left > 0
            and rows[top][0] != ""
            and isinstance(rows[top][min(left, len(rows[top]) - 1)], str)
        ):
            for column in range(left + 1, min(right + 1, len(rows[top]))):  # for a block of samples, in a named row
                rows[top][column] = rows[top][left]
    numbered = ((line, [_as_text(cell, decimal) for cell in row]) for line, row in enumerate(rows, 1))
    grid = grid_of_rows(path, numbered)
    if len(book.sheet_names) > 1:
        grid.notes.append(f"Read the sheet '{name}' of {path}.")
    return grid


def _merged_in_opendocument(data: bytes, sheet: str) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """The corners of each merged block, which calamine reports only for Excel's formats."""
    content = zipfile.Path(io.BytesIO(data), "content.xml") if data.startswith(b"PK") else None
    if not (content and content.exists()):
        return []
    blocks = []
    name, row, next_row, column = "", 0, 0, 0

    def visit(tag: str, attributes: dict[str, str]) -> None:
        nonlocal name, row, next_row, column
        if tag == "table:table":
            name, next_row = attributes.get("table:name", ""), 0
        elif tag == "table:table-row":
            row, column = next_row, 0
            next_row += int(attributes.get("table:number-rows-repeated", 1))
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            height, width = (int(attributes.get(f"table:number-{side}-spanned", 1)) for side in ("rows", "columns"))
            if name == sheet and height * width > 1:
                blocks.append(((row, column), (row + height - 1, column + width - 1)))
            column += int(attributes.get("table:number-columns-repeated", 1))

    parser = expat.ParserCreate()
    parser.StartElementHandler = visit
    parser.Parse(content.read_bytes(), True)
    return blocks


def _check_declared_sizes(path: str, data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(path, sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as member:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
            if corner and int(corner[2]) * _column_number(corner[1]) > MAX_CELLS:
                # One value in a far corner makes the reader allocate the whole rectangle. An empty cell does not.
                filled = re.findall(rb'<c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/c>)', archive.read(name))
                n_columns = max(map(_column_number, {letters for letters, _ in filled}), default=0)
                check_cells(path, max((int(row) for _, row in filled), default=0), n_columns)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1]))


def _chosen_sheet(path: str, book: CalamineWorkbook, sheet: str | None) -> str:
    names = book.sheet_names
    if sheet is not None:
        known = {str(k): name for k, name in enumerate(names, 1)} | {name.strip().casefold(): name for name in names}
        if sheet.strip().casefold() not in known:
            raise InputError(unknown_name("sheet", sheet, names))
        return known[sheet.strip().casefold()]
    shown = [
        entry.name
        for entry in book.sheets_metadata
        if entry.visible == SheetVisibleEnum.Visible and entry.typ == SheetTypeEnum.WorkSheet
    ]
    if len(shown) > 1:
        sheets = {name: book.get_sheet_by_name(name) for name in shown}
        shown = [name for name, cells in sheets.items() if cells.height > 1 and cells.width > 1]
    if len(shown) > 1:
        raise InputError(
            f"{path} has tables on several sheets: {listing(shown)}. Choose one with --sheet, or for labels, pairs "
            "or a sample sheet save it as a file of its own."
        )
    return shown[0] if shown else names[0]


def _as_text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)
