"""Time each learner beside its peers, on one thread, and score both results with one independent objective.

    python tests/benchmarks/learners.py --python /path/to/python3.10 --envs peers --mirror downloads

The peers are installed from PyPI into environments under --envs, once. Cardiotocography joins if --mirror is given.
"""

import argparse
import math
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import log_softmax
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import scale

from ssfcm.data.builtin import load
from ssfcm.data.catalogue import DATASETS

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")
PAIRS_PER_ROW = 10
OLD_STACK = ["numpy==1.23.5", "scipy==1.10.1", "scikit-learn==1.1.3", "Cython<3", "setuptools<70", "wheel"]
OLD_PEERS = ["PyLMNN==1.6.4", "GPyOpt==1.2.6", "GPy==1.13.2", "paramz==0.9.6", "pyDML==0.1.0", "matplotlib"]
ENVIRONMENTS = {  # the arguments of each `pip install`, in order
    "metric-learn": [["metric-learn==0.7.0", "scikit-learn==1.5.2"]],
    "legacy": [OLD_STACK, ["--no-build-isolation", *OLD_STACK, *OLD_PEERS]],
}
RACES = [  # ours, the peer, its import path, its environment, the target ratio
    ("LMNN", "metric-learn", "metric_learn.LMNN", "metric-learn", 30),
    ("LMNN", "PyLMNN", "pylmnn.LargeMarginNearestNeighbor", "legacy", 4),
    ("NCA", "scikit-learn", "sklearn.neighbors.NeighborhoodComponentsAnalysis", None, 2.5),
    ("MCML", "pyDML", "dml.MCML", "legacy", 200),
    ("GDML", "metric-learn MMC", "metric_learn.MMC", "metric-learn", 30),
]


def peer_python(name, folder, base_python):
    if name is None:
        return sys.executable
    python, ready = folder / name / "bin" / "python", folder / name / "ready"
    if not ready.exists():
        subprocess.run([base_python, "-m", "venv", "--clear", folder / name], check=True)
        for arguments in ENVIRONMENTS[name]:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *arguments], check=True, stdout=sys.stderr)
        ready.touch()
    return python


def problems(mirror, unscaled):
    """Each problem's name, its arrays, and the seconds that a peer may take."""
    tables = [
        ("WDBC", load_breast_cancer(return_X_y=True), 285, 60),
        ("digits", load_digits(return_X_y=True), 600, 12),
    ]
    if mirror:
        X, y, _ = load("cardiotocography", mirror / DATASETS["cardiotocography"].source.file)
        tables.append(("Cardiotocography", (X, np.unique(y, return_inverse=True)[1]), 1150, 17))
    for name, (X, y), n_rows, limit in tables:
        generator = np.random.default_rng(0)
        rows = generator.permutation(len(X))[:n_rows]
        pairs = generator.integers(n_rows, size=(PAIRS_PER_ROW * n_rows, 2))
        yield (
            name,
            {"X": (X if unscaled else scale(X))[rows], "y": y[rows], "pairs": pairs[pairs[:, 0] != pairs[:, 1]]},
            limit,
        )


def loss(learner, components, X, y, pairs):
    """The paper's objective, turned where needed so that lower is better. It shares no code with the solvers."""
    points = X @ np.real(components).T
    squares = cdist(points, points, "sqeuclidean")
    same = y[:, None] == y
    if learner == "GDML":  # at the best scale, since the peer's form of the problem fixes another
        listed, linked = squares[tuple(pairs.T)], same[tuple(pairs.T)]
        return 0.5 + 0.5 * np.log(2 * listed[linked].sum()) - np.log(np.sqrt(listed[~linked]).sum())
    mates = same & ~np.eye(len(X), dtype=bool)
    if learner == "LMNN":
        targets = np.argsort(np.where(mates, cdist(X, X), np.inf), axis=1, kind="stable")[:, :3]
        pulls = np.take_along_axis(squares, targets, axis=1)
        return pulls.sum() + sum(np.maximum(1 + pull[:, None] - squares, 0)[~same].sum() for pull in pulls.T)
    np.fill_diagonal(squares, np.inf)
    log_p = log_softmax(-squares, axis=1)
    if learner == "NCA":  # the expected number of rows that pick a neighbour of another class
        return np.exp(log_p[~same]).sum()
    return sum(-np.log(own.sum()) - row[own].mean() for row, own in zip(log_p, mates, strict=True))


def timed_fit(python, path, problem, limit):
    """The seconds and the map; no map if the fit ran out of time."""
    with tempfile.TemporaryDirectory() as folder:
        given, result = Path(folder, "problem.npz"), Path(folder, "result.npz")
        np.savez(given, **problem)
        command = [python, "-I", Path(__file__).with_name("learners_worker.py"), path, given, result, str(limit)]
        done = subprocess.run(command, env=os.environ | ONE_THREAD, capture_output=True, text=True)
        if done.returncode == -signal.SIGALRM:
            return limit, None
        if done.returncode:
            raise RuntimeError(done.stderr.strip().splitlines()[-1])
        with np.load(result) as stored:
            return float(stored["seconds"]), stored["components"]


def race(learner, python, path, target, problem, limit):
    """The cells of a row of the table, from our time onwards."""
    seconds, components = timed_fit(sys.executable, f"ssfcm.{learner}", problem, 60)
    ours = loss(learner, components, **problem)
    limit = max(limit, math.ceil(target * seconds))  # long enough to settle the target
    try:
        peer_seconds, peer_components = timed_fit(python, path, problem, limit)
    except RuntimeError as error:
        return f"{seconds:.3f} | | | {target}× | {ours:.4f} | | peer failed: {error}"
    ratio = peer_seconds / seconds
    if peer_components is None:
        return (
            f"{seconds:.3f} | > {limit} | > {ratio:.0f}× | {target}× | {ours:.4f} | | fast enough; the peer was stopped"
        )
    theirs = loss(learner, peer_components, **problem)
    verdict = "MISSED: higher loss" if ours > theirs else "met" if ratio >= target else "MISSED: too slow"
    return f"{seconds:.3f} | {peer_seconds:.3f} | {ratio:.2f}× | {target}× | {ours:.4f} | {theirs:.4f} | {verdict}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--python", required=True, help="a Python 3.10, for the peers")
    parser.add_argument("--envs", required=True, type=Path, help="the folder for their environments")
    parser.add_argument("--mirror", type=Path, help="the folder that holds CTG.xls")
    parser.add_argument("--peers", nargs="*", choices=[race[1] for race in RACES], help="only these")
    parser.add_argument("--data", nargs="*", choices=["WDBC", "digits", "Cardiotocography"], help="only these")
    parser.add_argument("--unscaled", action="store_true", help="do not standardise the tables")
    options = parser.parse_args()
    pythons = {name: peer_python(name, options.envs, options.python) for name in [None, *ENVIRONMENTS]}
    print("| Ours | Peer | Data | Ours, s | Peer, s | Ratio | Target | Our loss | Peer's loss | Verdict |")
    print("|---" * 10 + "|")
    for learner, peer, path, environment, target in RACES:
        if options.peers is None or peer in options.peers:
            for name, problem, limit in problems(options.mirror, options.unscaled):
                if options.data and name not in options.data:
                    continue
                cells = race(learner, pythons[environment], path, target, problem, limit)
                print(f"| {learner} | {peer} | {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
