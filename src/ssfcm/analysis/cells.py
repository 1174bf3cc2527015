"""Results in an AnnData, where scanpy looks for them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ssfcm.analysis.contents import UNASSIGNED
from ssfcm.io.memory import InMemory
from ssfcm.persistence.files import written_whole
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import InputError, listing


def rows_of_cells(adata: Any, memberships: pd.DataFrame, places: Indices | None) -> Indices:
    """Each cell's line of `memberships`, or -1. `places` are those of the lines in the table that was analysed."""
    if adata.isbacked and adata.is_view:
        raise InputError("A view of a file on disk cannot be changed. Give adata.to_memory(), or the whole AnnData.")
    cells, names = adata.obs_names, pd.Index(memberships["id"])
    if memberships.index.nlevels == 1 and memberships.index.astype(str).isin(cells).any():
        names = memberships.index.astype(str)  # the ids may be those of a column
    if places is not None and places.max() < len(cells) and cells[places].equals(names):
        return pd.Index(places).get_indexer(range(len(cells)))
    if not names.isin(cells).any():
        raise InputError(
            f"The AnnData has none of the result's rows. Its cells begin {listing(cells[:3])}, and the "
            f"result's ids {listing(names[:3])}. Give the AnnData that was analysed."
        )
    if names.equals(cells):
        return np.arange(len(cells))
    if not (cells.is_unique and names.is_unique):
        raise InputError("Cells share a name, so they cannot be matched. Call obs_names_make_unique, and run again.")
    return names.get_indexer(cells)


def annotate(
    adata: Any, key: str, memberships: pd.DataFrame, summary: Mapping[str, Any], rows: Indices, points: Matrix | None
) -> None:
    def by_cell(values: Matrix) -> Matrix:
        return np.where(rows[:, None] >= 0, values[rows], np.nan)

    names = [cluster["name"] for cluster in summary["clusters"]]
    shares = by_cell(memberships.iloc[:, 3 : 3 + len(names)].to_numpy(float))
    calls = np.where(rows >= 0, memberships["call"].to_numpy(object)[rows], None)
    parents = sorted(set(memberships["call"]) - {*names, UNASSIGNED})
    adata.obs[key] = pd.Categorical(calls, list(dict.fromkeys([*names, *parents, UNASSIGNED])))
    adata.obs[f"{key}_membership"] = shares.max(axis=1)
    adata.obsm[f"{key}_memberships"] = shares  # an array, since a class's name may be no valid key of a file
    adata.obsm.pop(f"X_{key}", None)  # an earlier round's
    if points is not None:
        adata.obsm[f"X_{key}"] = by_cell(points)
    plain = {name: value for name, value in summary.items() if isinstance(value, str | int | float)}
    adata.uns[key] = plain | {"clusters": names}
    adata.uns.pop(f"{key}_colors", None)


@contextmanager
def copy_of(source: str, path: str | Path) -> Iterator[Any]:
    """Yield a copy of an AnnData or an h5ad file, and then write it to `path`."""
    import anndata

    adata = source.data.to_memory(copy=True) if isinstance(source, InMemory) else anndata.read_h5ad(source)
    yield adata
    with written_whole(path) as partial, anndata.settings.override(allow_write_nullable_strings=True):
        adata.write_h5ad(partial)
