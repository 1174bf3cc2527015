"""A small table with known groups, and a way to run the command on it."""

import numpy as np
import pandas as pd
from click.testing import CliRunner

from ssfcm.cli.main import main
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.config.root import Config
from ssfcm.methods.resolving import MethodNames
from ssfcm.pipeline.analysis.fitting import fit_analysis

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
    options = AnalysisSettings.parse(options)
    fit_analysis(options, MethodNames(Config.parse(config or {})).one(options.method), folder)


def read_csv(path):
    return pd.read_csv(path, dtype={"id": str, "cluster": str}, keep_default_na=False)
