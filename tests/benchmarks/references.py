"""Beside SingleR and CellTypist: python -m tests.benchmarks.references PEERS_PYTHON REFERENCE TABLE [MARKERS]

Both h5ad files hold counts, and the classes in obs["label"]. PEERS_PYTHON has `pip install celltypist singler
scikit-learn==1.6.*`. With a number of cells in the place of the arguments, it measures a simulated reference's memory.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from sklearn.metrics import f1_score


def log_normalised(path):
    cells = anndata.read_h5ad(path)
    counts = cells.to_df().astype(float)
    return np.log1p(counts.div(counts.sum(axis=1), axis=0) * 1e4), cells.obs["label"].astype(object)


def load(reference_path, table_path):
    """The shared genes. The reference comes twice: whole, and without the table's third commonest class."""
    (reference, labels), (table, truth) = log_normalised(reference_path), log_normalised(table_path)
    genes = reference.columns.intersection(table.columns)
    reference = reference[genes].assign(label=labels).dropna(subset="label")
    hidden = truth[truth.isin(labels)].value_counts().index[2]
    return reference, reference[reference.label != hidden], table[genes], truth, hidden


def singler(reference, table):
    from singler import annotate_single

    genes = table.columns.tolist()
    known = {"ref_data": reference[genes].to_numpy().T, "ref_labels": reference.label.tolist(), "ref_features": genes}
    found = annotate_single(table.to_numpy().T, test_features=genes, **known)
    best = np.array(found.column("best"))
    return best, best  # its Python form prunes no call


def celltypist(reference, table):
    import celltypist

    def as_cells(frame):
        totals = np.expm1(frame).sum(axis=1)  # it insists on 10,000 counts in the genes that it is given
        return anndata.AnnData(np.log1p(np.expm1(frame).div(totals, axis=0) * 1e4))

    model = celltypist.train(as_cells(reference[table.columns]), labels=reference.label.tolist())
    probabilities = celltypist.annotate(as_cells(table), model).probability_matrix
    best = probabilities.idxmax(axis=1).to_numpy()
    return best, np.where(probabilities.max(axis=1) > 0.5, best, "unassigned")


def ours(reference, table):
    from ssfcm import analyse

    rows = analyse(table, reference=reference, reference_labels="label", folds=0, resamples=0).memberships
    return rows["cluster"].to_numpy(), rows["call"].to_numpy()


def print_scores(name, annotate, paths):
    reference, partial, table, truth, hidden = load(*paths)
    clusters, calls = annotate(reference, table)
    is_known = truth.isin(reference.label).to_numpy()
    sizes = truth[is_known].value_counts()
    f1 = f1_score(truth[is_known], clusters[is_known], labels=sizes.index[sizes >= 5], average="macro")
    is_right, is_named = (calls == truth)[is_known], np.isin(calls, reference.label)[is_known]
    misnamed = np.isin(annotate(partial, table)[1], partial.label)[truth == hidden].mean()
    print(f"| {name} | {100 * f1:.1f} | {is_right.mean():.0%} | {(is_named & ~is_right).mean():.1%} | {misnamed:.0%} |")


def print_times(paths, markers):
    """CPU seconds of a whole analysis with its default tests, over those with five labels a class."""
    from ssfcm import analyse

    reference, _, table, truth, _ = load(*paths)
    kinds = {"labels": {"labels": truth.dropna().groupby(truth).head(5)}}
    kinds["reference"] = {"reference": reference, "reference_labels": "label"}
    kinds |= {"markers": {"markers": markers[0]}} if markers else {}
    seconds = {}
    for name, options in kinds.items():
        start = time.process_time()
        analyse(table, **options)
        seconds[name] = time.process_time() - start
    print(*(f"{name}: {own:.1f} s, {own / seconds['labels']:.2f} times" for name, own in seconds.items()), sep="; ")


def write_simulated(folder, n_cells):
    from tests.benchmarks.single_cells import write_cells

    types, _ = write_cells(folder / "all.h5ad", n_cells + 5000)
    cells = anndata.read_h5ad(folder / "all.h5ad")
    cells.obs = pd.DataFrame({"label": pd.Categorical(types.astype(str))}, cells.obs_names)
    cells[:n_cells].write_h5ad(folder / "reference.h5ad")
    anndata.AnnData(cells.X[n_cells:], var=cells.var).write_h5ad(folder / "table.h5ad")


def print_memory(n_cells):
    from tests.benchmarks.reading import measure

    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1) as apart:
        folder = Path(name)
        apart.submit(write_simulated, folder, n_cells).result()  # a child's peak memory starts from its parent's
        options = ["--reference", folder / "reference.h5ad", "--reference-labels", "label", "--out", folder / "out"]
        _, cpu, peak = measure("-m", "ssfcm", "cluster", folder / "table.h5ad", *options)
    print(f"5,000 cells with a reference of {n_cells:,}: {cpu:.0f} CPU seconds, {peak:.2f} GB")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1].isdigit():
        print_memory(int(sys.argv[1]))
    elif sys.argv[1] == "--peers":
        print_scores("SingleR", singler, sys.argv[2:4])
        print_scores("CellTypist", celltypist, sys.argv[2:4])
    else:
        print("| Method | Macro-F1 | Right | Wrong | A class left out, misnamed |\n|---|---|---|---|---|")
        print_scores("ssfcm", ours, sys.argv[2:4])
        command = [sys.argv[1], "-P", __file__, "--peers", *sys.argv[2:4]]
        print(subprocess.run(command, check=True, capture_output=True, text=True).stdout, end="")
        print_times(sys.argv[2:4], sys.argv[4:])
