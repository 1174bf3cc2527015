"""Step 3: a metric for each draw, in a form that needs no pickle."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ssfcm.arrays import Matrix
from ssfcm.pipeline.study.fits import attempt, finite, fit_draw, fold_features, solver_facts
from ssfcm.sampling.draws import Draw
from ssfcm.storage.records import Record


def learn_metrics(
    X: Matrix, draws: Sequence[Draw], features: Mapping[str, Any], learner: Mapping[str, Any]
) -> Iterator[Record]:
    for draw, prepared in fold_features(X, draws, features):
        yield attempt(draw, _learn, learner, prepared, draw)


def _learn(learner: Mapping[str, Any], X: Matrix, draw: Draw) -> Record:
    fitted = fit_draw(learner, X, draw)
    embedding = finite(fitted.transform(X.copy()), "transformed rows")
    # A linear map is the smaller thing to store. Any other transformer leaves the transformed rows.
    components: Any = getattr(fitted, "components_", None)
    if np.shape(components) == (embedding.shape[1], X.shape[1]):
        stored = _stored_map(components)
        if np.allclose(apply_metric(stored, X), embedding, rtol=0, atol=1e-12 * np.abs(embedding).max()):
            return stored | solver_facts(fitted)
    return {"embedding": embedding} | solver_facts(fitted)


def _stored_map(components: Any) -> Record:
    if not sparse.issparse(components) and np.count_nonzero(components) > np.size(components) / 2:
        return {"components": np.asarray(components, dtype=np.float64)}
    entries = sparse.coo_array(components)
    return {"entries": entries.data, "places": np.array(entries.coords, dtype=np.int32), "shape": entries.shape}


def apply_metric(metric: Record, X: Matrix) -> Matrix:
    """All rows of a fold in the metric that was stored for it."""
    if "embedding" in metric:
        return metric["embedding"]
    if "components" in metric:
        return X @ metric["components"].T
    return X @ sparse.csr_array((metric["entries"], tuple(metric["places"])), shape=tuple(metric["shape"])).T
