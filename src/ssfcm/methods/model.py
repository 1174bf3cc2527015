"""A fitted method with the preparation of its table: all that is needed to place new rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ssfcm.arrays import Matrix, Vector
from ssfcm.config.table import TableSettings
from ssfcm.data.user_table import Encoding, UserTable
from ssfcm.diagnostics.typicality import Typicality
from ssfcm.methods.clusters import Clusters
from ssfcm.methods.fitting import FittedMethod
from ssfcm.methods.problem import Batch
from ssfcm.moments import Table, weighted_means
from ssfcm.preprocessing.columns import ColumnScale, MostVariable
from ssfcm.preprocessing.step import Chain

# `where` is not among them: it chose the rows to learn from, and new rows need not have its column.
STORED_OPTIONS = (
    *("transpose", "id_column", "missing_words", "program", "layer"),
    *("repeated_ids", "missing", "min_range", "scale", "batch_column"),
)


class Placement(NamedTuple):
    """Where rows fall, by distance alone."""

    memberships: Matrix
    outliers: NDArray[np.bool_]
    typicality: Vector  # NaN if the model cannot say


@dataclass(frozen=True)
class Model:
    options: Mapping[str, object]  # how to read and prepare a new table: the values of STORED_OPTIONS
    sources: Mapping[str, str]  # each column to read, and the feature that it goes into
    encoding: Encoding
    preparation: Chain
    components: Any  # the learner's linear map, or None
    scale: ColumnScale | None
    clusters: Clusters
    cluster_names: list[str]
    cluster_classes: list[str]  # the labelled class that each cluster stands for, or ""
    named_by_class: bool
    # For a clusterer that does not judge outliers and typicality itself:
    centres: Matrix  # as the clusterer sees the rows
    typicality: Typicality  # of the distance to the nearest of them
    nonlinear_learner: str | None = None  # the class of a learner that `components` cannot stand for

    @property
    def selection(self) -> MostVariable:
        """The first step of `preparation`, which knows the features that are used and their usual values."""
        return cast(MostVariable, self.preparation.steps[0])

    def see(self, X: Table) -> Table:
        """Rows as `read_user_table` gives them, as the clusterer sees them."""
        seen = self.preparation.transform(X)
        if self.components is not None:
            seen = seen @ self.components.T
        return seen if self.scale is None else self.scale.transform(seen)

    def place(self, seen: Table, batch: Batch = None) -> Placement:
        clusters = self.clusters
        batch = batch if self.options.get("batch_column") else None  # a fit without batches has none to align to
        typicality = np.full(seen.shape[0], np.nan)
        if hasattr(clusters.estimator, "predict_outliers"):
            outliers = clusters.ask("predict_outliers", seen, batch)
            if hasattr(clusters.estimator, "predict_typicality"):
                typicality = clusters.ask("predict_typicality", seen, batch)
        else:
            distances = _distance_to_nearest(seen, self.centres)
            outliers, typicality = self.typicality.outliers(distances), self.typicality.levels(distances)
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
    preparation: Chain,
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
    centres, typicality = np.empty((0, 0)), Typicality(np.empty(0), np.inf)
    if not hasattr(fit.clusters.estimator, "predict_outliers"):
        centres = weighted_centres(fit.seen, fit)
        typicality = Typicality.of(_distance_to_nearest(fit.seen, centres))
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
        typicality=typicality,
        nonlinear_learner=nonlinear_learner,
    )


def weighted_centres(X: Table, fit: FittedMethod) -> Matrix:
    """Each cluster's mean of the known values, weighted by membership to the power of the fuzzifier."""
    return weighted_means(X, fit.memberships ** getattr(fit.clusters.estimator, "m_", 2))


def _distance_to_nearest(seen: Matrix, centres: Matrix) -> Vector:
    return np.nanmin(cdist(seen, centres), axis=1)
