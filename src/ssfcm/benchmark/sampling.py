"""Step 2: the folds, labelled rows and pairs of a block of repeats."""

import logging
from functools import partial

import numpy as np

from ssfcm.benchmark.cache import Cache
from ssfcm.benchmark.datasets import StudyData
from ssfcm.benchmark.tasks import Features, SampleTask, Sampling
from ssfcm.model_selection.sampling import Draw, Protocol, make_draws
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import InputError, listing, unknown_name


def sample_block(task: SampleTask, cache: Cache, data: StudyData) -> None:
    compact = np.min_scalar_type(-len(data.classes))
    for series, sampling in task.samplings.items():
        for repeat, amounts in cache.missing(series, task.block).items():
            _check_folds(data, sampling)
            choose = partial(_choose, sampling, data) if sampling.sampler else None
            protocol = Protocol(
                **sampling.model_dump(include={"seed", "dataset", "folds", "side_information", "noise", "unit"}),
                amounts=amounts,
                hidden=_hidden_codes(data, sampling.hide_class, sampling.dataset),
            )
            draws = list(make_draws(data.truth, protocol, range(repeat, repeat + 1), data.groups, choose))
            for amount in amounts:
                folds = (
                    vars(draw) | {"labels": draw.labels.astype(compact)} for draw in draws if draw.amount == amount
                )
                cache.write(series, repeat, amount, folds)
            if repeat == 0 and (warning := small_class_warning(data, sampling.dataset, sampling.folds)):
                logging.getLogger(__name__).warning("%s", warning)


def read_draws(cache: Cache, series: str, repeat: int, amount: float) -> list[Draw]:
    """A draw for each fold."""
    records = cache.read(series, repeat, amount)
    return [Draw(**record | {"labels": record["labels"].astype(np.intp)}) for record in records]


def prepare(X: Matrix, draw: Draw, features: Features, keeps_gaps: bool = False) -> Matrix:
    """All rows as the draw's methods see them: filled, chosen and scaled from its training fold alone."""
    # These load scikit-learn, which random draws and a plain evaluation do without.
    from ssfcm.preprocessing.columns import column_steps, fit_scale

    if features.is_prepared:
        preparation = column_steps(features.top_features, features.scales_columns, keeps_gaps)
        X = preparation.fit(X[draw.train]).transform(X)
    scale = fit_scale(X[draw.train], features.scaling)
    return X if scale is None else scale.transform(X)


def _choose(
    sampling: Sampling, data: StudyData, draw: Draw, codes: Indices, counts: Indices, rng: np.random.Generator
) -> Indices:
    """Ask the study's sampler, which sees the training rows alone."""
    from ssfcm.methods.estimators import import_class

    assert sampling.sampler is not None and sampling.features is not None
    path, X = sampling.sampler.class_path, prepare(data.X, draw, sampling.features)[draw.train]
    rows = np.asarray(import_class(path)(**sampling.sampler.params).sample(X, codes.copy(), counts, rng))
    if (
        rows.dtype.kind not in "iu"
        or rows.ndim != 1
        or not np.isin(rows, np.flatnonzero(codes >= 0)).all()
        or not len(rows)
    ):
        raise InputError(
            f"{path}.sample must return the numbers of rows that have a class in y, "
            f"but returned {listing(rows.flat, 5) or 'none'}."
        )
    return rows


def _check_folds(data: StudyData, sampling: Sampling) -> None:
    known = data.truth >= 0
    n_known, noun = (known.sum(), "rows") if data.groups is None else (len(np.unique(data.groups[known])), "groups")
    if sampling.folds is not None and sampling.folds > n_known:
        raise InputError(
            f"Data set '{sampling.dataset}' has {n_known} labelled {noun}, too few for {sampling.folds} folds. "
            "Lower `folds`."
        )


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
