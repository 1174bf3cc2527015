"""What steps 3 and 4 share: each draw as a problem to fit, and fits whose failure costs only themselves."""

import logging
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from time import perf_counter
from typing import TypeVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ssfcm.arrays import Matrix
from ssfcm.data.preparation import ColumnPreparation
from ssfcm.methods.clusters import fit_scale
from ssfcm.methods.estimators import keeps_form
from ssfcm.methods.method import Method
from ssfcm.methods.problem import Problem, part
from ssfcm.pipeline.cache import Cache
from ssfcm.pipeline.study.datasets import StudyData
from ssfcm.pipeline.study.outcomes import Outcome
from ssfcm.pipeline.study.sampling import read_draws
from ssfcm.pipeline.tasks import Features, FitTask
from ssfcm.sampling.draws import Draw
from ssfcm.side_information import SideInformation

_log = logging.getLogger(__name__)
T = TypeVar("T", bound=Outcome)


def prepare(X: Matrix, draw: Draw, features: Features, keeps_gaps: bool = False) -> Matrix:
    """All rows as the draw's methods see them: filled, chosen and scaled from its training fold alone."""
    if features.is_users_table:
        preparation = ColumnPreparation(features.top_features, features.scales_columns, keeps_gaps)
        X = preparation.fit(X[draw.train]).transform(X)
    scale = fit_scale(X[draw.train], features.scaling)
    return X if scale is None else scale.apply(X)


def prepared_draws(
    task: FitTask, cache: Cache, data: StudyData, method: Method, repeat: int, fractions: Sequence[float]
) -> Iterator[tuple[Draw, Matrix]]:
    """The draws of a repeat, fold by fold, each with its prepared rows."""
    by_fraction = [read_draws(cache, task.draws, repeat, fraction) for fraction in fractions]
    for of_fold in zip(*by_fraction, strict=True):
        prepared = prepare(data.X, of_fold[0], task.features, keeps_form(method))
        for draw in of_fold:
            yield replace(draw, groups=data.groups, batch=data.batch), prepared


def problem_of(draw: Draw, X: Matrix) -> Problem:
    """The training rows and side information of a draw. No other row or label reaches a method."""
    side = SideInformation(np.arange(draw.labels.max() + 1), draw.labels, draw.must_link, draw.cannot_link)
    groups, batch = part(draw.groups, draw.train), part(draw.batch, draw.train)
    return Problem(
        X[draw.train], side, draw.n_clusters, draw.random_state, draw.hidden_class is not None, groups, batch
    )


def attempt(kind: type[T], draw: Draw, fit: Callable[[], T]) -> T:
    """The outcome of a fit, with its time and whether it converged, or else why there is none."""
    if draw.skip_reason:
        return kind(status="skipped", message=draw.skip_reason)
    place = f"repeat {draw.repeat}, fold {draw.fold}, fraction {draw.fraction:g}"
    started = perf_counter()
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            outcome = fit()
    except MemoryError:
        raise  # the machine's fault, not the method's: the job must fail, so that it is retried and not cached
    except Exception as error:
        _log.exception("Failed at %s", place)
        return kind(status="failed", message=f"{type(error).__name__}: {error}", traceback=traceback.format_exc())
    seconds = perf_counter() - started
    for text in dict.fromkeys(str(warning.message) for warning in caught):
        _log.info("At %s: %s", place, text)
    converged = not any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
    return replace(outcome, converged=converged, fit_seconds=seconds)


def solver_fact(estimator: object, name: str) -> float | None:
    """An attribute such as `n_iter_`, where the estimator has it as a single number."""
    value = getattr(estimator, name, None)
    return float(value) if isinstance(value, int | float | np.number) else None
