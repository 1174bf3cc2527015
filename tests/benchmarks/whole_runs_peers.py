"""One timed task of whole_runs.py, in any environment: python whole_runs_peers.py TASK FILE

It prints the CPU seconds of the task alone. A small table goes first, so that no side pays for compiling.
"""

import sys
import time

import numpy as np


def scanpy_steps(path, n_cells):
    """The steps and settings of scanpy's clustering tutorial, without its plots or its search for doublets."""
    import scanpy as sc

    adata = sc.read_h5ad(path) if n_cells is None else sc.read_h5ad(path, backed="r")[:n_cells].to_memory()
    sc.pp.filter_genes(adata, min_cells=3)
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    sc.pp.highly_variable_genes(adata, n_top_genes=2000)
    sc.tl.pca(adata)
    sc.pp.neighbors(adata)
    sc.tl.umap(adata)
    sc.tl.leiden(adata, flavor="igraph", n_iterations=2)
    sc.tl.rank_genes_groups(adata, "leiden")


def flowsom_fit(path, n_rows):
    from flowsom.models import FlowSOMEstimator

    FlowSOMEstimator(xdim=10, ydim=10, rlen=10, n_clusters=10, seed=0).fit_predict(np.load(path)["X"][:n_rows])


def guided_fit(path, n_rows):
    from ssfcm import GuidedFCM

    events = np.load(path)
    GuidedFCM("auto", random_state=0).fit(events["X"][:n_rows], events["y"][:n_rows])


if __name__ == "__main__":
    task = {"scanpy": scanpy_steps, "flowsom": flowsom_fit, "guided": guided_fit}[sys.argv[1]]
    task(sys.argv[2], 10_000)
    start = time.process_time()
    task(sys.argv[2], None)
    print(time.process_time() - start)
