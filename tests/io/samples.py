"""One small table, and ways to save it."""

import numpy as np

from ssfcm.config.table import TableSettings
from ssfcm.io.table import read_user_table
from ssfcm.utils.moments import dense

IDS = ["007", "SEPT2", "1E5", "gène 4", "NA", "g6"]
FEATURES = ["0h", "2h", "10h"]
VALUES = np.array([[1.5, 2000.25, -3], [2.5, 3, 4.75], [0.25, 1, 2], [1.25, -2, 3.5], [7, 8.5, 9], [0.5, 0.75, 1e-5]])
LABELS = ["early", None, "late", "early", None, "late"]
ROWS = [
    ["id", *FEATURES, "kind"],
    *([name, *(f"{x:g}" for x in row), label or ""] for name, row, label in zip(IDS, VALUES, LABELS, strict=True)),
]


def as_text(rows=ROWS, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def save(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


def read(folder, content, name="table.csv", **options):
    return read_user_table(TableSettings.parse({"table": save(folder, content, name), **options}))


def assert_is_the_sample(table):
    assert table.ids == IDS
    assert table.feature_names == FEATURES
    np.testing.assert_array_equal(dense(table.X), VALUES)
    assert table.labels.tolist() == LABELS


def noise(n_rows, n_columns):
    return [[f"{x:.3f}" for x in row] for row in np.random.default_rng(0).normal(size=(n_rows, n_columns))]
