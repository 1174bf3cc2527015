"""Which columns hold ids, which measurements, and which are only carried along."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from ssfcm.io.cells import BLANK, NUMBER, TEXT, WHOLE, rough_value
from ssfcm.io.frame import Frame
from ssfcm.io.names import folded, suggests_id, suggests_label, suggests_serial_number
from ssfcm.utils.errors import InputError

_NEARLY_ALL = 0.9
_ANY_TEXT = 5  # the weakest rank of a candidate for the ids


def numeric_columns(frame: Frame) -> NDArray[np.bool_]:
    """The columns of measurements, bad cells and all: a few words do not turn one into text."""
    n_numbers, n_words = (frame.kinds >= WHOLE).sum(axis=0), (frame.kinds == TEXT).sum(axis=0)
    numeric = (n_numbers > 0) & (n_numbers >= n_words)
    for column in np.flatnonzero(~numeric & (n_numbers > 1)).tolist():  # such as values among many "ND"
        cells, kinds = np.array(frame.text(column), dtype=np.object_), frame.kinds[:, column]
        numeric[column] = len(set(cells[kinds >= WHOLE])) > len(set(cells[kinds == TEXT]))
    return numeric


def code_columns(frame: Frame, candidates: Collection[int]) -> list[int]:
    """The columns whose numbers name things and measure nothing: further ids, row numbers and class codes."""
    whole = ~(frame.kinds == NUMBER).any(axis=0) & (frame.kinds == WHOLE).any(axis=0)
    named = ((column, frame.headings[column]) for column in candidates)
    return [
        column for column, heading in named if folded(heading) == "id" or (whole[column] and _is_code(frame, column))
    ]


def _is_code(frame: Frame, column: int) -> bool:
    heading = frame.headings[column]
    if suggests_label(heading):  # but "wild type" may head a column of counts
        return len(set(frame.text(column))) <= min(30, len(frame.kinds) / 2)
    return _is_named_id(frame, column) or (frame.noun == "column" and _is_serial(frame, column))


def _is_named_id(frame: Frame, column: int) -> bool:
    heading = frame.headings[column]
    if suggests_id(heading):
        return True
    if not suggests_serial_number(heading) or len(frame.kinds) < 20:
        return False
    return not (frame.kinds[:, column] == NUMBER).any() and _distinct_share(frame, column) == 1


def _is_serial(frame: Frame, column: int, min_rows: int = 10) -> bool:
    """Whether whole numbers are padded with zeros, or count the rows in any order."""
    start = frame.grid.text(frame.places[:200, column])
    if any(len(cell) > 1 and cell[0] == "0" and cell.isdigit() for cell in start):
        return True
    if len(start) < min_rows or len(set(start)) < len(start):
        return False
    values = np.array([rough_value(cell) for cell in frame.text(column)])
    values = np.sort(values[~np.isnan(values)])  # a row of units has no number
    return len(values) >= min_rows and bool((np.diff(values) == 1).all())


def _distinct_share(frame: Frame, column: int) -> float:
    return len(set(frame.text(column)) - {""}) / len(frame.kinds)


def find_id_column(frame: Frame, taken: Collection[int], features_stated: bool) -> int | None:
    """The column that most likely names the rows, leaving aside those that the user has given another role."""
    numeric, has_fractions = numeric_columns(frame), (frame.kinds == NUMBER).any(axis=0)
    ranked = []
    for column, heading in enumerate(frame.headings):
        if column > 0 and numeric[column] and has_fractions[column] and folded(heading) != "id":
            continue
        if column in taken or (frame.kinds[:, column] == BLANK).mean() > 0.5:
            continue
        is_text, is_first = not numeric[column], column == 0
        unnamed_corner = is_first and not heading and any(frame.headings)
        if folded(heading) == "id":
            rank, needed = 0, 0.0
        elif unnamed_corner and is_text:
            rank, needed = 1, 0.0
        elif _is_named_id(frame, column):
            rank, needed = 2, 0.0 if is_first else 0.5
        elif is_text and not suggests_label(heading):
            rank, needed = (3, 0.5) if is_first else (_ANY_TEXT, _NEARLY_ALL)
        elif is_first and (unnamed_corner or (not has_fractions[0] and _is_serial(frame, 0, min_rows=3))):
            rank, needed = 4, 0.5
        else:
            continue
        share = _distinct_share(frame, column) if rank else 1  # a column named id wins at any share
        if share >= needed:
            ranked.append((rank > 0 and share < 0.5, rank, column))
    _, best_rank, best = min(ranked, default=(False, _ANY_TEXT, None))
    undecided = best_rank == _ANY_TEXT and not (0 in taken or features_stated or has_fractions[0]) and numeric[0]
    return 0 if undecided and _leading_numbers_are_ids(frame, numeric & ~has_fractions) else best


def _leading_numbers_are_ids(frame: Frame, whole: NDArray[np.bool_]) -> bool:
    """Decide on a first column of whole numbers under a name that says nothing, or refuse to."""
    n_rows = len(frame.kinds)
    if n_rows < 5 or _distinct_share(frame, 0) < _NEARLY_ALL:
        return False
    values = np.array([rough_value(cell) for cell in frame.text(0)])
    values = values[~np.isnan(values)]
    size = np.median(np.abs(values))
    peers = [
        np.nanmax(np.abs([rough_value(cell) for cell in frame.text(column)]), initial=0)
        for column in np.flatnonzero(whole)[1:20]
    ]
    stands_out = size >= 1000 and not any(largest > size / 3 for largest in peers)
    if stands_out and size >= 1e5 and not any(frame.headings):
        return True
    in_order = n_rows >= 8 and bool((np.diff(values) > 0).all())
    # Measurements in so narrow a range would repeat: the birthday problem.
    never_repeats = len(set(values)) == len(values) and len(values) ** 2 > 14 * (np.ptp(values) + 1)
    if stands_out or in_order or never_repeats:
        name = frame.names[0]
        raise InputError(
            f"The first column of {frame.grid.source}, '{name}', holds whole numbers that hardly repeat, so it could "
            f"be ids or a measurement. Give --id-column '{name}' if it names the rows, or --id-column none to "
            "cluster it."
        )
    return False
