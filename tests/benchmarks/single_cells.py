"""Sparse counts from h5ad to report, with peak memory: python -m tests.benchmarks.single_cells [N_CELLS ...]

Eight simulated types over 20,000 genes. 0.5% of the cells have a label, and the last type has none.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from tests.benchmarks.reading import measure

N_TYPES, DEPTH = 8, 1500


def write_cells(path, n_cells, n_genes=20_000, n_labels=None):
    """Returns each cell's type, and the share of the counts that are not 0."""
    rng = np.random.default_rng(0)
    rates = rng.lognormal(0, 1.8, n_genes) * np.where(rng.random((N_TYPES, n_genes)) < 0.03, 5, 1)
    pools = np.array([rng.choice(n_genes, 2**20, p=rate / rate.sum()) for rate in rates], dtype=np.int32)
    types = rng.integers(N_TYPES, size=n_cells)
    blocks = []
    for own in np.array_split(types, n_cells // 2000 + 1):
        cells = np.repeat(np.arange(len(own)), (DEPTH * rng.lognormal(0, 0.35, len(own))).astype(int))
        genes = pools[own[cells], rng.integers(pools.shape[1], size=len(cells))]
        blocks.append(sparse.csr_matrix((np.ones(len(cells), np.float32), (cells, genes)), (len(own), n_genes)))
    labelled = rng.choice(np.flatnonzero(types < N_TYPES - 1), n_labels or n_cells // 200, replace=False)
    labels = np.full(n_cells, "", dtype=object)
    labels[labelled] = [f"type {k}" for k in types[labelled]]
    obs = pd.DataFrame({"type": labels}, index=[f"c{k}" for k in range(n_cells)])
    X = sparse.vstack(blocks)
    anndata.AnnData(X, obs=obs, var=pd.DataFrame(index=[f"g{k}" for k in range(n_genes)])).write_h5ad(path)
    return types, X.nnz / n_cells / n_genes


def main(sizes):
    print(
        "| Cells | Not 0 | Wall s | CPU s | Peak GB | Report MB | Clusters | ARI |\n|---|---|---|---|---|---|---|---|"
    )
    for n_cells in sizes:
        with tempfile.TemporaryDirectory() as folder:
            path, out = Path(folder) / "cells.h5ad", Path(folder) / "result"
            with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts from its parent's
                types, density = apart.submit(write_cells, path, n_cells).result()
            options = ["--label-column", "type", "--normalise", "counts", "--out", out]
            wall, cpu, peak = measure("-m", "ssfcm", "cluster", path, *options)
            found = pd.read_csv(out / "memberships.csv")["cluster"]
            size = (out / "report.html").stat().st_size / 1e6
            print(
                f"| {n_cells:,} | {density:.1%} | {wall:.0f} | {cpu:.0f} | {peak:.2f} | {size:.1f} | {found.nunique()} "
                f"| {adjusted_rand_score(types, found):.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [10_000, 100_000])
