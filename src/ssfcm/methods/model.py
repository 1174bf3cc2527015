"""A fitted method with the preparation of its table: all that is needed to place new rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ssfcm.config.analysis import AnalysisSettings
from ssfcm.io.dataset import Dataset, Encoding
from ssfcm.knowledge.hierarchy import Hierarchy
from ssfcm.methods.clusters import Clusters
from ssfcm.methods.fitting import FittedMethod
from ssfcm.methods.problem import Batch
from ssfcm.model_selection.calls import FdrCurve, Placement, make_calls, parent_calls
from ssfcm.model_selection.typicality import Typicality
from ssfcm.preprocessing.columns import ColumnScale, MostVariable
from ssfcm.preprocessing.step import Chain
from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.geometry import centroids, evenly_spaced, principal_axes, topped_up
from ssfcm.utils.moments import Table, dense, weighted_means
from ssfcm.utils.side_information import SideInformation

# `where` is not among them: it chose the rows to learn from, and new rows need not have its column.
STORED_OPTIONS = (
    *("transpose", "id_column", "missing_words", "program", "layer"),
    *("repeated_ids", "missing", "min_range", "scale", "batch_column"),
)
_MOST_AXES = 50
_BLOCK_CELLS = 5_000_000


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
    error_rate: float = 0.05
    fdr_curve: FdrCurve | None = None  # of the fitted rows; without it, new rows set their own
    is_void: bool = False  # whether the clusters are no better than noise, so that no row is assigned
    cohort: Mapping[str, Any] | None = None  # the fitted rows in summary, to set new ones beside
    parents: Mapping[str, str] = field(default_factory=dict)  # of each class that has one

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
        if self.clusters.own.place:
            return self._called(self.clusters.ask("place", seen, self._aligned(batch)))
        return self._called(_by_distance(self.clusters, seen, self.centres, self.typicality))

    def place_fitted(self, seen: Table, batch: Batch = None) -> Placement:
        """The same for the rows of the fit, with their priors, and without another pass if the clusterer has them."""
        placed = self.clusters.own.placement_
        return self.place(seen, batch) if placed is None else self._called(placed)

    def _called(self, placed: Placement) -> Placement:
        placed = make_calls(placed, self.fdr_curve, self.error_rate)
        return placed._replace(assigned=placed.assigned & (not self.is_void))

    def calls(self, placed: Placement, unassigned: str) -> NDArray[Any]:
        """The cluster of each assigned row. For any other, the finest parent that it is sure of."""
        calls = np.array(self.cluster_names, dtype=object)[placed.memberships.argmax(axis=1)]
        if not self.parents or self.fdr_curve is None or self.is_void:
            return np.where(placed.assigned, calls, unassigned)
        lineage, parents = Hierarchy(self.parents).lineage, self.parent_names
        members = np.array([[parent in lineage(name) for parent in parents] for name in self.cluster_classes], bool)
        sure_of = parent_calls(placed, members, self.fdr_curve.threshold(self.error_rate))
        return np.where(placed.assigned, calls, np.array([*parents, unassigned], dtype=object)[sure_of])

    @property
    def parent_names(self) -> list[str]:
        """Of the clusters' classes, the finest first."""
        lineage = Hierarchy(self.parents).lineage
        parents = {above for name in self.cluster_classes for above in lineage(name)[1:]}
        return sorted(parents, key=lambda name: (-len(lineage(name)), name))

    def coordinates(self, seen: Table, batch: Batch = None) -> Matrix | None:
        """The rows in the learned metric, if there is one. Of many columns, the leading principal axes are kept."""
        own, estimator = self.clusters.own, self.clusters.estimator
        is_own = own.place is not None and estimator.model_.axes is not None
        if not is_own and self.components is None and self.nonlinear_learner is None:
            return None
        if seen.shape[1] <= _MOST_AXES:
            return estimator.transform(seen, self._aligned(batch)) if is_own else dense(seen)
        points, n_axes = estimator._points(seen, self._aligned(batch)) if is_own else seen, _MOST_AXES
        sample = dense(points[evenly_spaced(np.arange(points.shape[0]), _BLOCK_CELLS // points.shape[1] + n_axes)])
        axes = principal_axes(sample - sample.mean(axis=0), n_axes, n_axes)
        return np.pad(points @ axes.T, ((0, 0), (0, n_axes - len(axes))))

    def _aligned(self, batch: Batch) -> Batch:
        return batch if self.aligns_batches else None

    @property
    def aligns_batches(self) -> bool:
        guided = getattr(self.clusters.estimator, "model_", None)
        return bool(self.options.get("batch_column")) or getattr(guided, "template", None) is not None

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
    options: AnalysisSettings,
    table: Dataset,
    cluster_names: list[str],
    side: SideInformation,
) -> Model:
    """The model of a method that was fitted to the prepared rows X, with this side information."""
    components, nonlinear_learner = None, None
    if fit.metric is not None:
        components = fit.metric.linear_map(X, fit.metric.transform(X))
        nonlinear_learner = type(fit.metric.learner).__name__ if components is None else None
    centres, typicality, curve = np.empty((0, 0)), Typicality(np.empty(0), np.inf), fit.clusters.own.fdr_curve_
    clusters = fit.clusters
    if not clusters.own.place:
        weights = fit.memberships**clusters.own.m_
        private = topped_up(weights, fit.seen)
        centres = centroids(fit.seen, private)
        clusters = clusters.with_centres(centres, (private != weights).any(axis=0))
        typicality = Typicality.of(_distance_to_nearest(fit.seen, centres))
        is_candidate = ~side.labelled if (~side.labelled).any() else side.labelled
        curve = FdrCurve.of(_by_distance(clusters, fit.seen, centres, typicality).error_probabilities[is_candidate])
    return Model(
        options={name: getattr(options, name) for name in STORED_OPTIONS},
        sources=table.sources,
        encoding=table.encoding,
        preparation=preparation,
        components=components,
        scale=fit.scale,
        clusters=clusters,
        cluster_names=cluster_names,
        cluster_classes=[side.classes[code] if code >= 0 else "" for code in fit.cluster_classes],
        named_by_class=fit.grown_from_classes,
        centres=centres,
        typicality=typicality,
        nonlinear_learner=nonlinear_learner,
        error_rate=options.error_rate,
        fdr_curve=curve,
    )


def weighted_centres(X: Table, fit: FittedMethod) -> Matrix:
    """Each cluster's mean of the known values, weighted by membership to the power of the fuzzifier."""
    return weighted_means(X, fit.memberships**fit.clusters.own.m_)


def _by_distance(clusters: Clusters, seen: Matrix, centres: Matrix, typicality: Typicality) -> Placement:
    """For a clusterer that does not place rows itself."""
    memberships, distances = clusters.memberships(seen), _distance_to_nearest(seen, centres)
    outliers = typicality.outliers(distances)
    return Placement(
        memberships, np.where(outliers, 1, 1 - memberships.max(axis=1)), outliers, typicality.levels(distances)
    )


def _distance_to_nearest(seen: Matrix, centres: Matrix) -> Vector:
    return np.nanmin(cdist(seen, centres), axis=1)
