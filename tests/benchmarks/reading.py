"""`ssfcm check` against pandas.read_csv, each as a whole process: python -m tests.benchmarks.reading"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ONE_THREAD = os.environ | {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "NUMBA")}


def measure(*arguments, python=sys.executable):
    """Seconds of wall time and of processor time, and the peak memory in GB, of Python with these arguments."""
    start = time.perf_counter()
    process = subprocess.Popen([python, *map(str, arguments)], stdout=subprocess.DEVNULL, env=ONE_THREAD)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def write_table(path, draw, form, n_rows=30_000, n_columns=600):
    line = ",".join(["g%d", *[form] * n_columns]) + "\n"
    with path.open("w") as file:
        file.write(",".join(["gene", *(f"s{k}" for k in range(n_columns))]) + "\n")
        file.writelines(line % (row, *draw(size=n_columns).tolist()) for row in range(n_rows))


def main():
    rng = np.random.default_rng(0)
    tables = {"decimals": (rng.normal, "%.4f"), "counts": (lambda size: rng.geometric(0.01, size), "%d")}
    print("| 30,000 x 600 | Reader | Wall s | CPU s | Peak GB | Wall time over pandas' |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        readers = {
            "pandas.read_csv": ["-c", "import pandas, sys; pandas.read_csv(sys.argv[1])", path],
            "ssfcm check": ["-m", "ssfcm", "check", path],
        }
        for name, (draw, form) in tables.items():
            write_table(path, draw, form)
            costs = {reader: min(measure(*command) for _ in range(3)) for reader, command in readers.items()}
            for reader, (wall, cpu, peak) in costs.items():
                ratio = wall / costs["pandas.read_csv"][0]
                print(f"| {name} | {reader} | {wall:.2f} | {cpu:.2f} | {peak:.2f} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
