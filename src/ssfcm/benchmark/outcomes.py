"""What steps 3 and 4 store for one draw."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ssfcm.persistence.records import read_records
from ssfcm.utils.arrays import Indices, Matrix, Vector


@dataclass(frozen=True, kw_only=True)
class Outcome:
    status: Literal["ok", "failed", "skipped"] = "ok"
    message: str = ""
    traceback: str = ""
    converged: bool | None = None
    fit_seconds: float | None = None
    objective: float | None = None
    n_iter: float | None = None
    choice: str = ""  # what tuning and shrinking chose

    def record(self) -> dict[str, object]:
        return {
            name: value
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray) or value not in (None, "")
        }


@dataclass(frozen=True, kw_only=True)
class StoredMetric(Outcome):
    """A metric in a form that needs no pickle: a dense map, a sparse one, or else the transformed rows."""

    candidate: int = 0  # the place of the tuned values among the method's candidates
    components: Matrix | None = None
    entries: Vector | None = None
    places: Indices | None = None
    shape: tuple[int, int] | None = None
    embedding: Matrix | None = None

    def with_map(self, components: Any) -> Self:
        if not sparse.issparse(components) and np.count_nonzero(components) > components.size / 2:
            return replace(self, components=components)
        entries = sparse.coo_array(components)
        return replace(self, entries=entries.data, places=np.array(entries.coords, np.int32), shape=entries.shape)

    def apply(self, X: Matrix) -> Matrix:
        """All rows of the draw in this metric."""
        if self.embedding is not None:
            return self.embedding
        if self.components is not None:
            return X @ self.components.T
        assert self.places is not None and self.shape is not None
        return X @ sparse.csr_array((self.entries, tuple(self.places)), shape=tuple(self.shape)).T


@dataclass(frozen=True, kw_only=True)
class StoredClusters(Outcome):
    """`clusters` and `memberships` are those of the draw's predicted rows. A crisp clusterer has no memberships."""

    clusters: Indices | None = None
    memberships: Matrix | None = None
    cluster_classes: Indices | None = None
    feature_weights: Vector | None = None
    fitted_clusters: Indices | None = None  # of the training rows, where others are held out
    assigned: NDArray[np.bool_] | None = None  # of the scored rows, from a method that may leave some unassigned
    sums: list[float] | None = None  # of squared distances: see `geometry.SUMS`
    # Of the draw that figures show, the principal components in the method's metric:
    coordinates: Matrix | None = None
    variance_shares: Vector | None = None
    check: dict[str, float | None] | None = None  # see `checking.simulate_round`
    # What the method was really given:
    n_labels: int = 0
    n_pairs: int = 0
    n_wrong: int = 0


def read_metrics(path: str | Path) -> list[StoredMetric]:
    """The metrics in a file of step 3, by repeat and then fold."""
    return [StoredMetric(**record) for record in read_records(path, "metrics")]
