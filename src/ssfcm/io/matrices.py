"""Single cells as a Dataset: AnnData, Cell Ranger's files, and FCS."""

import io
import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import mminfo, mmread

from ssfcm.config.table import TableSettings
from ssfcm.io.cell_matrix import CellMatrix
from ssfcm.io.cells import rough_value
from ssfcm.io.dataset import Dataset, Role, described
from ssfcm.io.fcs import FILE, MARKER, fcs_files, read_fcs
from ssfcm.io.labels import labels_of
from ssfcm.io.measurements import design_columns, label_place, matched_features, names_a_column, sources_of
from ssfcm.io.memory import InMemory, as_text
from ssfcm.io.names import ColumnFinder, made_unique
from ssfcm.io.non_measurements import FEATURE_TYPE, GENE_TYPES, aside_note
from ssfcm.io.programs import Program
from ssfcm.io.rows import passing, tested_names
from ssfcm.io.sheets import Samples, Sheet, read_sheet, sheet_about_rows
from ssfcm.io.source import check_cells, check_entries, read_bytes, text_lines
from ssfcm.utils.errors import InputError, listing, unknown_name
from ssfcm.utils.moments import Table, as_dense, dense, stored_values


def read_matrix(path: str, layer: str | None) -> CellMatrix:
    """The matrix of a path that `formats.holds_matrix`."""
    if isinstance(path, InMemory):
        matrix = _of_anndata(path, path.data, layer)
        return replace(matrix, X=matrix.X.copy())  # preparing it overwrites it
    if files := fcs_files(Path(path)):
        if layer is not None:
            raise InputError(f"{path} holds FCS data, which have no layers. Leave out --layer.")
        return read_fcs(files)
    try:
        if any((Path(path) / name).is_file() for name in (".zgroup", "zarr.json")):
            matrix = _read_zarr(path, layer)
        elif Path(path).is_file() and ".mtx" not in Path(path.lower()).suffixes:
            matrix = _read_hdf(path, layer)
        else:
            matrix = _read_market(Path(path))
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


def _anndata(path: str) -> Any:
    try:
        import anndata
    except ImportError as error:
        raise InputError(f"Reading {path} needs anndata. Install it with: pip install 'ssfcm[h5ad]'") from error
    return anndata


def _read_zarr(path: str, layer: str | None) -> CellMatrix:
    with warnings.catch_warnings(action="ignore"):
        return _of_anndata(path, _anndata(path).read_zarr(path), layer)


def _read_hdf(path: str, layer: str | None) -> CellMatrix:
    anndata = _anndata(path)
    import h5py  # which anndata needs too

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
    return CellMatrix(_compact(values), adata.obs, var, notes, Program(values="counts" if layer == "counts" else ""))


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
    if len(names) > 1 and layer is None:
        raise InputError(f"{path} holds counts for several genomes: {listing(names)}. Choose one with --layer.")
    name, notes = _chosen(path, layer or names[0], names)
    group = file[name]
    check_entries(path, len(group["data"]))
    n_genes, n_cells = group["shape"][()]
    X = sparse.csr_array((group["data"][()], group["indices"][()], group["indptr"][()]), shape=(n_cells, n_genes))
    members = ("features/id", "features/name", "features/feature_type", "genes", "gene_names")  # of versions 3 and 2
    genes = [group[member].asstr()[()].tolist() for member in members if member in group]
    matrix = _of_cell_ranger(X, group["barcodes"].asstr()[()].tolist(), list(zip(*genes, strict=True)))
    matrix.notes.extend(notes)
    return matrix


def market_files(path: Path) -> list[Path]:
    """The matrix, the barcodes and the genes. GEO puts a sample's name before each of the three."""
    matrices = sorted(path.glob("*.mtx*")) if path.is_dir() else [path]
    if len(matrices) != 1:
        raise InputError(
            f"{path} is a folder with {len(matrices)} matrix.mtx files and no FCS file. Give the path of one table."
        )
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
    var = pd.DataFrame(genes).iloc[:, :3].rename(columns={1: "symbol", 2: FEATURE_TYPE}).set_index(0)
    notes = ["Recognised sparse counts from Cell Ranger. The cells are the rows."]
    return CellMatrix(_compact(X), pd.DataFrame(index=barcodes), var, notes, Program(values="counts"))


def read_cells(options: TableSettings, needed: Sequence[str] | None) -> tuple[Dataset, Samples]:
    """`needed` names the features, for a model that is already fitted."""
    matrix = read_matrix(options.table, options.layer)
    earlier = [name for name in ("ssfcm", "ssfcm_membership") if name in matrix.obs and name != options.label_column]
    X, obs = matrix.X, matrix.obs.drop(columns=earlier)  # an earlier round's calls tell nothing
    var = matrix.var if FEATURE_TYPE in matrix.var else matrix.var.rename(columns={"feature_type": FEATURE_TYPE})
    if options.transpose:
        X, obs, var = X.T if isinstance(X, np.ndarray) else X.T.tocsr(), var, obs
    if not min(X.shape):
        raise InputError(f"{options.table} is empty. Check that it was saved or exported whole.")
    notes, headings = matrix.notes, _feature_names(var, needed)
    names = made_unique(headings)
    genes = ColumnFinder(names, range(2, len(names) + 2))  # the ids count as the first column

    columns = [("id", as_text(obs.index)), *((str(name), as_text(values)) for name, values in obs.items())]
    apart = [*genes.parts(options.annotation_columns), *filter(None, [options.label_column])]
    apart, tested = (
        [name for name in each if name not in obs and genes.knows(name)] for each in (apart, tested_names(options))
    )
    columns += [(names[k], as_text(pd.Series(dense(X[:, [k]]).ravel()))) for k in genes.several([*apart, *tested])]
    is_stated = names_a_column(options.id_column) and not options.transpose
    id_column = _finder(columns).one(options.id_column or "") if is_stated else 0
    ids = columns[id_column][1]
    joined, sheet = _sheet(matrix, ids, options)
    columns += joined.items()
    finder = _finder(columns)
    label, design = label_place(finder, options), design_columns(finder, options, needed is not None)
    if len(matrix.files) > 1 and options.group_column is None and options.group_pattern is None:
        design[""] = finder.one(FILE)
    carried = [k for k in range(1, len(columns)) if k not in (id_column, label)]
    if carried:
        notes.append(f"Carried along and not clustered: {listing(finder.names[k] for k in carried)}.")

    if needed is None:
        chosen = genes.several(options.columns) or _measured(names, var, notes)
        features = {names[k]: k for k in sorted(set(chosen).difference(genes.several(apart)))}
    else:
        features = matched_features(names, headings, ids, needed, options, "column")
    kept = list(features.values())
    matrix.check_complete([names[k] for k in kept])
    places = None if options.transpose else np.arange(len(ids))
    labels = labels_of(ids, None if label is None else columns[label][1], places, options, notes)
    texts = {finder.names[k]: columns[k][1] for k in sorted({*carried, *design.values()})}
    table = Dataset(
        np.arange(len(ids)),
        described(ids, {Role.LABEL: labels, Role.PLACE: places, **texts}),
        described(list(features), {str(name): as_text(values.iloc[kept]) for name, values in var.items()}),
        sources=sources_of(list(features), [headings[k] for k in kept], options, notes),
        design={name: finder.names[column] for name, column in design.items()},
        categorical=[finder.names[column] for column in finder.several(options.categorical)],
        notes=notes,
        sentences=matrix.sentences,
    )
    table = passing(table, finder, lambda column: columns[column][1], options)
    X = X if kept == list(range(len(names))) else X[:, kept]
    X = _finite(X if len(table.X) == len(ids) else X[table.X], options)
    program = matrix.program if options.program == "auto" else Program()
    return replace(table, X=X), Samples(program, not options.transpose, sheet)


def _finder(columns: Sequence[tuple[str, list[str]]]) -> ColumnFinder:
    return ColumnFinder(made_unique([name for name, _ in columns]), range(1, len(columns) + 1))


def _feature_names(var: pd.DataFrame, needed: Sequence[str] | None) -> list[str]:
    """The index, unless a column such as the genes' symbols has more of the names that a model needs."""
    namings = [as_text(var.index), *(as_text(values) for _, values in var.items() if needed)]
    best = max(namings, key=lambda names: len(set(needed or ()).intersection(names)))
    if best is namings[0]:
        return best
    # scanpy numbers a repeated symbol from its second use: TBCE, TBCE-1.
    repeats = pd.Series(best).groupby(best).cumcount()
    return [f"{name}-{k}" if k else name for name, k in zip(best, repeats, strict=True)]


def _measured(names: list[str], var: pd.DataFrame, notes: list[str]) -> Sequence[int]:
    """Where features are of several types, the genes, or a cytometer's markers."""
    types = as_text(var[FEATURE_TYPE]) if FEATURE_TYPE in var else []
    main = next((kind for kind in (*GENE_TYPES, MARKER) if kind in types), None)
    if main is None:
        return range(len(names))
    if others := {name: kind for name, kind in zip(names, types, strict=True) if kind != main}:
        notes.append(aside_note(others))
    return [k for k, kind in enumerate(types) if kind == main]


def _sheet(matrix: CellMatrix, ids: list[str], options: TableSettings) -> tuple[dict[str, list[str]], Sheet | None]:
    """The sheet has a line for each row or, for FCS data, for each file."""
    if not (matrix.files and options.sample_sheet):
        return sheet_about_rows(ids, options, matrix.notes)
    if options.average_by or options.transpose:
        raise InputError("The events of FCS files cannot be averaged or transposed. Leave out that option.")
    sheet = read_sheet(options.sample_sheet, matrix.files, matrix.notes)
    if unlisted := [name for k, name in enumerate(matrix.files) if k not in sheet.order]:
        raise InputError(f"{sheet.path} has no line for {listing(unlisted)}. Add one, or move the file elsewhere.")
    of_file = matrix.obs[FILE].cat.codes.to_numpy()
    return {name: np.array(cells, dtype=object)[of_file].tolist() for name, cells in sheet.columns.items()}, None


def _finite(X: Table, options: TableSettings) -> Table:
    """With a gap for each number among the --missing-words, and dense if it has gaps."""
    values = stored_values(X)
    for code in map(rough_value, ",".join(options.missing_words).split(",")):
        if not np.isnan(code):
            values[values == code] = np.nan
    if np.isfinite(values.sum()):
        return X
    if np.isinf(values).any():
        raise InputError(f"{options.table} holds infinite values. Correct them, or choose another --layer.")
    return as_dense(X, "A table with gaps") if np.isnan(values).any() else X
