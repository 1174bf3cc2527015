"""The model files of ssfcm 0.1 (format 1) and 0.2 (format 2), as today's models."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ssfcm.io.dataset import Encoding
from ssfcm.methods.clusters import Clusters, restored_clusterer
from ssfcm.methods.model import STORED_OPTIONS, Model
from ssfcm.methods.old_guided import Guided01, Guided02
from ssfcm.model_selection.typicality import Typicality
from ssfcm.persistence.trees import Arrays, checked_sparse
from ssfcm.preprocessing.categories import OneHot
from ssfcm.preprocessing.columns import ColumnScale, Dense, MostVariable
from ssfcm.preprocessing.counts import CountNormaliser
from ssfcm.preprocessing.gaps import GapFiller
from ssfcm.preprocessing.step import Chain, Step
from ssfcm.preprocessing.undetected import absent_from_conditions
from ssfcm.preprocessing.values import Clip, Log
from ssfcm.utils.arrays import Matrix


def migrated_model(version: int, facts: dict[str, Any], arrays: Arrays) -> Model:
    if version == 1:
        facts, arrays = _as_format_2(facts, arrays)
    stored = {name.removeprefix("clusterer."): value for name, value in arrays.items() if name.startswith("clusterer.")}
    attributes = facts["clusterer_values"] | stored
    if facts["clusterer"] == "guided":
        estimator: Any = Guided01(attributes) if version == 1 else Guided02(attributes)
    else:
        estimator = restored_clusterer(facts["clusterer"], attributes)
    components: Any = arrays.get("components")
    if "components.data" in arrays:
        data, indices, indptr = (arrays[f"components.{part}"] for part in ("data", "indices", "indptr"))
        components = checked_sparse(data, indices, indptr, (len(indptr) - 1, len(arrays["preparation.kept_"])))
    scale = None
    if "scale.centre" in arrays:
        scale = ColumnScale(centre=arrays["scale.centre"], spread=arrays["scale.spread"])
    categories = [OneHot(name, levels) for name, levels in facts["categories"].items()]
    return Model(
        options={name: value for name, value in facts["options"].items() if name in STORED_OPTIONS},
        sources=dict(facts["columns"]),
        encoding=Encoding(_value_steps(facts), categories),
        preparation=_column_steps(facts, arrays),
        components=components,
        scale=scale,
        clusters=Clusters(estimator, estimator.classes_),
        cluster_names=list(facts["cluster_names"]),
        cluster_classes=list(facts["cluster_classes"]),
        named_by_class=facts["named_by_class"],
        centres=arrays["centres"],
        typicality=Typicality(arrays["distance_quantiles"], float(arrays["outlier_limit"])),
    )


def _as_format_2(facts: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """With neutral values for the members that format 1 lacks."""
    names, n_kept = facts["cluster_names"], len(arrays["preparation.kept_"])
    classes = [name if facts["named_by_class"] and not re.fullmatch(r"new_\d+", name) else "" for name in names]
    neutral = {"cluster_classes": classes, "keeps_form": False, "counts": None, "categories": {}, "lowest": None}
    empty = {"preparation.scatter_": np.zeros(n_kept), "preparation.loadings_": np.empty((0, n_kept))}
    return neutral | facts, {"distance_quantiles": np.empty(0), **empty, **arrays}


def _value_steps(facts: dict[str, Any]) -> Chain:
    options, steps = facts["options"], list[Step]()
    if counts := facts["counts"]:
        vectors = [np.array(counts[name]) for name in ("trend", "reference", "sizes")]
        steps.append(CountNormaliser(not len(counts["sizes"]), False, counts["total"], *vectors))
    if limits := {name: options[name] for name in ("floor", "ceiling") if options[name] is not None}:
        steps.append(Clip(**limits))
    if options["log"] is not None:
        steps.append(Log(options["log"], options["log_offset"] or 0))
    return Chain([*steps, _Undetected02(options["missing"], facts["lowest"])])


def _column_steps(facts: dict[str, Any], arrays: Arrays) -> Chain:
    names = ("kept", "fill", "scatter", "centre", "spread", "loadings")
    kept, fill, scatter, centre, spread, loadings = (arrays[f"preparation.{name}_"] for name in names)
    steps: list[Step] = [MostVariable(kept=kept, centres=fill, spreads=scatter)]
    steps += [] if facts["keeps_form"] else [Dense(), GapFiller(fill, scatter, loadings)]
    return Chain([*steps, ColumnScale(centre=centre, spread=spread)])


@dataclass(eq=False)
class _Undetected02(Step):
    """Without a sample sheet, 0.2 took any three neighbouring samples for a condition."""

    missing: str
    lowest: float | None

    def transform(
        self,
        X: Matrix,
        conditions: Sequence[str] | None = None,
        absent: Any = False,
        are_intensities: bool = False,
        samples_are_rows: bool = True,
        **about: Any,
    ) -> Matrix:
        if self.missing not in ("low", "auto") or not isinstance(X, np.ndarray):
            return X
        gaps = np.isnan(X) & ~np.asarray(absent)
        turned = gaps.T if samples_are_rows else gaps
        if self.missing == "low":
            turned = gaps
            low = gaps.copy()
        elif conditions and (are_intensities or self.lowest is not None):
            low = absent_from_conditions(turned, conditions)
        elif are_intensities and turned.shape[1] > 3:
            starts = sliding_window_view(turned, 3, axis=1).all(axis=2)
            low = sliding_window_view(np.pad(starts, ((0, 0), (2, 2))), 3, axis=1).any(axis=2)
        else:
            return X
        turned &= low & ~turned.all(axis=1, keepdims=True)
        return np.where(gaps, np.fmin.reduce(X, axis=None) if self.lowest is None else self.lowest, X)
