"""GCT files, whose first two lines say what the rest holds."""

import numpy as np

from ssfcm.data.reading.grid import ABSENT, Grid
from ssfcm.errors import InputError


def apply_gct_counts(grid: Grid) -> None:
    """If the grid is a GCT file, mark its header and its annotations, and check that it is whole."""
    if len(grid.lines) < 3 or grid.text(grid.places[0, :1])[0] not in ("#1.2", "#1.3"):
        return
    counts = " ".join(grid.text(grid.places[1])).split()
    if len(counts) not in (2, 4) or not all(count.isdecimal() for count in counts):
        raise InputError(f"Line 2 of the GCT file {grid.source} must give its numbers of rows and columns.")
    # Version 1.2 has one column of descriptions; 1.3 counts its annotation columns and rows.
    n_rows, n_samples, n_annotation_columns, n_annotation_rows = (*map(int, counts), 1, 0)[:4]
    found_samples = sum(map(bool, grid.text(grid.places[2, 1 + n_annotation_columns :])))
    found_rows = int(np.count_nonzero(grid.places[3:, 0] != ABSENT)) - n_annotation_rows
    if found_rows < n_rows or found_samples != n_samples:
        raise InputError(
            f"The GCT file {grid.source} announces {n_rows} rows and {n_samples} samples, but has {found_rows} and "
            f"{found_samples}. Copy it again if it is cut short, or else correct its second line."
        )
    for metadata in (grid.places[3 : 3 + n_annotation_rows], grid.places[3:, 1 : 1 + n_annotation_columns]):
        cells = np.array(grid.text(metadata.ravel()), dtype=object).reshape(metadata.shape)
        metadata[(cells == "-666") | (cells == "-666.0")] = ABSENT  # the format's word for missing
    grid.header, grid.n_annotation_rows = 2, n_annotation_rows
    grid.annotation_positions = range(1, 1 + n_annotation_columns)
