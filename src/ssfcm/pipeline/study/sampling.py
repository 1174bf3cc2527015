"""What step 2 leaves: the draws of a block of repeats."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ssfcm.errors import InputError, listing, unknown_name
from ssfcm.pipeline.study.datasets import StudyData
from ssfcm.sampling.draws import Draw, Protocol, make_draws
from ssfcm.storage.records import read_records, write_records


def write_draws(path: str | Path, data: StudyData, settings: Mapping[str, Any], repeats: range) -> None:
    """`settings` are the fields of `Protocol`, with the config's `hide_class` in place of `hidden`."""
    fields = dict(settings)
    protocol = Protocol(hidden=_hidden_codes(data, fields.pop("hide_class"), fields["dataset"]), **fields)
    n_known = np.count_nonzero(data.truth >= 0)
    if protocol.folds is not None and protocol.folds > n_known:
        raise InputError(
            f"Data set '{protocol.dataset}' has {n_known} labelled rows, too few for {protocol.folds} folds. "
            "Lower `folds`."
        )
    if 0 in repeats and (warning := small_class_warning(data, protocol.dataset, protocol.folds)):
        logging.getLogger(__name__).warning("%s", warning)
    compact = np.min_scalar_type(-len(data.classes))
    draws = make_draws(data.truth, protocol, repeats)
    write_records(path, "draws", (vars(draw) | {"labels": draw.labels.astype(compact)} for draw in draws))


def read_draws(path: str | Path) -> list[Draw]:
    return [Draw(**record | {"labels": record["labels"].astype(np.intp)}) for record in read_records(path, "draws")]


def small_class_warning(data: StudyData, dataset: str, folds: int | None) -> str | None:
    """A sentence on the classes that some test folds must lack."""
    sizes = np.bincount(data.truth[data.truth >= 0])
    small = [f"'{name}' ({size})" for name, size in zip(data.classes, sizes, strict=True) if size < (folds or 0)]
    if not small:
        return None
    return (
        f"In '{dataset}', some classes have fewer rows than the {folds} folds and miss some of them: {listing(small)}."
    )


def _hidden_codes(data: StudyData, hide_class: str | None, dataset: str) -> list[int]:
    if hide_class is None:
        return []
    if hide_class in data.classes:
        return [data.classes.index(hide_class)]
    if hide_class == "each":
        return list(range(len(data.classes)))
    raise InputError(f"`hide_class` for '{dataset}': " + unknown_name("class", hide_class, [*data.classes, "each"]))
