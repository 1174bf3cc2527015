"""Read a built-in data set as the catalogue declares it."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssfcm.arrays import Matrix
from ssfcm.data.catalogue import DATASETS, Layout
from ssfcm.errors import InputError, unknown_name


def load(name: str, path: Path | None = None) -> tuple[Matrix, NDArray[Any], list[str]]:
    """Features, a class name per row, and feature names. `path` is the downloaded file, where there is one."""
    if name not in DATASETS:
        raise InputError(unknown_name("data set", name, DATASETS))
    dataset = DATASETS[name]
    if dataset.source is None or dataset.layout is None:
        return _load_bundled(str(dataset.bundled))
    if path is None or not dataset.source.is_at(Path(path)):
        raise InputError(
            f"The data set '{name}' needs the file {dataset.source.file} with SHA-256 {dataset.source.sha256}, "
            f"but {'no path was given' if path is None else f'{path} is missing or holds other bytes'}. "
            f"Download it from {dataset.source.pinned}."
        )
    return read_layout(Path(path), dataset.layout)


def _load_bundled(loader: str) -> tuple[Matrix, NDArray[Any], list[str]]:
    from sklearn import datasets

    bunch = getattr(datasets, loader)()
    names = np.asarray(bunch.target_names, dtype=str)
    return np.asarray(bunch.data, dtype=np.float64), names[bunch.target], [str(name) for name in bunch.feature_names]


def read_layout(path: Path, layout: Layout) -> tuple[Matrix, NDArray[Any], list[str]]:
    import pandas as pd

    shared: dict[str, Any] = {"header": None, "skiprows": layout.header_rows, "dtype": {layout.label: str}}
    if layout.sheet is None:
        table = pd.read_csv(
            path,
            sep=layout.separator,
            decimal=layout.decimal,
            usecols=[*layout.features, layout.label],
            na_values="?",
            encoding="latin-1",
            float_precision="round_trip",
            low_memory=False,
            **shared,
        )
    else:
        table = pd.read_excel(path, sheet_name=layout.sheet, engine="calamine", **shared)
    required = [layout.label, *layout.features] if layout.drop_incomplete_rows else [layout.label]
    table = table.dropna(subset=required)
    X = np.ascontiguousarray(table[list(layout.features)].to_numpy(dtype=np.float64))
    y = np.array([layout.classes.get(label, label) for label in table[layout.label].str.strip()], dtype=str)
    return np.log2(X) if layout.log2 else X, y, list(layout.features.values())
