"""Maps of the rows: principal components, or the user's own from a key of `obsm` or from two columns."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ssfcm.config.analysis import AnalysisSettings
from ssfcm.io.cells import rough_value
from ssfcm.io.dataset import Dataset
from ssfcm.io.memory import InMemory
from ssfcm.io.names import ColumnFinder
from ssfcm.utils.arrays import Matrix
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.geometry import MOST_AXES, in_working_precision, scaled_pca
from ssfcm.utils.moments import means_and_spreads

_UMAP = re.compile(r"(x_)?umap", re.IGNORECASE)
_UMAP_COLUMN = re.compile(r"(x_)?umap[ _.-]?[12]", re.IGNORECASE)
MADE_HERE = ("pca", "tsne")


class Embedding(NamedTuple):
    axes: list[str]
    points: Matrix  # NaN for a row that it lacks


def _asked(options: AnalysisSettings) -> list[str]:
    names = options.embedding
    return [part.strip() for part in names[0].split(",")] if len(names) == 1 else names


def embedding_columns(options: AnalysisSettings) -> list[str]:
    """To be carried along, and never clustered."""
    return names if len(names := _asked(options)) == 2 else []


def read_embedding(table: Dataset, options: AnalysisSettings) -> Embedding | None:
    """What --embedding names or, by default, the file's UMAP if it has one."""
    asked, carried = _asked(options), list(table.annotations)
    stored = _stored_maps(options) if len(asked) < 2 else {}
    if not asked:
        columns = sorted(filter(_UMAP_COLUMN.fullmatch, carried))
        asked = [*filter(_UMAP.fullmatch, stored)][:1] or (columns if len(columns) == 2 else ["pca"])
    keys = [key for key in stored if key.casefold() in (asked[0].casefold(), f"x_{asked[0].casefold()}")]
    if len(asked) == 2:
        axes = [carried[ColumnFinder(carried, ()).one(name)] for name in asked]
        points = np.array([[rough_value(cell) for cell in table.annotations[name]] for name in axes]).T
    elif keys:
        axes = [f"{keys[0].removeprefix('X_').upper()} {axis}" for axis in (1, 2)]
        plane, places = stored[keys[0]], table.input_rows  # which rows that were averaged do not have
        points = (plane.groupby(level=0).mean().reindex(table.ids) if places is None else plane.iloc[places]).to_numpy()
    elif len(asked) == 1 and asked[0].casefold() in MADE_HERE:
        return None
    else:
        raise InputError(
            f"{options.table} has no map '{','.join(asked)}'. Give --embedding two columns, as in x,y, or one of "
            f"{listing([*stored, *MADE_HERE], 30)}."
        )
    if np.isfinite(points).all(axis=1).any():
        return Embedding(axes, np.where(np.isfinite(points), points, np.nan))
    if options.embedding:
        raise InputError(f"--embedding {','.join(asked)} gives no row two numbers. Name another map.")
    return None


def _stored_maps(options: AnalysisSettings) -> dict[str, Any]:
    """The first two columns of each entry of `obsm` that has them, as a DataFrame indexed by id."""
    source = options.table
    if options.transpose or not (
        source.is_anndata if isinstance(source, InMemory) else source.lower().endswith(".h5ad")
    ):
        return {}
    import h5py
    from anndata.io import read_elem

    if isinstance(source, InMemory):
        obs, entries = source.data.obs, dict(source.data.obsm)
    else:
        with h5py.File(source) as file:
            group = file.get("obsm")
            names = group if isinstance(group, h5py.Group) else ()
            entries = {name: read_elem(group[name]) for name in names if options.embedding or _UMAP.fullmatch(name)}
            obs = read_elem(file["obs"]) if entries else None
    planes = {name: pd.DataFrame(values).iloc[:, :2] for name, values in entries.items() if _is_table(values)}
    return {
        name: pd.DataFrame(plane.to_numpy(float, na_value=np.nan), obs.get(options.id_column, obs.index).astype(str))
        for name, plane in planes.items()
        if all(dtype.kind in "iuf" for dtype in plane.dtypes)
    }


def _is_table(values: Any) -> bool:
    return isinstance(values, np.ndarray | pd.DataFrame) and values.ndim == 2 and values.shape[1] > 1


def principal_components(X: Matrix, n_components: int = 3) -> tuple[Matrix, Matrix]:
    """Coordinates on the leading components, and each one's share of the variance. Those past the rank are zero."""
    centred = X - means_and_spreads(X)[0]
    centred[~np.isfinite(centred)] = 0
    centred /= max(centred.max(), -centred.min()) or 1
    scores = scaled_pca(in_working_precision(centred), np.ones(X.shape[1]), MOST_AXES)[1][:, :n_components]
    lengths = np.linalg.norm(scores := scores.astype(np.float64), axis=0)
    # The side on which the farthest row lies is the positive one, so that a map does not flip between runs.
    scores *= np.sign(scores[np.abs(scores).argmax(axis=0), np.arange(len(lengths))]) * (lengths > 1e-7 * lengths[0])
    absent = n_components - len(lengths)
    shares = np.sum(scores**2, axis=0) / max(np.vdot(centred, centred), lengths @ lengths, 1)
    return np.pad(scores, ((0, 0), (0, absent))), np.pad(shares, (0, absent))
