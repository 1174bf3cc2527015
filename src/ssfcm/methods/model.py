"""The model file: all that `ssfcm predict` needs, as arrays and JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from ssfcm import __version__
from ssfcm.arrays import Matrix
from ssfcm.data.preparation import ColumnPreparation
from ssfcm.errors import InputError
from ssfcm.methods.description import distance_to_nearest
from ssfcm.methods.estimators import import_class
from ssfcm.methods.fitting import memberships_of
from ssfcm.registry import CLUSTERERS, LEARNERS
from ssfcm.storage.files import DamagedFileError, read_archive, write_archive

FORMAT_VERSION = 1
# `where` is not among them: it chose the rows to learn from, and new rows need not have its column.
STORED_OPTIONS = (
    *("transpose", "id_column", "missing_words", "floor", "ceiling", "log", "log_offset"),
    *("repeated_ids", "missing", "min_range", "scale", "top_features"),
)
_PREPARATION = ("kept_", "fill_", "centre_", "spread_")
_OF_FITTED_ROWS = ("memberships_", "labels_", "outliers_", "doubtful_labels_")


@dataclass(frozen=True)
class Model:
    options: Mapping[str, Any]
    sources: Mapping[str, str]
    preparation: ColumnPreparation
    components: Any  # the learner's linear map, or None
    clusterer: Any
    cluster_names: list[str]
    named_by_class: bool
    centres: Matrix  # as the clusterer sees the rows; with `outlier_limit`, for one that does not judge outliers
    outlier_limit: float

    def outliers(self, seen: Matrix) -> NDArray[np.bool_]:
        if hasattr(self.clusterer, "predict_outliers"):
            return self.clusterer.predict_outliers(seen)
        return distance_to_nearest(seen, self.centres) > self.outlier_limit

    def predict(self, X: Matrix) -> tuple[Matrix, NDArray[np.bool_]]:
        """The memberships of rows as `read_user_table` gives them, and which of them are outliers."""
        seen = self.preparation.transform(X)
        if self.components is not None:
            seen = seen @ self.components.T
        return memberships_of(self.clusterer, seen), self.outliers(seen)


def _short_name(estimator: Any, table: Mapping[str, str]) -> str | None:
    kind = type(estimator)
    candidates = (name for name, path in table.items() if path.endswith(f".{kind.__name__}"))
    return next((name for name in candidates if import_class(table[name]) is kind), None)


def write_model(path: Path, model: Model, learner: Any) -> None:
    """A method from outside ssfcm is only named, since restoring it would mean importing what a file asks for."""
    clusterer = _short_name(model.clusterer, CLUSTERERS)
    steps = ((learner, LEARNERS), (model.clusterer, CLUSTERERS))
    foreign = [type(step).__name__ for step, table in steps if step is not None and not _short_name(step, table)]
    arrays = {f"preparation.{name}": getattr(model.preparation, name) for name in _PREPARATION}
    arrays |= {"centres": model.centres, "outlier_limit": np.array(model.outlier_limit)}
    scalars = {}
    if not foreign:
        if issparse(model.components):
            sparse = csr_array(model.components)
            arrays |= {
                f"components.{part}": np.asarray(getattr(sparse, part)) for part in ("data", "indices", "indptr")
            }
        elif model.components is not None:
            arrays["components"] = model.components
        for name, value in vars(model.clusterer).items():
            if name.startswith("_") or name in _OF_FITTED_ROWS:
                continue
            if isinstance(value, np.ndarray) and value.dtype.kind != "O":
                arrays[f"clusterer.{name}"] = value
            elif value is None or np.isscalar(value):
                scalars[name] = value.item() if isinstance(value, np.generic) else value
    facts = {
        "written_by": __version__,
        "options": {name: model.options[name] for name in STORED_OPTIONS},
        "columns": list(model.sources.items()),
        "cluster_names": model.cluster_names,
        "named_by_class": model.named_by_class,
        "clusterer": clusterer,
        "clusterer_values": scalars,
        "foreign": foreign,
    }
    write_archive(path, "model", FORMAT_VERSION, facts, arrays)


def read_model(path: str | Path) -> Model:
    try:
        facts, arrays = read_archive(path, "model", FORMAT_VERSION)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the model.npz of `ssfcm cluster`.") from error
    try:
        if not facts["foreign"]:
            model = _restored(facts, arrays)
            memberships, _ = model.predict(np.zeros((1, len(set(model.sources.values())))))
            if memberships.shape[1] != len(model.cluster_names):
                raise ValueError("its clusters and their names differ in number")
            return model
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise DamagedFileError(
            f"{path} is damaged: its parts do not make a model ({error!r}). Restore it or make it again."
        ) from error
    raise InputError(
        f"{path} was fitted with {' and '.join(facts['foreign'])}, which is not part of ssfcm and cannot be restored "
        "from a file. Predict with that estimator in Python, or fit a built-in method."
    )


def _restored(facts: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Model:
    options = {name: facts["options"][name] for name in STORED_OPTIONS}
    preparation = ColumnPreparation(options)
    vars(preparation).update({name: arrays[f"preparation.{name}"] for name in _PREPARATION})
    components = arrays.get("components")
    if "components.data" in arrays:
        data, indices, indptr = (arrays[f"components.{part}"] for part in ("data", "indices", "indptr"))
        sparse = csr_array((data, indices, indptr), shape=(len(indptr) - 1, len(preparation.kept_)))
        sparse.check_format()
        components = sparse
    clusterer = import_class(CLUSTERERS[facts["clusterer"]])()
    stored = {name.removeprefix("clusterer."): value for name, value in arrays.items() if name.startswith("clusterer.")}
    vars(clusterer).update(facts["clusterer_values"] | stored)
    return Model(
        options,
        dict(facts["columns"]),
        preparation,
        components,
        clusterer,
        list(facts["cluster_names"]),
        facts["named_by_class"],
        arrays["centres"],
        float(arrays["outlier_limit"]),
    )
