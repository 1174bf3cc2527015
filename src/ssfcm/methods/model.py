"""A fitted method with the preparation of its table: all that is needed to place new rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssfcm.arrays import Matrix
from ssfcm.clustering.outliers import outlier_limits
from ssfcm.config.table import TableSettings
from ssfcm.data.preparation import ColumnPreparation
from ssfcm.methods.clusters import Clusters, ColumnScale
from ssfcm.methods.fitting import FittedMethod
from ssfcm.methods.summaries import distance_to_nearest, weighted_centres

# `where` is not among them: it chose the rows to learn from, and new rows need not have its column.
STORED_OPTIONS = (
    *("transpose", "id_column", "missing_words", "floor", "ceiling", "log", "log_offset"),
    *("repeated_ids", "missing", "min_range", "scale", "top_features"),
)


@dataclass(frozen=True)
class Model:
    options: Mapping[str, object]  # how to read and prepare a new table: the values of STORED_OPTIONS
    sources: Mapping[str, str]  # each column to read, and the feature that it goes into
    preparation: ColumnPreparation
    components: Any  # the learner's linear map, or None
    scale: ColumnScale | None
    clusters: Clusters
    cluster_names: list[str]
    named_by_class: bool
    centres: Matrix  # as the clusterer sees the rows; with `outlier_limit`, for one that does not judge outliers
    outlier_limit: float
    nonlinear_learner: str | None = None  # the class of a learner that `components` cannot stand for

    def outliers(self, seen: Matrix) -> NDArray[np.bool_]:
        if hasattr(self.clusters.estimator, "predict_outliers"):
            return self.clusters.estimator.predict_outliers(seen)
        return distance_to_nearest(seen, self.centres) > self.outlier_limit

    def see(self, X: Matrix) -> Matrix:
        """Rows as `read_user_table` gives them, as the clusterer sees them."""
        seen = self.preparation.transform(X)
        if self.components is not None:
            seen = seen @ self.components.T
        return seen if self.scale is None else self.scale.apply(seen)

    def predict(self, X: Matrix) -> tuple[Matrix, NDArray[np.bool_]]:
        """The memberships of new rows, and which of them are outliers."""
        seen = self.see(X)
        return self.clusters.memberships(seen), self.outliers(seen)


def model_of(
    fit: FittedMethod,
    X: Matrix,
    preparation: ColumnPreparation,
    options: TableSettings,
    sources: Mapping[str, str],
    cluster_names: list[str],
) -> Model:
    """The model of a method that was fitted to the prepared rows X."""
    components, nonlinear_learner = None, None
    if fit.metric is not None:
        components = fit.metric.linear_map(X, fit.metric.transform(X))
        nonlinear_learner = type(fit.metric.learner).__name__ if components is None else None
    centres = weighted_centres(fit.seen, fit)
    return Model(
        options={name: getattr(options, name) for name in STORED_OPTIONS},
        sources=sources,
        preparation=preparation,
        components=components,
        scale=fit.scale,
        clusters=fit.clusters,
        cluster_names=cluster_names,
        named_by_class=fit.grown_from_classes,
        centres=centres,
        outlier_limit=float(outlier_limits(distance_to_nearest(fit.seen, centres))),
        nonlinear_learner=nonlinear_learner,
    )
