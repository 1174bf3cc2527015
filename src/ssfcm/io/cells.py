"""What kind of thing each cell holds, and the values of those that are numbers."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ssfcm.io.grid import Grid
from ssfcm.utils.arrays import Indices, Vector
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import MISSING_WORDS

# The kinds of cell. WHOLE and NUMBER say only that a cell looks numeric: `to_numbers` decides whether it is.
BLANK, MISSING, TEXT, WHOLE, NUMBER = range(5)

_BLOCK = 2**15
_EXPONENT = r"([eE][-+]?\d+)?"
_GAP = "[ '\u2019\u00a0\u2009\u202f]"
_DIGITS = rf"((\d+|\d{{1,3}}((,|\.|{_GAP})\d{{3}})+)([.,]\d*)?|[.,]\d+)"
# Also what a reader would call a number but we must not guess at: <0.01, 5%, (3), 3-, 1.5 mg, Inf.
LOOKS_NUMERIC = (
    rf"^([<>≤≥~=$€£(']* ?[-+−–]?({_DIGITS}([eE][-+−]?\d+)?|(?i:inf|infinity)) ?[-%)€*]?"
    r"|-?\d+[.,]\d+ ?[a-zA-Zµ/]{1,8})$"
)
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 is about one or about a thousand


def matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def cell_kinds(texts: pa.Array, missing_words: Iterable[str]) -> Indices:
    kinds = np.where(matches(texts, LOOKS_NUMERIC), NUMBER, TEXT).astype(np.int8)
    kinds[matches(texts, r"^-?\d+([.,]0+)?$")] = WHOLE
    words = [word.strip().lower() for item in missing_words for word in (item, *_parts(item))]
    words += [word + zero for word in words if re.fullmatch(r"-?\d+", word) for zero in (".0", ".00", ",0", ",00")]
    is_missing = pc.is_in(pc.utf8_lower(texts), pa.array([*MISSING_WORDS, *words], pa.large_string()))
    kinds[is_missing.to_numpy(zero_copy_only=False)] = MISSING
    kinds[pc.binary_length(texts).to_numpy() == 0] = BLANK
    return kinds


def grid_kinds(grid: Grid, missing_words: Sequence[str]) -> Indices:
    """The kind of each of the grid's cells."""
    missing = [rough_value(word) for item in missing_words for word in _parts(item) or [item]]
    blocks = np.split(grid.numbers, range(_BLOCK, len(grid.numbers), _BLOCK))  # that fit the processor's cache
    typed = [_number_kinds(numbers, missing) for numbers in blocks]
    kinds = np.concatenate([cell_kinds(grid.texts, missing_words), *typed])
    return np.concatenate([kinds[rows] for rows in np.array_split(grid.places, grid.places.size // 2**20 + 1)])


def _number_kinds(numbers: Vector, missing: Sequence[float]) -> Indices:
    kinds = np.full(len(numbers), WHOLE, dtype=np.int8)
    with np.errstate(invalid="ignore"):  # R's NA is a signalling NaN
        kinds += np.rint(numbers) != numbers
    kinds[np.isinf(numbers)] = NUMBER
    if missing:
        kinds[np.isin(numbers, np.array(missing, numbers.dtype))] = MISSING
    kinds[np.isnan(numbers)] = BLANK
    return kinds


def _parts(item: str) -> list[str]:
    return [] if re.fullmatch(r"-?\d+,\d+", item) else item.split(",")


def rough_value(text: str) -> float:
    """The likely value of a cell, or NaN: good enough to tell a header or a total, and never used as data."""
    try:
        return float(text.replace(",", "" if "." in text else "."))
    except ValueError:
        return np.nan


def to_numbers(
    texts: pa.Array,
    decimal: str | None,
    separator: str | None,
    describe: Callable[[int], str],
    columns: Callable[[], Indices] | None = None,
) -> tuple[Vector, str]:
    """The values, with NaN for a cell that is no finite number, and the decimal mark, which all cells must share.

    `columns` gives the column of each cell, if there are several.
    """
    texts = pc.replace_substring(pc.replace_substring(texts, "\u2212", "-"), "\u2013", "-")
    has = {mark: pc.match_substring(texts, mark).to_numpy(zero_copy_only=False) for mark in ".,"}
    is_plain = not has[","].any() and not _may_have_thousands_points(texts, has["."], separator, columns)
    mark = decimal or ("." if is_plain else _decimal_mark(texts, has, describe))
    other = "," if mark == "." else "."
    valid = matches(texts, _plain(mark))
    if not valid.all():
        grouped = matches(texts, _grouped(mark))
        # A stray 1,234 among 1.2 and 3.4 is more likely a slip than a thousand, unless another cell proves grouping.
        doubtful = grouped & matches(texts, _EITHER)
        valid |= grouped if decimal or (grouped & ~doubtful & has[other]).any() else grouped & ~doubtful
        texts = pc.replace_substring_regex(texts, f"[{other}]|{_GAP}", "")
        texts = pc.if_else(valid, texts, pa.scalar("nan", pa.large_string()))
    if mark == ",":
        texts = pc.replace_substring(texts, ",", ".")
    values = pc.cast(texts, pa.float64()).to_numpy()
    return np.where(np.isfinite(values), values, np.nan), mark


def _plain(mark: str) -> str:
    return rf"^[-+]?(\d+[{mark}]?\d*|[{mark}]\d+){_EXPONENT}$"


def _grouped(mark: str) -> str:
    other = "," if mark == "." else "."
    return rf"^[-+]?[1-9]\d{{0,2}}(([{other}]|{_GAP})\d{{3}})+([{mark}]\d*)?$"


def _may_have_thousands_points(
    texts: pa.Array, has_point: NDArray[np.bool_], separator: str | None, columns: Callable[[], Indices] | None
) -> bool:
    """Whether a column mixes cells such as 354 and 1.517, as counts do where the decimal mark is a comma."""
    if separator in (None, ",") or not matches(texts.take(np.flatnonzero(has_point)[:1000]), _EITHER).all():
        return False
    column = columns() if columns else np.zeros(len(texts))
    return separator == ";" or bool(np.isin(column[has_point], column[matches(texts, r"^-?[1-9]\d{0,2}$")]).any())


def _decimal_mark(texts: pa.Array, has: dict[str, NDArray[np.bool_]], describe: Callable[[int], str]) -> str:
    either = matches(texts, _EITHER)
    votes = {
        mark: int((matches(texts, f"{_plain(mark)}|{_grouped(mark)}") & (has["."] | has[","]) & ~either).sum())
        for mark in ".,"
    }
    if votes["."] or votes[","] or not either.any():
        return "," if votes[","] > votes["."] else "."
    if not has[","].any() and has["."].all():
        return "."  # counts with thousands points would have some values under 1.000
    first = int(np.argmax(either))
    raise InputError(
        f"In {describe(first)}, the mark could set off decimals or thousands, and no other cell tells which. "
        "Give the decimal mark with --decimal , or --decimal ."
    )
