"""The model file: arrays and JSON, with no pickle. docs/outputs.md describes its members."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from ssfcm import __version__
from ssfcm.data.counts import CountModel
from ssfcm.data.preparation import ColumnPreparation
from ssfcm.data.user_table import Encoding
from ssfcm.errors import InputError
from ssfcm.methods.clusters import Clusters, ColumnScale
from ssfcm.methods.estimators import import_class
from ssfcm.methods.model import Model
from ssfcm.registry import CLUSTERERS
from ssfcm.storage.files import DamagedFileError, read_archive, write_archive

FORMAT_VERSION = 2
_PREPARATION = ("kept_", "fill_", "scatter_", "centre_", "spread_", "loadings_")
_SPARSE_PARTS = ("data", "indices", "indptr")
_OF_FITTED_ROWS = ("memberships_", "labels_", "outliers_", "doubtful_labels_", "typicality_")

Arrays = dict[str, NDArray[Any]]


class _Facts(TypedDict):
    written_by: str
    options: Mapping[str, object]
    columns: list[tuple[str, str]]
    counts: Any  # the fields of a CountModel, or None
    categories: dict[str, list[str]]
    lowest: float | None
    cluster_names: list[str]
    cluster_classes: list[str]
    named_by_class: bool
    keeps_form: bool
    clusterer: str | None  # its built-in name
    clusterer_values: dict[str, object]
    foreign: list[str]  # the classes that cannot be restored


def write_model(path: Path, model: Model) -> None:
    """A clusterer from outside ssfcm is only named, since restoring it would mean importing what a file asks for."""
    estimator = model.clusters.estimator
    clusterer = _built_in_name(type(estimator))
    foreign = [name for name in (model.nonlinear_learner, None if clusterer else type(estimator).__name__) if name]
    arrays = {f"preparation.{name}": getattr(model.preparation, name) for name in _PREPARATION}
    arrays |= {"centres": model.centres, "outlier_limit": np.array(model.outlier_limit)}
    arrays["distance_quantiles"] = model.distance_quantiles
    scalars: dict[str, object] = {}
    if not foreign:
        scalars, fitted_arrays = _attributes(estimator)
        arrays |= _metric_arrays(model) | {f"clusterer.{name}": value for name, value in fitted_arrays.items()}
    facts = _Facts(
        written_by=__version__,
        options=model.options,
        columns=list(model.sources.items()),
        counts=None if model.encoding.counts is None else vars(model.encoding.counts),
        categories=model.encoding.categories,
        lowest=model.encoding.lowest,
        cluster_names=model.cluster_names,
        cluster_classes=model.cluster_classes,
        named_by_class=model.named_by_class,
        keeps_form=model.preparation.keeps_form,
        clusterer=clusterer,
        clusterer_values=scalars,
        foreign=foreign,
    )
    write_archive(path, "model", FORMAT_VERSION, facts, arrays)


def _built_in_name(kind: type) -> str | None:
    alike = (name for name, path in CLUSTERERS.items() if path.endswith(f".{kind.__name__}"))
    return next((name for name in alike if import_class(CLUSTERERS[name]) is kind), None)


def _attributes(estimator: object) -> tuple[dict[str, object], Arrays]:
    """An estimator's public scalars and arrays, without those that describe the fitted rows."""
    scalars: dict[str, object] = {}
    arrays: Arrays = {}
    for name, value in vars(estimator).items():
        if name.startswith("_") or name in _OF_FITTED_ROWS:
            continue
        if isinstance(value, np.ndarray) and value.dtype.kind != "O":
            arrays[name] = value
        elif value is None or np.isscalar(value):
            scalars[name] = value.item() if isinstance(value, np.generic) else value
    return scalars, arrays


def _metric_arrays(model: Model) -> Arrays:
    arrays: Arrays = {}
    if issparse(model.components):
        arrays |= {f"components.{part}": np.asarray(getattr(model.components, part)) for part in _SPARSE_PARTS}
    elif model.components is not None:
        arrays["components"] = model.components
    if model.scale is not None:
        arrays |= {"scale.centre": model.scale.centre, "scale.spread": model.scale.spread}
    return arrays


def read_model(path: str | Path) -> Model:
    try:
        facts, arrays = read_archive(path, "model", FORMAT_VERSION)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the model.npz of `ssfcm cluster`.") from error
    try:
        if not facts["foreign"]:
            model = _restored(*_migrated(facts, arrays))
            _check_predicts(model)
            return model
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise DamagedFileError(
            f"{path} is damaged: its parts do not make a model ({error!r}). Restore it or make it again."
        ) from error
    raise InputError(
        f"{path} was fitted with {' and '.join(facts['foreign'])}, which is not part of ssfcm and cannot be restored "
        "from a file. Predict with that estimator in Python, or fit a built-in method."
    )


def _check_predicts(model: Model) -> None:
    preparation = model.preparation
    if not all(np.isfinite(getattr(preparation, name)).all() for name in _PREPARATION):
        raise ValueError("its preparation holds NaN or infinity")
    memberships = model.place(model.see(np.zeros((1, len(set(model.sources.values())))))).memberships
    if memberships.shape[1] != len(model.cluster_names):
        raise ValueError("its clusters and their names differ in number")


def _migrated(facts: Any, arrays: Arrays) -> tuple[_Facts, Arrays]:
    """The members of format 2, with neutral values for those that a file of format 1 lacks."""
    is_class = [facts["named_by_class"] and not re.fullmatch(r"new_\d+", name) for name in facts["cluster_names"]]
    classes = [name if known else "" for name, known in zip(facts["cluster_names"], is_class, strict=True)]
    absent = {"distance_quantiles": np.empty(0), "preparation.scatter_": np.zeros(len(arrays["preparation.kept_"]))}
    absent["preparation.loadings_"] = np.empty((0, len(arrays["preparation.kept_"])))
    neutral = {"cluster_classes": classes, "keeps_form": False, "counts": None, "categories": {}, "lowest": None}
    return neutral | facts, absent | arrays


def _restored(facts: _Facts, arrays: Arrays) -> Model:
    preparation = ColumnPreparation(keeps_form=facts["keeps_form"])
    vars(preparation).update({name: arrays[f"preparation.{name}"] for name in _PREPARATION})
    components: Any = arrays.get("components")
    if "components.data" in arrays:
        data, indices, indptr = (arrays[f"components.{part}"] for part in _SPARSE_PARTS)
        components = csr_array((data, indices, indptr), shape=(len(indptr) - 1, len(preparation.kept_)))
        components.check_format()
    estimator = import_class(CLUSTERERS[str(facts["clusterer"])])()
    stored = {name.removeprefix("clusterer."): value for name, value in arrays.items() if name.startswith("clusterer.")}
    if any(value.dtype.kind == "f" and np.isnan(value).any() for name, value in stored.items() if "center" in name):
        raise ValueError("its centres hold NaN")
    vars(estimator).update(facts["clusterer_values"] | stored)
    return Model(
        options=dict(facts["options"]),
        sources=dict(facts["columns"]),
        encoding=Encoding(
            CountModel(**facts["counts"]) if facts["counts"] else None, facts["categories"], facts["lowest"]
        ),
        preparation=preparation,
        components=components,
        scale=ColumnScale(arrays["scale.centre"], arrays["scale.spread"]) if "scale.centre" in arrays else None,
        clusters=Clusters(estimator, estimator.classes_),
        cluster_names=list(facts["cluster_names"]),
        cluster_classes=list(facts["cluster_classes"]),
        named_by_class=facts["named_by_class"],
        centres=arrays["centres"],
        outlier_limit=float(arrays["outlier_limit"]),
        distance_quantiles=arrays["distance_quantiles"],
    )
