"""Wall times beside an earlier release: python -m tests.benchmarks.against_release ITS_CHECKOUT FOLDER [PART ...]

The parts are sweep, clone and analyses. FOLDER holds the downloaded data. Run `./run --version` in the checkout first,
which sets up the release's own environment.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import yaml

ROOT = Path(__file__).parents[2]
SWEEP = {
    "learners": {"swept": {"class": "mylab.WithinClassScaler", "grid": {"power": [step / 4 for step in range(8)]}}},
    "studies": {"sweep": {"datasets": ["iris", "wine", "wobc", "dermatology"], "methods": ["ssfcm", "swept+ssfcm"]}},
}
WARM_UP = {"studies": {"sweep": {"datasets": ["iris"], "methods": ["ssfcm"], "repeats": 1}}}  # Numba compiles once
ANALYSES = {
    "The tutorial's table": ("tumours.csv", {"label_column": "diagnosis", "clusters": 2}),
    "Golub": (
        "all_aml_train.gct",
        {"transpose": True, "labels": "all_aml_train.cls", "floor": 100, "ceiling": 16000, "log": 10},
    ),
    "10,000 cells": ("cells.h5ad", {"label_column": "type", "normalise": "counts"}),
}
N_CELLS = int(os.environ.get("N_CELLS", 10_000))
IN_PYTHON = """
import json, sys, time, ssfcm.api, ssfcm.clustering.guided.estimator
start = time.perf_counter()
ssfcm.api.analyse(sys.argv[1], **json.loads(sys.argv[2]))
print(time.perf_counter() - start)
"""


def environment(code):
    """Without limits on threads, so that each version uses the cores as it would for a user."""
    unwanted = ("PYTHONPATH", "VIRTUAL_ENV", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    kept = {name: value for name, value in os.environ.items() if name not in unwanted}
    return kept | ({"PYTHONPATH": str(code / "src")} if code else {})


def python(code):
    return code / ".venv/bin/python"


def seconds(*command, cwd, code=None):
    start = time.perf_counter()
    subprocess.run(command, cwd=cwd, env=environment(code), check=True, capture_output=True)
    return time.perf_counter() - start


def sweep(code, data, config):
    """The seconds from an empty folder to the report, those of a rerun, and the accuracy of each fit."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(yaml.safe_dump({"mirror": data} | config))
        shutil.copyfile(ROOT / "tests/benchmark/lab.py", Path(folder, "mylab.py"))
        command = (python(code), "-m", "ssfcm", "run", "sweep", "--cores", "2")
        first, *reruns = (seconds(*command, cwd=folder, code=code) for _ in range(3))
        return first, min(reruns), list(pd.read_csv(Path(folder, "results/sweep/scores.csv")).accuracy)


def clone(code):
    """The seconds from a fresh clone to the quickstart's report, with empty caches of packages."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", code, f"{folder}/clone"], check=True)
        return seconds("env", f"XDG_CACHE_HOME={folder}/cache", "./run", "--cores", "2", cwd=f"{folder}/clone")


def print_ratio(name, new, old):
    print(f"| {name} | {new:.1f} | {old:.1f} | {new / old:.0%} |", flush=True)


def compare_sweep(released, data):
    for code in (released, ROOT):
        sweep(code, data, WARM_UP)
    old, new = (sweep(code, data, SWEEP) for code in (released, ROOT))
    print_ratio(f"A sweep of eight values ({'the same' if new[2] == old[2] else 'OTHER'} scores)", new[0], old[0])
    print_ratio("A rerun with nothing to do", new[1], old[1])


def write_tables(folder, data):
    from sklearn.datasets import load_breast_cancer

    from tests.benchmarks.single_cells import write_cells

    tumours = load_breast_cancer(as_frame=True)
    table = tumours.data.rename(index="T{:03}".format).rename_axis("id")
    table["diagnosis"] = tumours.target_names[tumours.target]
    table.loc[table.index.str[-1] != "0", "diagnosis"] = ""
    table[:500].to_csv(folder / "tumours.csv")
    write_cells(folder / "cells.h5ad", N_CELLS)
    for name in ("all_aml_train.gct", "all_aml_train.cls"):
        shutil.copyfile(Path(data, name), folder / name)


def compare_analyses(released, data):
    """`ssfcm cluster` with its default outputs, and `analyse` without its imports, against the release's command."""
    with tempfile.TemporaryDirectory() as folder:
        write_tables(Path(folder), data)
        for code in (released, ROOT):  # bytecode and the list of fonts are made once
            warm_up = ("cluster", "tumours.csv", "--out", "warm", "--force", "--folds", "0", "--resamples", "0")
            seconds(python(code), "-m", "ssfcm", *warm_up, cwd=folder, code=code)
        for name, (table, options) in ANALYSES.items():
            flags = [
                f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}") for key, value in options.items()
            ]
            command = ("-m", "ssfcm", "cluster", table, *flags, "--out")
            old, new = (
                seconds(python(code), *command, f"{k}-{table}", cwd=folder, code=code)
                for k, code in enumerate((released, ROOT))
            )
            print_ratio(f"{name}: the command", new, old)
            call = (sys.executable, "-c", IN_PYTHON, table, json.dumps(options))
            print_ratio(
                f"{name}: `analyse`", float(subprocess.check_output(call, cwd=folder, env=environment(ROOT))), old
            )


if __name__ == "__main__":
    released, data, parts = Path(sys.argv[1]).resolve(), str(Path(sys.argv[2]).resolve()), sys.argv[3:]
    print("| Task | This version (s) | The release (s) | Share |\n|---|---|---|---|")
    if "sweep" in parts or not parts:
        compare_sweep(released, data)
    if "clone" in parts or not parts:
        print_ratio("A fresh clone to its report", clone(ROOT), clone(released))
    if "analyses" in parts or not parts:
        compare_analyses(released, data)
