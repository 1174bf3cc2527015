"""The model file: arrays and JSON, with no pickle. docs/outputs.md describes its members."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from ssfcm import __version__
from ssfcm.methods.clusters import Clusters, finite, restored_clusterer
from ssfcm.methods.estimators import import_class
from ssfcm.methods.model import Model
from ssfcm.persistence.files import DamagedFileError, read_versioned, write_archive
from ssfcm.persistence.model_upgrades import upgraded
from ssfcm.persistence.trees import Arrays, build, flatten
from ssfcm.utils.errors import InputError
from ssfcm.utils.registry import CLUSTERERS

FORMAT_VERSION = 4
_OF_FITTED_ROWS = ("memberships_", "labels_")
_OF_GUIDED = ("model_", "encoder_", "classes_", "feature_weights_", "n_features_in_")


class ForeignModelError(InputError):
    """The file is whole, but only names its estimator."""


def write_model(path: Path, model: Model) -> None:
    """A clusterer from outside ssfcm is only named, since restoring it would mean importing what a file asks for."""
    estimator = model.clusters.estimator
    clusterer = _built_in_name(type(estimator))
    foreign = [name for name in (model.nonlinear_learner, None if clusterer else type(estimator).__name__) if name]
    parts = {field.name: getattr(model, field.name) for field in fields(model) if field.name != "clusters"}
    arrays: Arrays = {}
    facts = {
        "written_by": __version__,
        "foreign": foreign,
        "clusterer": clusterer,
        "model": flatten(parts, arrays, "model"),
        "attributes": flatten({} if foreign else _attributes(estimator), arrays, "clusterer"),
    }
    write_archive(path, "model", FORMAT_VERSION, facts, arrays)


def _built_in_name(kind: type) -> str | None:
    alike = (name for name, path in CLUSTERERS.items() if path.endswith(f".{kind.__name__}"))
    return next((name for name in alike if import_class(CLUSTERERS[name]) is kind), None)


def _attributes(estimator: object) -> dict[str, object]:
    """An estimator's public attributes, without those that describe the fitted rows."""
    if hasattr(estimator, "model_"):
        return {name: getattr(estimator, name) for name in _OF_GUIDED}
    return {name: value for name, value in vars(estimator).items() if name[0] != "_" and name not in _OF_FITTED_ROWS}


def read_model(path: str | Path) -> Model:
    try:
        version, facts, arrays = read_versioned(path, "model", FORMAT_VERSION)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the model.npz of `ssfcm cluster`.") from error
    try:
        if not facts["foreign"]:
            model = _restored(**build(upgraded(version, facts, arrays)))
            _check_predicts(model)
            return model
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        raise DamagedFileError(
            f"{path} is damaged: its parts do not make a model ({error!r}). Restore it or make it again."
        ) from error
    raise ForeignModelError(
        f"{path} was fitted with {' and '.join(facts['foreign'])}, which is not part of ssfcm and cannot be restored "
        "from a file. Predict with that estimator in Python, or fit a built-in method."
    )


def _restored(clusterer: str, attributes: dict[str, Any], **parts: Any) -> Model:
    estimator = restored_clusterer(clusterer, attributes)
    return Model(clusters=Clusters(estimator, estimator.classes_), **parts)


def _check_predicts(model: Model) -> None:
    seen = finite(model.see(np.zeros((1, len(set(model.sources.values()))))), "prepared rows")
    if finite(model.place(seen).memberships, "memberships").shape[1] != len(model.cluster_names):
        raise ValueError("its clusters and their names differ in number")
