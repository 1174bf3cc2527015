"""A small table with known groups, and a way to run the command on it."""

import json

import numpy as np
import pandas as pd
from click.testing import CliRunner

from ssfcm.api import read_result
from ssfcm.api.pipeline import run_analysis
from ssfcm.cli.main import main
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.config.root import Config
from ssfcm.methods.resolving import MethodNames

CLASSES = np.array(["basal", "luminal", "normal"])


def cohort(n=60, seed=0):
    """Three groups that differ in `0h` and `2h`, under loud noise in `10h` and `24h`. Half of the rows are labelled."""
    rng = np.random.default_rng(seed)
    groups = np.arange(n) % 3
    signal = np.array([[0, 0], [8, 0], [0, 8]])[groups] + rng.normal(size=(n, 2))
    values = np.hstack([signal, 30 * rng.normal(size=(n, 2))]).round(3) + 200
    table = pd.DataFrame(values, columns=["0h", "2h", "10h", "24h"])
    table.insert(0, "id", [f"{k:03}" for k in range(n)])
    table["subtype"] = np.where(np.arange(n) < n // 2, CLASSES[groups], "")
    return table, CLASSES[groups]


def ssfcm(*arguments, succeeds=True):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert (result.exit_code == 0) == succeeds, result.output
    return result.output


def analyse(folder, config=None, **options):
    """Write an analysis's results, without its figures. `config` may define the method."""
    options = AnalysisSettings.parse({"resamples": 0} | options)
    run_analysis(options, MethodNames(Config.parse(config or {})).one(options.method)).write_tables(folder)


class Analysis:
    """A table, written to a folder and analysed there."""

    def __init__(self, folder, table, pairs=(), **options):
        table.to_csv(folder / "table.csv", index=False)
        if len(pairs):
            (folder / "pairs.csv").write_text("".join(f"r{i},r{j},{kind}\n" for i, j, kind in pairs))
            options["pairs"] = folder / "pairs.csv"
        self.out = folder / "out"
        analyse(self.out, table=folder / "table.csv", **options)
        self.summary = json.loads((self.out / "summary.json").read_text())
        self.result = read_result(self.out)
        self.answer = self.result.answer

    def __getitem__(self, name):
        return read_csv(self.out / f"{name}.csv")


def blobs(n, n_groups, d=6, seed=0, gap=7):
    truth = np.arange(n) % n_groups
    return gap * np.eye(n_groups, d)[truth] + np.random.default_rng(seed).normal(size=(n, d)), truth


def named(truth, is_labelled):
    """The labels a, b, ... of some rows, and blanks for the others."""
    return np.where(is_labelled, np.array(list("abcdefghijkl"))[truth], "")


def as_table(X, ids=None, **columns):
    """Rows r0, r1, ... with features f0, f1, ... and these further columns."""
    table = pd.DataFrame(np.round(X, 4)).add_prefix("f").assign(**columns)
    table.insert(0, "id", [f"r{row}" for row in range(len(X))] if ids is None else ids)
    return table


def read_csv(path):
    return pd.read_csv(path, dtype={"id": str, "cluster": str}, keep_default_na=False)
