"""CPU time and memory of `ssfcm cluster` with its default outputs, on simulated tables and one thread.

    python -m tests.benchmarks.whole_runs [--other PYTHON] [--env FOLDER] [TABLE ...]

--other has another version of ssfcm, which takes turns with this one. With --env, scanpy and FlowSOM are installed
there from PyPI, once, and timed on the largest tables.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.cmeans import install_peers
from tests.benchmarks.reading import ONE_THREAD, measure
from tests.benchmarks.single_cells import write_cells

PEERS = ["scanpy==1.11.5", "pynndescent==0.5.13", "umap-learn==0.5.9.post2", "igraph==1.0.0", "flowsom==0.2.2"]
# Rows, columns and labels, and the runs of which the median is given.
TABLES = {
    "small": (500, 30, 50, 15),
    "cells": (10_000, 8000, 200, 5),
    "events": (1_000_000, 30, 500, 1),
    "wide": (200, 20_000, 40, 1),
    "wider": (200, 200_000, 40, 1),
    "atlas": (100_000, 20_000, 500, 1),
}
N_CLASSES = {"small": 3, "events": 10, "wide": 4, "wider": 4}  # the others are sparse counts of cells


def dense_table(name):
    """The measurements, and each row's class or -1."""
    (n_rows, n_columns, n_labels, _), rng = TABLES[name], np.random.default_rng(0)
    truth = rng.integers(N_CLASSES[name], size=n_rows)
    centres = 1.5 * rng.normal(size=(N_CLASSES[name], n_columns)) * (rng.random(n_columns) < 30 / n_columns + 0.02)
    X = (centres[truth] + rng.normal(size=(n_rows, n_columns))).round(3)
    return X, np.where(np.arange(n_rows) < n_labels, truth, -1)


def write_table(folder, name):
    """Returns the file, and the options that it needs."""
    if name not in N_CLASSES:
        write_cells(folder / "cells.h5ad", *TABLES[name][:3])
        return folder / "cells.h5ad", "--normalise", "counts"
    X, y = dense_table(name)
    np.savez(folder / "table.npz", X=X, y=y)
    table = pd.DataFrame(X).add_prefix("f")
    table.insert(0, "type", np.where(y >= 0, np.char.add("t", y.astype(str)), ""))
    table.rename(index="r{}".format).rename_axis("id").to_csv(folder / "table.csv")
    return (folder / "table.csv",)


def whole_run(python, folder, arguments):
    shutil.rmtree(folder / "out", ignore_errors=True)
    command = ["-m", "ssfcm", "cluster", *arguments, "--label-column", "type", "--out", folder / "out"]
    return measure(*command, python=python)[1:]


def task_seconds(python, task, path):
    command = [python, Path(__file__).with_name("whole_runs_peers.py"), task, path]
    return float(subprocess.check_output(command, env=ONE_THREAD).split()[-1])


def report(name, folder, pythons, peers):
    with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts from its parent's
        arguments = apart.submit(write_table, folder, name).result()
    runs = [[whole_run(python, folder, arguments) for python in pythons] for _ in range(TABLES[name][3])]
    (ours, peak), *others = np.median(runs, axis=0)
    print(f"{name}: {ours:.1f} CPU s, {peak:.2f} GB", flush=True)
    for theirs, peak in others:
        share = np.median([mine[0] / other[0] for mine, other in runs])  # of neighbours, since a shared host drifts
        print(f"  the other version: {theirs:.1f} s, {peak:.2f} GB; ours takes {share:.0%}", flush=True)
    if peers and name == "atlas":
        theirs = task_seconds(peers, "scanpy", arguments[0])
        print(f"  scanpy: {theirs:.1f} s; ours takes {ours / theirs:.0%}", flush=True)
    if peers and name == "events":
        fit = task_seconds(sys.executable, "guided", folder / "table.npz")
        theirs = task_seconds(peers, "flowsom", folder / "table.npz")
        print(f"  the fit alone: {fit:.1f} s; FlowSOM: {theirs:.1f} s; ours takes {fit / theirs:.0%}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--other", help="the Python of another version")
    parser.add_argument("--env", type=Path, help="folder for the peers' environment")
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    given = parser.parse_args()
    peers = given.env and install_peers(given.env, PEERS)
    for name in given.tables or TABLES:
        with tempfile.TemporaryDirectory() as folder:
            report(name, Path(folder), [sys.executable, *filter(None, [given.other])], peers)


if __name__ == "__main__":
    main()
