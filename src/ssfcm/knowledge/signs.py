"""A user's markers, from a long table, a wide table of signs, GMT or a dict."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd

from ssfcm.io.dataset import Dataset
from ssfcm.io.labels import read_gmt
from ssfcm.io.memory import InMemory
from ssfcm.io.names import as_words, folded
from ssfcm.io.source import format_suffix
from ssfcm.knowledge.features import FeatureFinder
from ssfcm.knowledge.hierarchy import Hierarchy
from ssfcm.knowledge.lines import read_lines
from ssfcm.utils.errors import InputError, listing

_SIGNS = {
    1: r"\++|\+?1([.,]0+)?|pos(itive)?|hi(gh)?|bright|up|on|yes|true|x",
    -1: r"[-−–—]+|[-−]1([.,]0+)?|neg(ative)?|low?|down|off",
    0: r"|0([.,]0+)?|na|n/a|nan|\?|\+/?-|-/\+|±|mid|int|dim|any|no|false",
}
_SUFFIX = re.compile(r"(.+?)\s*(\++|[-−–]|(?<=[\d\s])(?:hi|high|bright|pos|lo|low|neg))")
_CLASS = re.compile(r"class|(cell )?(sub)?type|celltype|cell name|population|label|cluster")
_FEATURE = re.compile(r"(.* )?(feature|marker|gene|symbol|antigen|protein|channel)s?( .*)?|positive|negative")
_NEGATIVE = re.compile(r"neg(ative)?( .*)?|gene symbolmore2")  # the second is ScType's heading
_SIGN = re.compile(r"sign|direction|state|expression|level")
_FORM = "Give the columns class, feature and sign; or classes by features, with + and - in the cells; or a GMT file."

Entry = tuple[str, str, int]  # a class, a marker as typed, and its sign


def read_signs(path: str, table: Dataset, spelt: Callable[[str], str]) -> pd.DataFrame:
    """A line for each `class` and `marker`, with its `sign` and its `column` of the table, which is -1 if not found."""
    finder = FeatureFinder(table)
    lines = [
        (spelt(name), marker, min(sign, own_sign), -1 if column is None else column)
        for name, cell, sign in _entries(path, finder, table.notes)
        for marker, own_sign, column in _markers_in(cell, finder)
        if name and sign
    ]
    signs = pd.DataFrame(lines, columns=["class", "marker", "sign", "column"])
    if signs.empty:
        raise InputError(f"{path} holds no markers. {_FORM}")
    if (signs["column"] < 0).all():
        raise InputError(
            f"{path} names none of the table's features. Its markers begin {listing(signs['marker'].unique(), 4)}, and "
            f"the features {listing(table.feature_names, 4)}. Use the same names, or check for --transpose."
        )
    signs = signs.assign(key=signs["column"].where(signs["column"] >= 0, signs["marker"]))
    signs = signs.drop_duplicates(["class", "key", "sign"])
    is_torn = signs.duplicated(["class", "key"], keep=False)
    if is_torn.any():
        torn = signs[is_torn].drop_duplicates(["class", "key"])
        table.notes.append(f"Left out, as both + and - in {path}: {listing(torn['marker'] + ' in ' + torn['class'])}.")
    return signs[~is_torn].drop(columns="key").reset_index(drop=True)


def inherited(signs: pd.DataFrame, classes: list[str], hierarchy: Hierarchy) -> pd.DataFrame:
    """The lines for these classes. Each has its ancestors' signs too, where it has none of its own."""
    parts = [
        signs[signs["class"] == above].assign(**{"class": name})
        for name in classes
        for above in hierarchy.lineage(name)
    ]
    lines = pd.concat(parts, ignore_index=True)
    return lines[~lines.duplicated(["class", "column"]) | (lines["column"] < 0)].reset_index(drop=True)


def _sign(cell: str) -> int | None:
    return next((sign for sign, pattern in _SIGNS.items() if re.fullmatch(pattern, folded(cell))), None)


def _checked_sign(cell: str, path: str) -> int:
    if (sign := _sign(cell)) is None:
        raise InputError(f"{path} has '{cell}' where a sign belongs. Write +, - or nothing.")
    return sign


def _markers_in(cell: str, finder: FeatureFinder) -> Iterator[tuple[str, int, int | None]]:
    """The name, sign and column of each marker in a cell such as `CD19`, `CD3-` or `CD3+ CD4+, CD8-`."""
    is_one = finder.find(cell) is not None
    for word in [cell] if is_one else filter(None, re.split(r"\s*[,;]\s*|(?<=\w[-−+])\s+|(?<=\+)(?=\w)", cell)):
        if finder.find(word, whole=True) is None and (parts := _SUFFIX.fullmatch(word)):
            yield parts[1], _sign(parts[2]) or 0, finder.find(parts[1])
        else:
            yield word, 1, finder.find(word)


def _entries(path: str, finder: FeatureFinder, notes: list[str]) -> list[Entry]:
    if isinstance(path, InMemory) and isinstance(path.data, Mapping | pd.Series):
        return [(str(name), *each) for name, markers in path.data.items() for each in _of_class(markers, path)]
    if not isinstance(path, InMemory) and format_suffix(path) == ".gmt":
        return [(name, marker, 1) for marker, name in read_gmt(path, notes)]
    lines = [cells for cells in read_lines(path, notes) if sum(map(bool, cells)) > 1 or not cells[0]]
    if not lines:
        return []
    # The header of a wide table is its last line that holds more than signs.
    header = max((k for k, cells in enumerate(lines) if None in map(_sign, cells[1:])), default=0)
    if header < len(lines) - 1 and (header == 0 or _n_found(lines[header], finder) > 1):
        return _of_wide_table(lines[header:], finder, path)
    return _of_long_table(lines, finder, path)


def _of_class(markers: Any, path: str) -> list[tuple[str, int]]:
    if isinstance(markers, Mapping):
        return [(str(marker), _checked_sign(str(sign), path)) for marker, sign in markers.items()]
    return [(str(marker).strip(), 1) for marker in (markers if pd.api.types.is_list_like(markers) else [markers])]


def _n_found(cells: Any, finder: FeatureFinder) -> int:
    return len({column for cell in set(cells) for _, _, column in _markers_in(cell, finder)} - {None})


def _of_wide_table(lines: list[list[str]], finder: FeatureFinder, path: str) -> list[Entry]:
    """The features may run along either side."""
    if lines[0][0] and not lines[0][-1]:  # R gives the row names no heading
        lines = [["", *lines[0][:-1]], *lines[1:]]
    if _n_found((cells[0] for cells in lines[1:]), finder) > _n_found(lines[0][1:], finder):
        lines = [list(cells) for cells in zip(*lines, strict=True)]
    return [
        (cells[0], marker, _checked_sign(cell, path))
        for cells in lines[1:]
        for marker, cell in zip(lines[0][1:], cells[1:], strict=True)
    ]


def _of_long_table(lines: list[list[str]], finder: FeatureFinder, path: str) -> list[Entry]:
    """The columns are known by their headings or, without any, by what they hold."""
    headings = [as_words(cell) for cell in lines[0]]
    if _n_found(lines[0], finder) > 1 and len(lines) > 1 and not _n_found(lines[1], finder):
        return _of_wide_table(lines, finder, path)  # which names the cell that is no sign
    has_header = not _n_found(lines[0], finder) and any(
        pattern.fullmatch(heading) for heading in headings for pattern in (_CLASS, _FEATURE, _SIGN)
    )
    headings, lines = (headings, lines[1:]) if has_header else ([""] * len(headings), lines)
    columns = dict(enumerate(zip(*lines, strict=True)))

    def headed(pattern: re.Pattern[str]) -> list[int]:
        return [k for k in columns if pattern.fullmatch(headings[k])]

    negative = headed(_NEGATIVE)
    candidates = [k for k in columns if k not in (*negative, *headed(_CLASS), *headed(_SIGN))]
    feature = max(candidates, key=lambda k: (_n_found(columns[k], finder), k in headed(_FEATURE), k == 1), default=None)
    others = [k for k in columns if k not in (feature, *negative)]
    signed = headed(_SIGN) or [k for k in others if k and None not in map(_sign, columns[k])]
    names = headed(_CLASS) or [k for k in others if k not in signed and (headings[k] or not has_header)]
    if feature is None or not names or names[0] in headed(_SIGN) or None not in map(_sign, columns[names[0]]):
        raise InputError(f"{path} is no table of markers. {_FORM}")
    signed = [k for k in signed if k != names[0]]
    entries, name = [], ""
    for cells in lines:
        name = cells[names[0]] or name  # a spreadsheet may name a class on its first line only
        entries.append((name, cells[feature], _checked_sign(cells[signed[0]], path) if signed else 1))
        entries += [(name, cells[k], -1) for k in negative]
    return entries
