"""The cells of a small file, in any format that a table may have."""

from ssfcm.config.table import FileSettings
from ssfcm.io.formats import read_grid
from ssfcm.persistence.tables import unescaped


def read_lines(path: str, notes: list[str]) -> list[list[str]]:
    """Without remarks, and without the lines and columns that are empty."""
    grid = read_grid(path, FileSettings())
    notes += grid.notes
    lines = [[unescaped(cell).strip() for cell in grid.text(places)] for places in grid.places[grid.header or 0 :]]
    lines = [cells for cells in lines if any(cells) and not cells[0].startswith("# ")]
    filled = [k for k, column in enumerate(zip(*lines, strict=True)) if any(column)]
    return [[cells[k] for k in filled] for cells in lines]
