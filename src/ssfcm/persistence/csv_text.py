"""The text of a CSV file. `to_csv` formats each number alone, which for a million rows takes longer than the fit."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype

from ssfcm.persistence.files import as_text
from ssfcm.utils.arrays import Indices, Vector

_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_MAY_CHANGE = r'^[^0-9A-Za-z]|[",\r\n]'  # `csv_cell` leaves any other text as it is
_POWERS = np.array([float(f"1e{exponent}") for exponent in (*range(200), *range(-200, 0))])  # of ten, by their index
_LEAST_EXPONENT = -324
# What may follow a cell: any exponent or none, and then a comma or the end of the line.
_EXPONENTS = [*(f"e{exponent:+03d}" for exponent in range(_LEAST_EXPONENT, 310)), ""]
_ENDINGS = pa.array([exponent + mark for mark in ",\n" for exponent in _EXPONENTS])
_NO_EXPONENT = len(_EXPONENTS) - 1


def csv_cell(value: Any) -> str:
    """Text stays text in a spreadsheet, and a gap is blank."""
    if isinstance(value, str):
        text = as_text(value)
        return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    return "" if pd.isna(value) else f"{value:.10g}" if isinstance(value, float) else str(value)


def csv_lines(table: pd.DataFrame, digits: int) -> bytes:
    """The table's rows, with numbers to so many significant digits."""
    is_number = np.array([dtype.kind == "f" for dtype in table.dtypes])
    values = table.loc[:, is_number].to_numpy(np.float64, na_value=np.nan)
    numbers, exponents = _number_cells(values.ravel(), digits)
    others = [_other_cells(table.iloc[:, place]) for place in np.flatnonzero(~is_number)]

    # Each cell is two pieces, its text and its ending. Once they are in order, their buffer is the text of the lines.
    pieces, places = pa.concat_arrays([_ENDINGS, numbers, *others]), np.full((*table.shape, 2), _NO_EXPONENT, np.int32)
    first_other = len(_ENDINGS) + len(numbers)
    places[:, is_number, 0] = np.arange(len(_ENDINGS), first_other).reshape(values.shape)
    places[:, ~is_number, 0] = np.arange(first_other, len(pieces)).reshape(-1, len(table)).T
    places[:, is_number, 1] = exponents.reshape(values.shape)
    places[:, -1, 1] += len(_EXPONENTS)
    _, offsets, text = pieces.take(places.ravel()).buffers()
    return text[: np.frombuffer(offsets, np.int32)[places.size]].to_pybytes()


def _other_cells(column: pd.Series) -> pa.Array:
    kind = infer_dtype(column)
    if kind == "string":
        cells = pa.array(column.to_numpy(object), pa.string(), from_pandas=True).fill_null("")
        if not pc.any(pc.match_substring_regex(cells, _MAY_CHANGE)).as_py():
            return cells
    if kind not in ("string", "boolean", "integer"):  # in a mixed column, 1 would pass for True
        return pa.array(map(csv_cell, column.tolist()), pa.string())
    codes, values = pd.factorize(column)
    return pa.array([*map(csv_cell, values.tolist()), ""], pa.string()).take(codes % (len(values) + 1))


def _number_cells(values: Vector, digits: int) -> tuple[pa.Array, Indices]:
    """As the format `g` writes them, with a blank for NaN: the text before the exponent, and that one's place."""
    with np.errstate(divide="ignore"):
        exponents = np.floor(np.log10(np.abs(values)))
    exponents = np.where(np.isfinite(exponents), exponents, 0).astype(np.intp)
    # In two steps, since the power of ten for the smallest numbers would overflow.
    shifts = digits - 1 - exponents
    significands = np.rint(values * _POWERS[shifts >> 1] * _POWERS[shifts - (shifts >> 1)])
    is_carried = np.abs(significands) == 10.0**digits
    significands[is_carried] /= 10
    exponents += is_carried

    is_plain = (exponents >= -4) & (exponents < digits)
    # Arrow writes the fewest digits that give a number back, and these quotients need no more than `digits`.
    leading = pa.array(significands / _POWERS[digits - 1 - is_plain * exponents], from_pandas=True)
    return pc.cast(leading, pa.string()).fill_null(""), np.where(is_plain, _NO_EXPONENT, exponents - _LEAST_EXPONENT)
