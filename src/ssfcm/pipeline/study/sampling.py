"""Step 2: the folds, labelled rows and pairs of a block of repeats."""

import logging
from dataclasses import replace

import numpy as np

from ssfcm.errors import InputError, listing, unknown_name
from ssfcm.pipeline.cache import Cache
from ssfcm.pipeline.study.datasets import StudyData
from ssfcm.pipeline.tasks import SampleTask
from ssfcm.sampling import Draw, Protocol, make_draws


def sample_block(task: SampleTask, cache: Cache, data: StudyData) -> None:
    sampling = task.sampling
    known = data.truth >= 0
    n_known, noun = (known.sum(), "rows") if data.groups is None else (len(np.unique(data.groups[known])), "groups")
    if sampling.folds is not None and sampling.folds > n_known:
        raise InputError(
            f"Data set '{sampling.dataset}' has {n_known} labelled {noun}, too few for {sampling.folds} folds. "
            "Lower `folds`."
        )
    if task.block.first == 0 and (warning := small_class_warning(data, sampling.dataset, sampling.folds)):
        logging.getLogger(__name__).warning("%s", warning)
    hidden = _hidden_codes(data, sampling.hide_class, sampling.dataset)
    protocol = Protocol(
        sampling.seed, sampling.dataset, [], sampling.folds, sampling.side_information, sampling.noise, hidden
    )
    compact = np.min_scalar_type(-len(data.classes))
    for repeat, fractions in cache.missing(task.draws, task.block).items():
        for fraction in fractions:
            draws = make_draws(
                data.truth, replace(protocol, fractions=[fraction]), range(repeat, repeat + 1), data.groups
            )
            records = (vars(draw) | {"labels": draw.labels.astype(compact)} for draw in draws)
            cache.write(task.draws, repeat, fraction, records)


def read_draws(cache: Cache, series: str, repeat: int, fraction: float) -> list[Draw]:
    """A draw for each fold."""
    records = cache.read(series, repeat, fraction)
    return [Draw(**record | {"labels": record["labels"].astype(np.intp)}) for record in records]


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
