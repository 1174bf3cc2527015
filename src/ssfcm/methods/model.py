"""A fitted method with the preparation of its table: all that is needed to place new rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssfcm.arrays import Matrix, Vector
from ssfcm.config.table import TableSettings
from ssfcm.data.preparation import ColumnPreparation
from ssfcm.data.user_table import Encoding, UserTable
from ssfcm.diagnostics.typicality import outlier_limits
from ssfcm.methods.clusters import Clusters, ColumnScale
from ssfcm.methods.fitting import FittedMethod
from ssfcm.methods.problem import Batch
from ssfcm.methods.summaries import distance_to_nearest, weighted_centres
from ssfcm.moments import Table

# `where` is not among them: it chose the rows to learn from, and new rows need not have its column.
STORED_OPTIONS = (
    *("transpose", "id_column", "missing_words", "floor", "ceiling", "log", "log_offset"),
    *("repeated_ids", "missing", "min_range", "scale", "top_features", "batch_column"),
    *("program", "layer"),
)
_LEVELS = np.linspace(0, 1, 101)


class Placement(NamedTuple):
    """Where rows fall, by distance alone."""

    memberships: Matrix
    outliers: NDArray[np.bool_]
    typicality: Vector  # NaN from a model of format 1, which lacks what it needs


@dataclass(frozen=True)
class Model:
    options: Mapping[str, object]  # how to read and prepare a new table: the values of STORED_OPTIONS
    sources: Mapping[str, str]  # each column to read, and the feature that it goes into
    encoding: Encoding
    preparation: ColumnPreparation
    components: Any  # the learner's linear map, or None
    scale: ColumnScale | None
    clusters: Clusters
    cluster_names: list[str]
    cluster_classes: list[str]  # the labelled class that each cluster stands for, or ""
    named_by_class: bool
    # For a clusterer that does not judge outliers and typicality itself:
    centres: Matrix  # as the clusterer sees the rows
    outlier_limit: float
    distance_quantiles: Vector  # of the fitted rows, to their nearest centre
    nonlinear_learner: str | None = None  # the class of a learner that `components` cannot stand for

    def see(self, X: Table) -> Table:
        """Rows as `read_user_table` gives them, as the clusterer sees them."""
        seen = self.preparation.transform(X)
        if self.components is not None:
            seen = seen @ self.components.T
        return seen if self.scale is None else self.scale.apply(seen)

    def place(self, seen: Table, batch: Batch = None) -> Placement:
        clusters = self.clusters
        batch = batch if self.options.get("batch_column") else None  # a fit without batches has none to align to
        typicality = np.full(seen.shape[0], np.nan)
        if hasattr(clusters.estimator, "predict_outliers"):
            outliers = clusters.ask("predict_outliers", seen, batch)
            if hasattr(clusters.estimator, "predict_typicality"):
                typicality = clusters.ask("predict_typicality", seen, batch)
        else:
            distances = distance_to_nearest(seen, self.centres)
            outliers = distances > self.outlier_limit
            if len(self.distance_quantiles):
                typicality = 1 - np.interp(distances, self.distance_quantiles, _LEVELS)
        return Placement(clusters.memberships(seen, batch), outliers, typicality)

    def nearest_classes(self, memberships: Matrix) -> list[str]:
        """For each row, the labelled class with most of its membership, even if a new cluster has more."""
        classes = list(dict.fromkeys(filter(None, self.cluster_classes)))
        if not classes:
            return [""] * len(memberships)
        shares = memberships @ (np.array(self.cluster_classes)[:, None] == np.array(classes))
        return [classes[best] if share else "" for best, share in zip(shares.argmax(1), shares.max(1), strict=True)]


def model_of(
    fit: FittedMethod,
    X: Table,
    preparation: ColumnPreparation,
    options: TableSettings,
    table: UserTable,
    cluster_names: list[str],
    classes: NDArray[Any],
) -> Model:
    """The model of a method that was fitted to the prepared rows X, with labels of these classes."""
    components, nonlinear_learner = None, None
    if fit.metric is not None:
        components = fit.metric.linear_map(X, fit.metric.transform(X))
        nonlinear_learner = type(fit.metric.learner).__name__ if components is None else None
    centres, limit, quantiles = np.empty((0, 0)), np.inf, np.empty(0)
    if not hasattr(fit.clusters.estimator, "predict_outliers"):
        centres = weighted_centres(fit.seen, fit)
        distances = distance_to_nearest(fit.seen, centres)
        limit, quantiles = float(outlier_limits(distances)), np.quantile(distances, _LEVELS)
    return Model(
        options={name: getattr(options, name) for name in STORED_OPTIONS},
        sources=table.sources,
        encoding=table.encoding,
        preparation=preparation,
        components=components,
        scale=fit.scale,
        clusters=fit.clusters,
        cluster_names=cluster_names,
        cluster_classes=[classes[code] if code >= 0 else "" for code in fit.cluster_classes],
        named_by_class=fit.grown_from_classes,
        centres=centres,
        outlier_limit=limit,
        distance_quantiles=quantiles,
        nonlinear_learner=nonlinear_learner,
    )
