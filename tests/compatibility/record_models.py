"""Record a release's models and what they predict: `/path/to/release/python record_models.py FOLDER`.

The tables come from NumPy's frozen generator, so only the models and their predictions are stored.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from ssfcm.cli.main import main

METHODS = ["ssfcm", "ssfc", "ssfc_auto", "auto+fcm", "lmnn_shrunk+ssfcm"]
METHODS += [f"{learner}+ssfcm" for learner in ("gdml", "nca", "mcml", "lmnn", "debie")]
LABELS = "--label-column kind"
# For each model: the kind of table, and the options of `ssfcm cluster`.
MODELS = {
    **{method: ("narrow", f"{LABELS} --method {method}") for method in METHODS},
    "kmeans": ("narrow", "--method kmeans --clusters 3"),
    "fcm": ("narrow", "--method fcm --clusters 3"),
    "fcm-gaps": ("gaps", "--method fcm --clusters 3 --floor 9 --ceiling 30 --log 2 --scale both --top-features 4"),
    "fcm-low": ("gaps", "--method fcm --clusters 3 --missing low --log e --log-offset 1"),
    "fcm-proteins": ("proteins", "--method fcm --clusters 3 --transpose --log 2"),
    "fcm-cells": ("cells", "--method fcm --clusters 3 --normalise counts"),
    "fcm-genes": ("genes", "--method fcm --clusters 3 --normalise counts --scale rows"),
    "guided": ("narrow", LABELS),
    "guided-unlabelled": ("narrow", "--clusters 3"),
    "guided-new": ("unnamed", f"{LABELS} --clusters 3"),
    "guided-batches": ("batches", f"{LABELS} --batch-column site"),
    "guided-gaps": ("gaps", f"{LABELS} --scale columns"),
    "guided-categories": ("categories", f"{LABELS} --categorical sex"),
    "guided-wide-counts": ("counts", f"{LABELS} --normalise counts"),
}


def table(kind, is_new):
    """Three groups. A new table has one far row, and a batch and a category that the first lacks."""
    rng = np.random.RandomState(is_new)
    n_rows = 12 if is_new or kind == "counts" else 45
    n_columns = {"counts": 205, "cells": 60, "proteins": 20}.get(kind, 5)
    groups = np.arange(n_rows) % 3
    X = 12 + 4 * (np.arange(n_columns) % 3 == groups[:, None]) + rng.normal(size=(n_rows, n_columns))
    X[-1, ::2] += 9 * is_new
    columns = {"kind": np.where((np.arange(n_rows) < 24) & ((groups < 2) | (kind != "unnamed")), groups + 1, 0)}
    if kind in ("counts", "genes", "cells"):
        X = rng.poisson(2 ** (X / 2) * rng.uniform(1, 3, (n_rows, 1)) / (200 if kind == "cells" else 1))
    if kind == "gaps":
        X[::4, 1] = X[1::6, 3] = np.nan
    if kind == "batches":
        sites = np.arange(n_rows) // 6 % 2 * (1 + is_new) + is_new
        X, columns["site"] = X + 1.5 * sites[:, None], [f"site{site}" for site in sites]
    if kind == "categories":
        columns["sex"] = ["X" if is_new and row == 0 else "FM"[row % 2] for row in range(n_rows)]
    frame = pd.DataFrame(X.round(3)).add_prefix("f").rename(index="r{}".format).rename_axis("id")
    if kind == "proteins":
        frame.iloc[2:6, 0] = frame.iloc[7, 1] = 0
        return frame.T.add_prefix("LFQ intensity ").rename_axis("Protein IDs").assign(Peptides=3)
    return frame.assign(**columns | {"kind": np.array(["", "a", "b", "c"])[columns["kind"]]})


def predict(model, kind, folder):
    """The path of the model's predictions for the new table of this kind."""
    table(kind, is_new=True).to_csv(folder / "new.csv")
    main(["predict", str(model), str(folder / "new.csv"), "--out", str(folder / "out.csv")], standalone_mode=False)
    return folder / "out.csv"


if __name__ == "__main__":
    import ssfcm.report.analysis.page

    ssfcm.report.analysis.page.draw_analysis = lambda *_: []  # only the model is kept
    stored = Path(sys.argv[1])
    for name, (kind, options) in MODELS.items():
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            table(kind, is_new=False).to_csv(folder / "old.csv")
            arguments = ["cluster", f"{folder}/old.csv", "--out", f"{folder}/out", "--folds", "0", "--resamples", "0"]
            main([*arguments, *options.split()], standalone_mode=False)
            shutil.copy(folder / "out/model.npz", stored / f"{name}.npz")
            shutil.copy(predict(stored / f"{name}.npz", kind, folder), stored / f"{name}.csv")
