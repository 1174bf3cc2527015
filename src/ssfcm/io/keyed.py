"""Small files that refer to the table by name: labels, pairs and sample sheets."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import numpy as np

from ssfcm.config.table import FileSettings
from ssfcm.io.formats import read_grid
from ssfcm.io.names import ColumnFinder, NameIndex, folded, suggests_id, suggests_label
from ssfcm.io.programs import id_index
from ssfcm.persistence.tables import unescaped
from ssfcm.utils.arrays import Indices
from ssfcm.utils.errors import InputError, listing

_MUST = re.compile(r"must([-_ ]?link)?|ml")
_CANNOT = re.compile(r"(cannot|can not|can['’]?t)([-_ ]?link)?|cl")
_CODE_PAGES = ("cp1250", "cp1251", "cp1253", "cp1254", "cp1257", "iso8859_2", "mac_roman", "cp850", "cp932", "gbk")

Record = tuple[int, list[str]]  # a line's number and cells


def _records(path: str, names: NameIndex, notes: list[str]) -> list[Record]:
    """The lines that hold anything. Of the possible separators, the one that yields most known names is right."""
    best: tuple[int, list[Record], list[str]] = (-1, [], [])
    for separator in (None, "\t", ";", ",", " "):
        try:
            grid = read_grid(path, FileSettings(separator=separator))
        except InputError:
            if separator is None:
                raise
            continue
        width = grid.places.shape[1]
        cells = list(map(unescaped, grid.text(grid.places.ravel())))
        rows = [(int(line), cells[k * width : (k + 1) * width]) for k, line in enumerate(grid.lines)]
        rows = [(line, row) for line, row in rows[grid.header or 0 :] if any(row) and not _is_remark(row, names)]
        known = sum(any(names.find(cell) for cell in row) for _, row in rows)
        if known > best[0]:
            best = (known, rows, grid.notes)
        if grid.separator is None or 2 * known > len(rows):
            break
    notes += best[2]
    _check_encoding(path, {cell for _, cells in best[1] for cell in cells if not cell.isascii()}, names)
    return best[1]


def _check_encoding(path: str, cells: set[str], names: NameIndex) -> None:
    """Refuse names that would match the table's if one of the two files had been read in another encoding."""
    for cell, encoding in product(sorted(cell for cell in cells if not names.find(cell))[:200], _CODE_PAGES):
        for written, read in ((encoding, "cp1252"), ("cp1252", encoding)):
            twin = cell.encode(written, "replace").decode(read, "replace")
            if not twin.isascii() and names.find(twin):
                raise InputError(
                    f"{path} has '{cell}' where the table has '{twin}', so one of them was read in the wrong encoding. "
                    f"Give the table's with --encoding, perhaps {encoding}, and save {path} as UTF-8."
                )


def _is_remark(cells: list[str], names: NameIndex) -> bool:
    return cells[0].startswith(("#", "```")) and not names.find(cells[0]) and sum(map(bool, cells)) == 1


def lines_naming(path: str, names: Sequence[str]) -> int:
    """How many lines of the file hold one of the names."""
    index = id_index(names)
    return sum(any(cell and index.find(cell) for cell in cells) for _, cells in _records(path, index, []))


def read_keyed(
    path: str,
    index: NameIndex,
    names: Sequence[str],
    value_column: str | None,
    notes: list[str],
    may_lack: bool = False,
) -> list[tuple[str, str]]:
    """The name and the label in each line. The file `may_lack` the column that is named, if another source has it."""
    headings, body, key = read_columns(path, index, names, notes)
    if value_column and not NameIndex(headings).find(value_column) and may_lack:
        value_column = None
    value = _label_column(path, headings, body, key, value_column)
    return [(cells[key], cells[value]) for cells in body if cells[key]]


def read_columns(
    path: str, index: NameIndex, names: Sequence[str], notes: list[str]
) -> tuple[list[str], list[list[str]], int]:
    """The headings, the lines and the column of names, in a file of any order of columns, with or without a header."""
    records = _records(path, index, notes)
    known = [[bool(cell and index.find(cell)) for cell in cells] for _, cells in records]
    if not any(map(any, known)):
        start = listing((f"'{cell}'" for _, cells in records[:3] for cell in cells if cell), 6)
        raise InputError(
            f"{path} names nothing that is in the table. It begins {start or 'empty'}, and the table has "
            f"{listing(names, 4)}. Check the spelling, and whether the table needs --transpose."
        )
    # Distinct names count, because class codes such as 1 and 2 may also be ids.
    columns = list(zip(*(cells for _, cells in records), strict=True))
    hits = [sum(bool(index.find(cell)) for cell in set(column) - {""}) for column in columns]
    key = int(np.argmax(hits))
    if key == 0 and len(columns) > 2 and (titles := _beside_row_numbers(records)):
        distinct = [k for k in range(1, len(columns)) if 2 * hits[k] >= len(records) - 1 or suggests_id(titles[k])]
        rivals = [k for k in distinct if hits[k] and not suggests_label(titles[k])]
        key = max(rivals, key=lambda k: (suggests_id(titles[k]), hits[k]), default=0)
        if key:
            notes.append(f"The ids in {path} are from '{titles[key]}', and its first column is taken as row numbers.")
    first = next(k for k, row in enumerate(known) if row[key])
    header = _header(records[:first], records[first:], key)
    below = records[0 if header is None else header + 1 :]
    body = [cells for _, cells in below if index.find(cells[key]) or sum(map(bool, cells)) > 1]
    headings = [""] * len(columns) if header is None else records[header][1]
    if header is not None and _is_one_short(headings, body, key):
        headings = ["", *headings[:-1]]
    return headings, body, key


def _beside_row_numbers(records: list[Record]) -> list[str] | None:
    """The headings, if the first column may be R's or pandas' row numbers: whole numbers without a name."""
    start = next((k for k, (_, cells) in enumerate(records) if cells[0].isdecimal()), 0)
    if start == 0 or not all(cells[0].isdecimal() for _, cells in records[start:] if sum(map(bool, cells)) > 1):
        return None
    headings = records[start - 1][1]
    if folded(headings[0]) in ("", "x", "unnamed: 0", "index", "row", "...1", "#"):
        return headings
    return ["", *headings[:-1]] if not headings[-1] and any(cells[-1] for _, cells in records[start:]) else None


def _header(above: list[Record], body: list[Record], key: int) -> int | None:
    """Which of the lines above the first known name is the header; the rest are titles or unknown names."""
    values = {folded(cell) for _, cells in body for cell in cells if cell}
    named = [k for k, (_, cells) in enumerate(above) if sum(map(bool, cells)) > 1 and suggests_id(cells[key])]
    unlike = [k for k, (_, cells) in enumerate(above) if not any(folded(cell) in values for cell in cells)]
    fullest = max(unlike[::-1], key=lambda k: sum(map(bool, above[k][1])), default=None)
    return named[0] if named else fullest


def _is_one_short(headings: list[str], body: list[list[str]], key: int) -> bool:
    return (
        bool(headings[0])
        and not headings[-1]
        and all(row[-1] for row in body)
        and (not suggests_id(headings[0]) or key > 0)
    )


def _label_column(path: str, headings: list[str], body: list[list[str]], key: int, name: str | None) -> int:
    if name is not None:
        return ColumnFinder(headings, range(1, len(headings) + 1)).one(name)
    if headings[key : key + 2] == ["id", "label"]:  # as in the forms that we write, where it may be blank
        return key + 1
    others = [k for k in range(len(headings)) if k != key and any(cells[k] for cells in body)]
    if len(others) > 1:
        others = [k for k in others if headings[k] or not any(headings)] or others  # R's row numbers have no name
    for preferred in (
        others,
        [k for k in others if folded(headings[k]) == "label"],
        [k for k in others if suggests_label(headings[k])],
    ):
        if len(preferred) == 1:
            return preferred[0]
    if not others:
        raise InputError(f"{path} has names but no label beside them. Give each line a name and its label.")
    found = listing(headings[k] or f"column {k + 1}" for k in others)
    raise InputError(f"Several columns of {path} could hold the label: {found}. Choose one with --label-column.")


def read_pairs(path: str, ids: Sequence[str], notes: list[str]) -> tuple[Indices, Indices]:
    """The must-link and cannot-link pairs as row numbers. Pairs that cannot be used are named in `notes`."""
    index = id_index(ids)
    records = _records(path, index, notes)
    kinds = [[_pair_kind(cell) for cell in cells] for _, cells in records]
    votes = Counter(column for row in kinds for column, kind in enumerate(row) if kind)
    form = "Each line needs two ids and the word must or cannot."
    if not votes:
        raise InputError(f"{path} holds no pairs. {form}")
    kind_column = votes.most_common(1)[0][0]
    columns = list(zip(*(cells for _, cells in records), strict=True))
    hits = [sum(bool(index.find(cell)) for cell in column) + any(column) / 2 for column in columns]
    others = [k for k in range(len(columns)) if k != kind_column]
    if len(others) > 2 and _beside_row_numbers(records):
        others = others[1:]
    ends = sorted(sorted(others, key=lambda k: (-hits[k], abs(k - kind_column)))[:2])
    pairs: dict[str, dict[tuple[int, int], None]] = {"must": {}, "cannot": {}}
    skipped: dict[str, dict[str, None]] = {"not among the rows": {}, "on several rows": {}, "paired with itself": {}}
    started = False
    for (line, cells), row_kinds in zip(records, kinds, strict=True):
        kind, names = row_kinds[kind_column], [cells[k] for k in ends]
        rows = [index.find(name) for name in names]
        if not kind and not any(rows) and (not started or sum(map(bool, cells)) == 1):
            continue  # a title, the header or a closing remark
        started = True
        if not kind or len(names) < 2 or not all(names):
            raise InputError(f"Line {line} of {path} reads '{' '.join(cells).strip()}'. {form}")
        for name, found in zip(names, rows, strict=True):
            if len(found) != 1:
                skipped["on several rows" if found else "not among the rows"][name] = None
        if len(rows[0]) == len(rows[1]) == 1:
            if rows[0] == rows[1]:
                skipped["paired with itself"][names[0]] = None
            else:
                pairs[kind][min(rows)[0], max(rows)[0]] = None
    reasons = [
        f"Skipped the pairs of {path} with an id {why}: {listing(names, 30)}."
        for why, names in skipped.items()
        if names
    ]
    if not any(pairs.values()):
        raise InputError(f"{path} holds no pair that can be used. {' '.join(reasons)} The ids begin {listing(ids, 4)}.")
    notes += [f"Read {len(pairs['must']):,} must-link and {len(pairs['cannot']):,} cannot-link pairs.", *reasons]
    must, cannot = (np.array(list(found), dtype=np.intp).reshape(-1, 2) for found in pairs.values())
    return must, cannot


@lru_cache(maxsize=2**16)
def _pair_kind(cell: str) -> str | None:
    word = folded(cell).removesuffix(".")
    return "must" if _MUST.fullmatch(word) else "cannot" if _CANNOT.fullmatch(word) else None
