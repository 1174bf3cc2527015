"""Step 2: the folds, labelled rows and pairs of a block of repeats."""

from dataclasses import replace
from functools import partial

import numpy as np

from ssfcm.benchmark.datasets import StudyData, read_dataset
from ssfcm.benchmark.tasks import Features, SampleTask, repeats_of
from ssfcm.model_selection.sampling import Draw, Protocol, make_draws
from ssfcm.persistence.records import read_records, write_records
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import InputError, listing, unknown_name


def sample_block(protocol: object, block: str, data: str, out: str) -> None:
    task, table = SampleTask.parse(protocol), read_dataset(data)
    _check_folds(table, task.folds)
    sampling = Protocol(
        **task.model_dump(include={"seed", "folds", "side_information", "noise", "unit"}),
        dataset=table.name,
        amounts=[task.amount],
        hidden=_hidden_codes(table, task.hide_class),
        hides_half=task.hide_class == "half" and "half" not in table.classes,
    )
    choose = partial(_choose, task, table) if task.sampler else None
    draws = list(make_draws(table.truth, sampling, repeats_of(block), table.groups, choose))
    task.check_sources()
    compact = np.min_scalar_type(-len(table.classes))
    write_records(out, "draws", (vars(draw) | {"labels": draw.labels.astype(compact)} for draw in draws))


def read_draws(path: str, data: StudyData) -> list[Draw]:
    """A draw for each repeat and fold of a block."""
    draws = [Draw(**record) for record in read_records(path, "draws")]
    return [replace(draw, labels=draw.labels.astype(np.intp), groups=data.groups, batch=data.batch) for draw in draws]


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
    task: SampleTask, data: StudyData, draw: Draw, codes: Indices, counts: Indices, rng: np.random.Generator
) -> Indices:
    """Ask the study's sampler, which sees the training rows alone."""
    from ssfcm.methods.estimators import import_class

    assert task.sampler is not None
    path, X = task.sampler.class_path, prepare(data.X, draw, task.features)[draw.train]
    rows = np.asarray(import_class(path)(**task.sampler.params).sample(X, codes.copy(), counts, rng))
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


def _check_folds(data: StudyData, folds: int | None) -> None:
    known = data.truth >= 0
    n_known, noun = (known.sum(), "rows") if data.groups is None else (len(np.unique(data.groups[known])), "groups")
    if folds is not None and folds > n_known:
        raise InputError(
            f"Data set '{data.name}' has {n_known} labelled {noun}, too few for {folds} folds. Lower `folds`."
        )


def small_class_warning(data: StudyData, folds: int | None) -> str | None:
    """A sentence on the classes that some test folds must lack."""
    sizes = np.bincount(data.truth[data.truth >= 0])
    small = [f"'{name}' ({size})" for name, size in zip(data.classes, sizes, strict=True) if size < (folds or 0)]
    if not small:
        return None
    return f"In '{data.name}', some classes have fewer rows than the {folds} folds, and miss some: {listing(small)}."


def _hidden_codes(data: StudyData, hide_class: str | None) -> list[int]:
    if hide_class is None:
        return []
    if hide_class in data.classes:
        return [data.classes.index(hide_class)]
    if hide_class == "half":
        return []
    if hide_class == "each":
        return list(range(len(data.classes)))
    raise InputError(
        f"`hide_class` for '{data.name}': " + unknown_name("class", hide_class, [*data.classes, "each", "half"])
    )
