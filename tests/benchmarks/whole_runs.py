"""CPU time and memory of whole runs, on one thread: python -m tests.benchmarks.whole_runs [OTHER_PYTHON] [TABLE ...]

OTHER_PYTHON has another version of ssfcm, which is timed beside this one. The tables are small, cells, events and wide.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.reading import measure
from tests.benchmarks.single_cells import write_cells

# Rows, columns, classes and labels.
SHAPES = {"small": (500, 30, 3, 50), "events": (1_000_000, 30, 10, 500), "wide": (200, 20_000, 4, 40)}
SHAPES["wider"] = (200, 200_000, 4, 40)


def write_table(folder, name):
    if name == "cells":
        write_cells(folder / "cells.h5ad", 10_000, n_genes=8000, n_labels=200)
        return folder / "cells.h5ad"
    (n_rows, n_columns, n_classes, n_labels), rng = SHAPES[name], np.random.default_rng(0)
    truth = rng.integers(n_classes, size=n_rows)
    centres = 1.5 * rng.normal(size=(n_classes, n_columns)) * (rng.random(n_columns) < 30 / n_columns + 0.02)
    table = pd.DataFrame((centres[truth] + rng.normal(size=(n_rows, n_columns))).round(3)).add_prefix("f")
    table.insert(0, "type", np.where(np.arange(n_rows) < n_labels, np.char.add("t", truth.astype(str)), ""))
    table.rename(index="r{}".format).rename_axis("id").to_csv(folder / f"{name}.csv")
    return folder / f"{name}.csv"


def main(pythons, names):
    print("| Table | " + " | ".join(f"CPU s and GB of {python}" for python in pythons) + " |")
    for name in names:
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as apart:
            path = apart.submit(write_table, Path(folder), name).result()  # a child's peak starts from its parent's
            options = ["--label-column", "type", *(["--normalise", "counts"] if name == "cells" else [])]
            runs = [
                measure("-m", "ssfcm", "cluster", path, *options, "--out", f"{folder}/{number}", python=python)
                for number, python in enumerate(pythons)
            ]
        print(f"| {name} | " + " | ".join(f"{cpu:.1f}, {peak:.2f}" for _, cpu, peak in runs) + " |", flush=True)


if __name__ == "__main__":
    others = [word for word in sys.argv[1:] if "/" in word]
    main([sys.executable, *others], [word for word in sys.argv[1:] if "/" not in word] or [*SHAPES, "cells"])
