"""What steps 3 and 4 share: the features of each fold, and fits whose failure costs only themselves."""

import logging
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from ssfcm.arrays import Matrix
from ssfcm.data.preparation import ColumnPreparation
from ssfcm.methods.estimators import build_estimator, fit_with
from ssfcm.sampling.draws import Draw
from ssfcm.storage.records import Record

_SCALERS = {"standard": StandardScaler, "minmax": MinMaxScaler}
_log = logging.getLogger(__name__)


def scaled(X: Matrix, draw: Draw, scaling: str) -> Matrix:
    """All rows, scaled as the draw's training rows dictate."""
    return X if scaling == "none" else _SCALERS[scaling]().fit(X[draw.train]).transform(X)


def fold_features(X: Matrix, draws: Sequence[Draw], features: Mapping[str, Any]) -> Iterator[tuple[Draw, Matrix]]:
    """Each draw with all rows as its methods see them: prepared and scaled from the training fold alone."""
    for _, of_fold in groupby(draws, key=lambda draw: (draw.repeat, draw.fold)):
        first, *others = of_fold
        prepared = X
        if features["preparation"] is not None:
            prepared = ColumnPreparation(features["preparation"]).fit(X[first.train]).transform(X)
        prepared = scaled(prepared, first, features["scaling"])
        yield from ((draw, prepared) for draw in (first, *others))


def fit_draw(spec: Mapping[str, Any], X: Matrix, draw: Draw, **defaults: Any) -> Any:
    """Fit a method to the training rows and side information of a draw. No other row or label reaches it."""
    labels = draw.labels.copy() if spec["side_information"] != "pairs" and (draw.labels >= 0).any() else None
    must, cannot = draw.must_link.copy(), draw.cannot_link.copy()
    pairs = (None, None) if spec["side_information"] == "labels" else (must, cannot)
    # An estimator that draws from NumPy's global state is then reproducible too, in any size of block.
    np.random.seed(draw.random_state)  # noqa: NPY002
    return fit_with(build_estimator(spec, random_state=draw.random_state, **defaults), X[draw.train], labels, *pairs)


def attempt(draw: Draw, fit: Callable[..., Record], *arguments: Any) -> Record:
    """The record of `fit(*arguments)` with its status (ok, failed or skipped) and whether it converged."""
    if draw.skip_reason:
        return {"status": "skipped", "message": draw.skip_reason}
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            record = fit(*arguments)
    except MemoryError:
        raise  # the machine's fault, not the method's: the job must fail, so that it is retried and not cached
    except Exception as error:
        _log.exception("Failed at repeat %d, fold %d, fraction %g", draw.repeat, draw.fold, draw.fraction)
        return {"status": "failed", "message": f"{type(error).__name__}: {error}"}
    for text in dict.fromkeys(str(warning.message) for warning in caught):
        _log.info("Repeat %d, fold %d, fraction %g: %s", draw.repeat, draw.fold, draw.fraction, text)
    converged = not any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
    return {"status": "ok", "message": "", "converged": converged} | record


def solver_facts(estimator: Any) -> Record:
    """The objective and number of iterations, where the estimator has them as single numbers."""
    found = {name: getattr(estimator, f"{name}_", None) for name in ("objective", "n_iter")}
    return {name: float(value) for name, value in found.items() if isinstance(value, int | float | np.number)}


def finite(values: Any, what: str) -> Matrix:
    array = np.asarray(values.toarray() if hasattr(values, "toarray") else values, dtype=np.float64)
    if not np.isfinite(array).all():
        raise ValueError(f"the {what} hold NaN or infinity")
    return array
