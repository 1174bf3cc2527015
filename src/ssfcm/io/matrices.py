"""Single-cell files, and the roles in them. Only what is known about the rows becomes a frame."""

import io
import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from scipy.io import mminfo, mmread

from ssfcm.config.table import TableSettings
from ssfcm.io.cells import grid_kinds
from ssfcm.io.frame import Frame
from ssfcm.io.grid import grid_of_columns
from ssfcm.io.measurements import Roles, design_columns, label_place, matched_features, with_sheet
from ssfcm.io.memory import InMemory
from ssfcm.io.names import ColumnFinder, made_unique
from ssfcm.io.programs import Program
from ssfcm.io.source import check_cells, check_entries, read_bytes, text_lines
from ssfcm.utils.errors import Caution, InputError, listing, unknown_name
from ssfcm.utils.moments import Table, dense


@dataclass(frozen=True)
class CellMatrix:
    X: Table
    obs: pd.DataFrame  # about the rows, which its index names
    var: pd.DataFrame  # about the columns
    notes: list[str]
    holds_counts: bool = False


def read_matrix(path: str, layer: str | None) -> CellMatrix:
    """The matrix of a path that `formats.holds_matrix`."""
    if isinstance(path, InMemory):
        matrix = _of_anndata(path, path.data, layer)
        return replace(matrix, X=matrix.X.copy())  # preparing it overwrites it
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
        import anndata
        import h5py
    except ImportError as error:
        raise InputError(f"Reading {path} needs anndata. Install it with: pip install 'ssfcm[h5ad]'") from error
    stored = path if h5py.is_hdf5(path) else io.BytesIO(read_bytes(path))
    with h5py.File(stored) as file:
        if "obs" not in file:
            return _read_cell_ranger(path, file, layer)
    with warnings.catch_warnings(action="ignore"):  # of old layouts and repeated names, which are no fault here
        adata = anndata.read_h5ad(stored, backed="r" if stored is path else None)  # X stays on disk unless it is chosen
    try:
        return _of_anndata(path, adata, layer)
    finally:
        adata.file.close()


def _of_anndata(source: str, adata: Any, layer: str | None) -> CellMatrix:
    choices = {name: (values, None) for name, values in adata.obsm.items()}
    # Newer anndata lists X as the layer None, even in a file that has no X.
    choices |= {name: (adata.layers[name], adata.var) for name in adata.layers if name}
    if adata.raw is not None:
        choices["raw"] = adata.raw.X, adata.raw.var
    if "X" in adata.file if adata.isbacked else adata.X is not None:
        choices["X"] = adata.X, adata.var
    elif layer is None:
        raise InputError(f"{source} has no matrix X. Choose another with --layer: {listing(choices) or 'it has none'}.")
    layer, notes = _chosen(source, layer or "X", choices)
    values, var = choices[layer]
    if len(values.shape) != 2:
        raise InputError(f"'{layer}' of {source} has {len(values.shape)} dimensions. Choose a --layer that is a table.")
    if var is None:
        var = pd.DataFrame(index=getattr(values, "columns", [f"{layer} {k + 1}" for k in range(values.shape[1])]))
    if words := [name for name, kind in getattr(values, "dtypes", {}).items() if kind.kind not in "biuf"]:
        raise InputError(f"'{layer}' of {source} holds text, in {listing(words)}. Choose a --layer of numbers.")
    if isinstance(values, pd.DataFrame):
        values = values.to_numpy(float, na_value=np.nan)
    if hasattr(values, "to_memory"):
        check_entries(source, len(values.group["data"]))
        values = values.to_memory()
    elif not sparse.issparse(values):
        check_cells(source, *values.shape)
    return CellMatrix(_compact(values), adata.obs, var, notes, holds_counts=layer == "counts")


def _chosen(source: str, layer: str, names: Collection[str]) -> tuple[str, list[str]]:
    """The layer, and a note on the others."""
    if layer not in names:
        raise InputError(unknown_name("layer", layer, names))
    others = [name for name in names if name != layer]
    return layer, [f"Read '{layer}' of {source}; --layer chooses among {listing(others)}."] if others else []


def _read_cell_ranger(path: str, file: Any, layer: str | None) -> CellMatrix:
    """Version 2 has a matrix for each genome, and CellBender puts other groups beside its matrix."""
    names = [name for name in file if f"{name}/barcodes" in file]
    if not names:
        raise ValueError("no group has barcodes")
    name, notes = _chosen(path, layer or names[0], names)
    group = file[name]
    check_entries(path, len(group["data"]))
    n_genes, n_cells = group["shape"][()]
    X = sparse.csr_array((group["data"][()], group["indices"][()], group["indptr"][()]), shape=(n_cells, n_genes))
    members = ("features/id", "features/name", "features/feature_type", "genes", "gene_names")  # of versions 3 and 2
    genes = [group[member].asstr()[()].tolist() for member in members if member in group]
    matrix = _of_cell_ranger(X, group["barcodes"].asstr()[()].tolist(), list(zip(*genes, strict=True)))
    matrix.notes.extend(notes if layer else map(Caution, notes))
    return matrix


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


def read_matrix_roles(options: TableSettings, needed: Sequence[str] | None) -> Roles:
    matrix = read_matrix(options.table, options.layer)
    earlier = [name for name in ("ssfcm", "ssfcm_membership") if name in matrix.obs and name != options.label_column]
    X, obs, var = matrix.X, matrix.obs.drop(columns=earlier), matrix.var  # an earlier round's calls tell nothing
    if options.transpose:
        X, obs, var = X.T if isinstance(X, np.ndarray) else X.T.tocsr(), var, obs
    if not min(X.shape):
        raise InputError(f"{options.table} is empty. Check that it was saved or exported whole.")
    headings = [str(name) for name in var.index]
    names = made_unique(headings)
    genes = ColumnFinder(names, range(2, len(names) + 2))  # the ids count as the first column

    columns = [("id", pa.array([str(name) for name in obs.index]))]
    columns += [(str(name), pa.array(_as_text(values))) for name, values in obs.items()]
    tested = [re.split("[!<>=]", test)[0] for test in options.where]
    apart = [*genes.parts(options.annotation_columns), *filter(None, [options.label_column])]
    apart, tested = ([name for name in asked if name not in obs and genes.knows(name)] for asked in (apart, tested))
    columns += [(names[k], pa.array(dense(X[:, [k]]).ravel())) for k in genes.several([*apart, *tested])]
    grid = grid_of_columns(options.table, columns)
    grid.notes += matrix.notes
    places, kinds = grid.places[1:], grid_kinds(grid, options.missing_words)[1:]
    grid_rows = None if options.transpose else np.arange(1, len(obs) + 1)
    frame = Frame(grid, places, kinds, [name for name, _ in columns], np.arange(1, len(columns) + 1), grid_rows)

    id_column = frame.finder.get(options.id_column or "id") or 0
    if options.id_column not in (None, "none") and not options.transpose:
        frame.finder.one(options.id_column)
    ids = frame.text(id_column)
    frame, sheet = with_sheet(frame, ids, options, of_rows=True)
    if needed is None:
        features = sorted(set(genes.several(options.columns) or range(len(names))).difference(genes.several(apart)))
        kept_names = [names[k] for k in features]
    else:
        matched = matched_features(names, headings, needed, options, "column")
        kept_names, features = list(matched), list(matched.values())
    if features != list(range(len(names))):
        X = X[:, features]
    label = label_place(frame, options)
    annotations = [k for k in range(1, len(frame.headings)) if k not in (id_column, label)]
    if annotations:
        grid.notes.append(f"Carried along and not clustered: {listing(frame.names[k] for k in annotations)}.")
    return Roles(
        frame=frame,
        ids=ids,
        names=kept_names,
        headings=[headings[k] for k in features],
        annotations=annotations,
        label=label,
        descriptions={str(name): _as_text(values.iloc[features]) for name, values in var.items()},
        design=design_columns(frame, options, needed is not None),
        categorical=list(frame.finder.several(options.categorical)),
        program=Program(values="counts" if matrix.holds_counts and options.program == "auto" else ""),
        sheet=sheet,
        samples_are_rows=not options.transpose,
        matrix=X,
    )


def _as_text(values: pd.Series) -> list[str]:
    return ["" if is_gap else text for text, is_gap in zip(values.astype(str), values.isna(), strict=True)]
