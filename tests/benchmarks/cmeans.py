"""Time a fuzzy c-means iteration beside scikit-fuzzy and fuzzy-c-means, on one table and one thread.

    python tests/benchmarks/cmeans.py --env cmeans-peers

The peers are installed from PyPI into --env, once. Each side fits for 1 and for 21 iterations, the fastest of four
tries in processor time. An iteration is a twentieth of the difference; the fit also pays for checks and copies.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import make_blobs

PEERS = {"scikit-fuzzy": ("0.5.0", 10), "fuzzy-c-means": ("2.3.1", 5)}  # the version, and the ratio that we aim at
ROWS, FEATURES, CLUSTERS, ITERATIONS, FUZZIFIERS = 200_000, 20, 10, 21, ["2", "1.5"]


def install_peers(folder, packages):
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True)
        (folder / "ready").touch()
    return python


def race(python, library, table):
    """For each m, the milliseconds of an iteration and of the whole fit."""
    worker = Path(__file__).with_name("cmeans_worker.py")
    command = [python, worker, library, table, str(CLUSTERS), str(ITERATIONS), *FUZZIFIERS]
    one_thread = os.environ | {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}
    seconds = json.loads(subprocess.check_output(command, env=one_thread))
    return {m: 1000 * np.array([(whole - one) / (ITERATIONS - 1), whole]) for m, (one, whole) in seconds.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--env", type=Path, required=True, help="folder for the peers' environment")
    pins = [f"{name}=={version}" for name, (version, _) in PEERS.items()]
    python = install_peers(parser.parse_args().env, [*pins, "scipy", "packaging"])
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "table.npy"
        np.save(table, make_blobs(ROWS, FEATURES, centers=CLUSTERS, cluster_std=4, random_state=0)[0])
        ours = race(sys.executable, "ssfcm", table)
        print("| Peer | m | Iteration, ours (ms) | Peer (ms) | Ratio | Target | Fit, ours (ms) | Peer (ms) | Ratio |")
        print("|---" * 9 + "|")
        for name, (version, target) in PEERS.items():
            for m, theirs in race(python, name, table).items():
                step, whole = (f"{a:.1f} | {b:.1f} | {b / a:.1f}×" for a, b in zip(ours[m], theirs, strict=True))
                print(f"| {name} {version} | {m} | {step} | {target}× | {whole} |", flush=True)


if __name__ == "__main__":
    main()
