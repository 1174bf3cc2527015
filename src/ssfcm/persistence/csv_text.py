"""The text of a CSV file. `to_csv` formats each number alone, which for a million rows takes longer than the fit."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype

from ssfcm.persistence.files import as_text
from ssfcm.utils.arrays import Vector

_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_POWERS = np.array([float(f"1e{exponent}") for exponent in (*range(200), *range(-200, 0))])  # of ten, by their index
_LEAST_EXPONENT = -324
_EXPONENTS = pa.array([*(f"e{exponent:+03d}" for exponent in range(_LEAST_EXPONENT, 310)), ""])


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
    numbers = _number_cells(table.loc[:, is_number].to_numpy(np.float64, na_value=np.nan).ravel(), digits)
    others = [_other_cells(table.iloc[:, place]) for place in np.flatnonzero(~is_number)]
    places = np.empty(table.shape, dtype=np.intp)
    places[:, is_number] = np.arange(len(numbers)).reshape(len(table), -1)
    places[:, ~is_number] = np.arange(len(numbers), places.size).reshape(-1, len(table)).T
    cells = pa.concat_arrays([numbers, *others]).take(places.ravel())
    rows = pc.binary_join(pa.ListArray.from_arrays(np.arange(0, places.size + 1, table.shape[1]), cells), ",")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")[0].as_buffer().to_pybytes() + b"\n"


def _other_cells(column: pd.Series) -> pa.Array:
    if infer_dtype(column) not in ("string", "boolean", "integer"):  # in a mixed column, 1 would pass for True
        return pa.array(map(csv_cell, column.tolist()), pa.string())
    codes, values = pd.factorize(column)
    return pa.array([*map(csv_cell, values.tolist()), ""], pa.string()).take(codes % (len(values) + 1))


def _number_cells(values: Vector, digits: int) -> pa.Array:
    """As the format `g` writes them, with a blank for NaN."""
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
    leading = pc.cast(
        pa.array(significands / _POWERS[digits - 1 - is_plain * exponents], from_pandas=True), pa.string()
    )
    trailing = _EXPONENTS.take(np.where(is_plain, len(_EXPONENTS) - 1, exponents - _LEAST_EXPONENT))
    return pc.binary_join_element_wise(leading, trailing, "", null_handling="replace")
