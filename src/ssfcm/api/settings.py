"""The keywords of `analyse` and `predict` as settings, with tables in memory in the place of files."""

import os
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pydantic import ValidationError

from ssfcm.config.base import first_fault
from ssfcm.config.table import TableSettings
from ssfcm.io.memory import InMemory
from ssfcm.utils.errors import InputError, listing, unknown_name

Options = TypeVar("Options", bound=TableSettings)


def settings_of(kind: type[Options], data: Any, options: Mapping[str, Any]) -> Options:
    if unknown := sorted(options.keys() - (kind.model_fields.keys() - {"table"})):
        raise InputError(unknown_name("option", unknown[0], kind.model_fields.keys() - {"table"}))
    given = {name: value for name, value in options.items() if value is not None} | {"table": _table(data)}
    if isinstance(given.get("pairs"), list | tuple):
        given["pairs"] = pd.DataFrame(given["pairs"]).add_prefix("column ")
    given |= {key: InMemory.of(f"{key}=", value) for key, value in given.items() if isinstance(value, pd.DataFrame)}
    for key in given.keys() & {"markers", "hierarchy", "reference"}:
        if isinstance(given[key], Mapping | pd.Series) or hasattr(type(given[key]), "obs_names"):
            given[key] = InMemory.of(f"{key}=", given[key])
    held: dict[str, Any] = {key: value for key, value in given.items() if isinstance(value, InMemory)}
    if (labels := options.get("labels")) is not None:
        is_in_memory = isinstance(given["table"], InMemory) and not given.get("transpose")
        index = given["table"].row_index if is_in_memory else None
        sources = labels if isinstance(labels, list) and all(map(_is_source, labels)) else [labels]
        given["labels"] = held["labels"] = [_label_source(source, index) for source in sources]
    try:
        return kind.model_validate(given).model_copy(update=held)  # validation would make plain text of them
    except ValidationError as error:
        raise InputError("{}: {}".format(*first_fault(error))) from None


def _table(data: Any) -> Any:
    if isinstance(data, str | os.PathLike):
        return data
    if isinstance(data, np.ndarray) and data.ndim == 2:
        data = pd.DataFrame(data).add_prefix("x").rename_axis("id")
    source = InMemory.of(f"the {type(data).__name__}", data)
    if not (isinstance(data, pd.DataFrame) or source.is_anndata):
        raise InputError(f"The data must be a path, a DataFrame, a 2-D array or an AnnData, not a {source[4:]}.")
    return source


def _is_source(item: Any) -> bool:
    """Whether an item of a list holds labels, and is not one row's label."""
    return (isinstance(item, str) and os.path.isfile(item)) or isinstance(item, os.PathLike) or _is_collection(item)


def _is_collection(item: Any) -> bool:
    return isinstance(item, pd.DataFrame | pd.Series | Mapping | list | np.ndarray)


def _label_source(labels: Any, index: pd.Index | None) -> str:
    """A file, a table keyed by id, or a list with a label for each row of `index`, which need not hold the ids."""
    if isinstance(labels, str | os.PathLike):
        return os.fspath(labels)
    if isinstance(labels, pd.DataFrame):
        return InMemory.of("labels=", labels)
    if not isinstance(labels, pd.Series | Mapping):
        if index is None or np.shape(labels) != index.shape:
            raise InputError("labels must have one entry for each row in memory, or be a Series or dict keyed by id.")
        labels = pd.Series(list(labels), index, dtype=object)
    labels = pd.Series(labels).astype(object)
    is_known = labels.index.isin([] if index is None else index)
    if is_known.any() and not is_known.all() and labels.index.dtype.kind in "iu":
        raise InputError(f"labels has keys that the DataFrame's index lacks: {listing(labels.index[~is_known])}.")
    if index is None or not (is_known.any() and is_known.all()):
        return InMemory.of("labels=", pd.DataFrame({"id": labels.index.astype(str), "label": labels.to_numpy()}))
    if not labels.index.equals(index):
        if not labels.index.is_unique:
            raise InputError("labels names a row more than once. Keep one label for each.")
        if (shared := index[index.duplicated()].intersection(labels.dropna().index)).size:
            raise InputError(
                f"labels names {listing(shared, 5)}, and several rows have that index. Give a label or None for each "
                "row, or make the index unique."
            )
        labels = labels.reindex(index)
    return InMemory.of("labels=", ["" if pd.isna(label) else str(label).strip() for label in labels])
