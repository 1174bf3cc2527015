"""Single-cell files: a matrix of cells by genes, with a table about each. AnnData, and Cell Ranger's two formats."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import mminfo, mmread

from ssfcm.data.reading.limits import check_cells, check_entries
from ssfcm.data.reading.source import read_bytes, text_lines
from ssfcm.errors import InputError, listing, unknown_name
from ssfcm.moments import Table


@dataclass(frozen=True)
class CellMatrix:
    X: Table
    obs: pd.DataFrame  # about the rows, which its index names
    var: pd.DataFrame  # about the columns
    notes: list[str]
    holds_counts: bool = False


def read_matrix(path: str, layer: str | None) -> CellMatrix:
    """The matrix of a path that `formats.holds_matrix`."""
    is_hdf = Path(path).is_file() and ".mtx" not in Path(path.lower()).suffixes
    try:
        matrix = _read_hdf(path, layer) if is_hdf else _read_market(Path(path))
        if matrix.X.shape != (len(matrix.obs), len(matrix.var)):
            raise ValueError(
                f"{len(matrix.obs)} cells and {len(matrix.var)} genes are named, for {matrix.X.shape} values"
            )
        if sparse.issparse(matrix.X):
            matrix.X.check_format()
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError) as error:
        raise InputError(
            f"{path} is damaged, or is neither AnnData nor from Cell Ranger ({error}). Copy it again."
        ) from error
    return matrix


def _compact(X: Any) -> Table:
    """Single precision holds counts exactly, and halves the memory."""
    if not sparse.issparse(X):
        return np.asarray(X, dtype=np.float64)
    X = sparse.csr_array(X)
    X.data = X.data.astype(np.float64 if X.dtype == np.float64 else np.float32, copy=False)
    X.indices, X.indptr = X.indices.astype(np.int32, copy=False), X.indptr.astype(np.int32, copy=False)
    return X


def _read_hdf(path: str, layer: str | None) -> CellMatrix:
    try:
        import h5py
        from anndata.io import read_elem
    except ImportError as error:
        raise InputError(f"Reading {path} needs anndata. Install it with: pip install 'ssfcm[h5ad]'") from error
    with h5py.File(path if h5py.is_hdf5(path) else io.BytesIO(read_bytes(path))) as file:
        if "obs" not in file:
            return _read_cell_ranger(path, next(iter(file.values()), {}))
        places = {name: f"{group}/{name}" for group in ("obsm", "layers") for name in file.get(group, ())}
        places |= {name: place for name, place in (("raw", "raw/X"), ("X", "X")) if place in file}
        if layer is None and "X" not in places:
            raise InputError(
                f"{path} has no matrix X. Choose another with --layer: {listing(places) or 'it has none'}."
            )
        if (layer := layer or "X") not in places:
            raise InputError(unknown_name("layer", layer, places))
        stored = file[places[layer]]
        if isinstance(stored, h5py.Dataset):
            check_cells(path, *stored.shape)
        elif "indptr" in stored:
            check_entries(path, len(stored["data"]))
        values, obs = read_elem(stored), read_elem(file["obs"])
        if places[layer].startswith("obsm"):
            var = pd.DataFrame(index=getattr(values, "columns", [f"{layer} {k + 1}" for k in range(values.shape[1])]))
        else:
            var = read_elem(file["raw/var" if places[layer] == "raw/X" else "var"])
    others = [name for name in places if name != layer]
    notes = [f"Read '{layer}' of {path}; --layer chooses among {listing(others)}."] if others else []
    return CellMatrix(_compact(values), obs, var, notes, holds_counts=layer == "counts")


def _read_cell_ranger(path: str, group: Any) -> CellMatrix:
    check_entries(path, len(group["data"]))
    n_genes, n_cells = group["shape"][()]
    X = sparse.csr_array((group["data"][()], group["indices"][()], group["indptr"][()]), shape=(n_cells, n_genes))
    names = ("features/id", "features/name", "features/feature_type", "genes", "gene_names")  # of versions 3 and 2
    genes = [group[name].asstr()[()].tolist() for name in names if name in group]
    return _of_cell_ranger(X, group["barcodes"].asstr()[()].tolist(), list(zip(*genes, strict=True)))


def market_files(path: Path) -> list[Path]:
    """The matrix, the barcodes and the genes. GEO puts a sample's name before each of the three."""
    matrices = sorted(path.glob("*.mtx*")) if path.is_dir() else [path]
    if len(matrices) != 1:
        raise InputError(f"{path} is a folder with {len(matrices)} matrix.mtx files. Give the path of one table.")
    prefix, files = matrices[0].name.rpartition("matrix")[0], matrices
    for kinds in (["barcodes"], ["features", "genes"]):
        beside = [files[0].with_name(f"{prefix}{kind}.tsv{end}") for kind in kinds for end in ("", ".gz")]
        if not any(file.is_file() for file in beside):
            raise InputError(f"{files[0]} needs {beside[0].name} beside it, for its names. Copy that there too.")
        files.append(next(file for file in beside if file.is_file()))
    return files


def _read_market(path: Path) -> CellMatrix:
    matrix, *named = market_files(path)
    check_entries(str(matrix), mminfo(matrix)[2])
    barcodes, genes = (
        [line.rstrip().split("\t") for line in text_lines(file, read_bytes(file), None, []) if line.strip()]
        for file in map(str, named)
    )
    return _of_cell_ranger(sparse.csr_array(mmread(matrix).T), [cells[0] for cells in barcodes], genes)


def _of_cell_ranger(X: Table, barcodes: list[str], genes: list[Any]) -> CellMatrix:
    var = pd.DataFrame(genes).iloc[:, :3].rename(columns={1: "symbol", 2: "type"}).set_index(0)
    notes = ["Recognised sparse counts from Cell Ranger. The cells are the rows."]
    if "type" in var and 0 < (is_gene := var.pop("type").to_numpy() == "Gene Expression").sum() < len(var):
        notes.append(f"Left out what is no gene expression: {listing(var.index[~is_gene])}.")
        X, var = X[:, np.flatnonzero(is_gene)], var[is_gene]
    return CellMatrix(_compact(X), pd.DataFrame(index=barcodes), var, notes, holds_counts=True)
