"""Trees of our own dataclasses and named tuples, as JSON and arrays. There is no pickle, and a file names no module."""

from dataclasses import fields, is_dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ssfcm.utils.registry import STORED_CLASSES

Arrays = dict[str, NDArray[Any]]
_NAMES = {path: name for name, path in STORED_CLASSES.items()}


class Record(dict[str, Any]):
    """The fields of an object, and the name that its class has in a file."""

    def __init__(self, kind: str, /, **fields: Any) -> None:
        super().__init__(fields)
        self.kind = kind


def flatten(value: Any, arrays: Arrays, path: str) -> Any:
    """`value` in JSON's terms. Its arrays go into `arrays`, each named by its path in the tree."""

    def parts(items: Any) -> dict[str, Any]:
        return {name: flatten(part, arrays, f"{path}.{name}") for name, part in items}

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray):
        arrays[path] = value
        return {"array": path}
    if sparse.issparse(value):
        return {
            "sparse": parts((name, getattr(value.tocsr(), name)) for name in ("data", "indices", "indptr", "shape"))
        }
    if name := _NAMES.get(f"{type(value).__module__}.{type(value).__qualname__}"):
        names = [field.name for field in fields(value)] if is_dataclass(value) else value._fields
        return {"class": name, "fields": parts((name, getattr(value, name)) for name in names)}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"dict": parts(value.items())}
    if type(value) in (list, tuple):
        items = list(parts(enumerate(value)).values())
        return items if isinstance(value, list) else {"tuple": items}
    raise TypeError(f"{path} is a {type(value).__name__}, which cannot be stored. Add it to registry.STORED_CLASSES.")


def unflatten(node: Any, arrays: Arrays) -> Any:
    """The inverse of `flatten`, but with a Record in the place of each object, so that an upgrade can rewrite it."""
    match node:
        case list():
            return [unflatten(item, arrays) for item in node]
        case {"array": path}:
            return arrays[path]
        case {"tuple": items}:
            return tuple(unflatten(items, arrays))
        case {"dict": dict(parts)}:
            return {name: unflatten(part, arrays) for name, part in parts.items()}
        case {"sparse": parts}:
            return checked_sparse(**unflatten({"dict": parts}, arrays))
        case {"class": name, "fields": parts}:
            return Record(name, **unflatten({"dict": parts}, arrays))
        case dict():
            raise ValueError(f"a part is of no known kind: {list(node)}")
    return node


def build(value: Any) -> Any:
    """With an object in the place of each Record."""
    if isinstance(value, dict):
        parts = {name: build(part) for name, part in value.items()}
        return resolve_name(STORED_CLASSES[value.kind])(**parts) if isinstance(value, Record) else parts
    return type(value)(map(build, value)) if isinstance(value, list | tuple) else value


def checked_sparse(data: Any, indices: Any, indptr: Any, shape: tuple[int, int]) -> sparse.csr_array:
    matrix = sparse.csr_array((data, indices, indptr), shape=shape)
    matrix.check_format()  # SciPy would follow a damaged index out of its memory
    return matrix
