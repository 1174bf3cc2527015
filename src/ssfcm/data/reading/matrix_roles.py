"""The roles in a single-cell file. Only what is known about its rows becomes a frame: the matrix stays as it is."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ssfcm.config.table import TableSettings
from ssfcm.data.reading.cells import grid_kinds
from ssfcm.data.reading.frame import Frame
from ssfcm.data.reading.grid import grid_of_columns
from ssfcm.data.reading.matrices import read_matrix
from ssfcm.data.reading.measurements import Roles, design_columns, matched_features, with_sheet
from ssfcm.data.reading.names import ColumnFinder, made_unique
from ssfcm.data.reading.programs import Program
from ssfcm.errors import InputError, listing
from ssfcm.moments import dense


def read_matrix_roles(options: TableSettings, needed: Sequence[str] | None) -> Roles:
    matrix = read_matrix(options.table, options.layer)
    X, obs, var = matrix.X, matrix.obs, matrix.var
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
    frame = Frame(grid, places, kinds, [name for name, _ in columns], np.arange(1, len(columns) + 1))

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
    label = frame.finder.one(options.label_column) if options.label_column and not options.labels else None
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
