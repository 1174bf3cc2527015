"""False discoveries and power of --compare, beside propeller's on the same simulated experiments.

    python tests/benchmarks/abundance.py PYTHON

PYTHON is that of an environment with scanpro, which implements propeller. Without it, only ssfcm is measured.
"""

import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

N_EXPERIMENTS = 200
SHARES = np.array([0.35, 0.25, 0.15, 0.1, 0.07, 0.05, 0.02, 0.01])
CHANGED = 4  # the cluster whose odds the treatment doubles
# Samples in each condition, the range of their sizes, and how donors differ.
SCENARIOS = {
    "3 and 3": (3, (2000, 6000), "log-normal"),
    "5 and 5": (5, (2000, 6000), "log-normal"),
    "10 and 10": (10, (2000, 6000), "log-normal"),
    "5 and 5, of 100 to 10,000 cells": (5, (100, 10_000), "log-normal"),
    "5 and 5, Dirichlet": (5, (2000, 6000), "Dirichlet"),
}


def experiment(seed, n, sizes, donors, fold):
    """Counts, samples by clusters. The second half of the samples is treated."""
    rng = np.random.default_rng(seed)
    means = np.tile(SHARES, (2 * n, 1))
    means[n:, CHANGED] *= fold
    if donors == "Dirichlet":
        weights = rng.gamma(150 * means)
    else:  # some clusters vary more between donors than others
        weights = means * np.exp(rng.normal(size=means.shape) * rng.uniform(0.15, 0.45, len(SHARES)))
    n_cells = np.exp(rng.uniform(*np.log(sizes), 2 * n)).astype(int)
    return rng.multinomial(n_cells, weights / weights.sum(axis=1, keepdims=True))


def ours(counts):
    from ssfcm.analysis.abundance import compare_shares

    treated = (np.arange(len(counts)) >= len(counts) // 2).astype(float)
    return compare_shares(counts, treated[:, None]).set_index("cluster")["p_adjusted"].reindex(range(len(SHARES)))


def propeller(counts):
    from scanpro.scanpro import run_stats

    sample, cluster = (np.repeat(each.ravel(), counts.ravel()) for each in np.indices(counts.shape))
    cells = pd.DataFrame({"sample": sample, "cluster": cluster, "treated": sample >= len(counts) // 2})
    cells = cells.apply(lambda codes: np.array([f"c{k:02}" for k in range(100)], dtype=object)[codes.astype(int)])
    found = run_stats(cells, "cluster", "sample", "treated", conditions=["c00", "c01"], verbosity=0).results
    return found["adjusted_p_values"].reindex([f"c{k:02}" for k in range(len(SHARES))])


def rates(test, experiments):
    """For each scenario: the null experiments with any significant cluster, and the power for the changed one."""
    found = {key: np.array([test(counts) for counts in own]) < 0.05 for key, own in experiments.items()}
    return {name: (found[name, 1].any(axis=1).mean(), found[name, 2][:, CHANGED].mean()) for name in SCENARIOS}


def main(arguments):
    experiments = {
        (name, fold): [experiment([number, fold, seed], *scenario, fold) for seed in range(N_EXPERIMENTS)]
        for number, (name, scenario) in enumerate(SCENARIOS.items())
        for fold in (1, 2)
    }
    if arguments[:1] == ["--propeller"]:
        folder = Path(arguments[1])
        (folder / "rates").write_bytes(pickle.dumps(rates(propeller, pickle.loads((folder / "data").read_bytes()))))
        return
    measured = {"ssfcm": rates(ours, experiments)}
    if arguments:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "data").write_bytes(pickle.dumps(experiments))
            subprocess.run([arguments[0], __file__, "--propeller", folder], check=True)
            measured["propeller"] = pickle.loads(Path(folder, "rates").read_bytes())
    tables = {tool: pd.DataFrame(own, ["any false", "power"]).T for tool, own in measured.items()}
    print(pd.concat(tables, axis=1).to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main(sys.argv[1:])
