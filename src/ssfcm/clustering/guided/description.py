"""What a fit shows to its user. Each field becomes the fitted attribute of that name, as GuidedFCM documents it."""

from typing import NamedTuple

import numpy as np

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.columns import Categories
from ssfcm.clustering.guided.fitting import Fit
from ssfcm.clustering.guided.geometry import one_hot
from ssfcm.clustering.guided.model import Model
from ssfcm.clustering.guided.pairs import Pairs
from ssfcm.diagnostics.doubtful_labels import doubtful_rows, label_support
from ssfcm.side_information import SideInformation


class ModelDescription(NamedTuple):
    """Arrays have a value for every column of the table, whether or not the model uses it."""

    cluster_centers: Matrix
    feature_weights: Vector
    distance_weights: Vector
    outlier_limits: Vector
    selection: dict[str, Vector]
    m: float
    n_iter: int
    objective: float
    prototypes: Matrix
    prototype_clusters: Indices
    prototype_radii: Vector
    prototype_log_weights: Vector
    feature_locations: Vector
    feature_spreads: Vector
    feature_scales: Vector
    plain_scales: Vector
    axes: Matrix
    axis_stretches: Vector


def describe_model(fit: Fit, cluster_centers: Matrix, categories: Categories | None) -> ModelDescription:
    model, n_columns = fit.model, cluster_centers.shape[1]
    preparation, clusters, columns = model.preparation, model.clusters, model.columns

    prototypes = cluster_centers.copy()  # the means serve in the columns that the model does not use
    prototypes[:, columns] = preparation.invert(fit.prototypes)
    locations, spreads = cluster_centers[0].copy(), np.ones(n_columns)
    locations[columns], spreads[columns] = preparation.scaling
    weights = widened(_feature_weights(model), columns, n_columns)
    return ModelDescription(
        cluster_centers=cluster_centers,
        feature_weights=weights if categories is None else np.bincount(categories.sources, weights),
        distance_weights=model.weights,
        outlier_limits=model.typicality.limits,
        selection=fit.selection,
        m=1 + 1 / clusters.exponent,
        n_iter=fit.mixture.n_iter,
        objective=fit.mixture.objective,
        prototypes=prototypes,
        prototype_clusters=np.arange(len(prototypes)),
        prototype_radii=np.sqrt(clusters.sq_radii),
        prototype_log_weights=clusters.log_weights,
        feature_locations=locations,
        feature_spreads=spreads,
        feature_scales=widened(preparation.factors * fit.relevance, columns, n_columns),
        plain_scales=widened(preparation.factors * model.typicality.plain_scales, columns, n_columns),
        axes=widened(model.axes, columns, n_columns),
        axis_stretches=fit.stretches,
    )


def doubtful_labels(fit: Fit, memberships: Matrix, codes: Indices) -> Indices:
    """Judge each label by the memberships from distances and, where its row was held out, by those it got then."""
    support = label_support(memberships, codes)
    held_out = fit.sample.rows[fit.calibration.rows]
    held_out_support = label_support(fit.calibration.memberships, codes[held_out])
    support[held_out] = np.minimum(support[held_out], held_out_support)
    return doubtful_rows(support)


def impose_side_information(memberships: Matrix, side: SideInformation, with_pairs: bool) -> None:
    """Change memberships from distances, in place, so that they agree with the labels and the pairs."""
    is_labelled = side.labelled
    memberships[is_labelled] = one_hot(side.codes[is_labelled], memberships.shape[1])
    pairs = Pairs(side.must_link, side.cannot_link)
    if with_pairs and len(pairs):
        memberships[pairs.rows] = pairs.enforce(memberships[pairs.rows], is_labelled[pairs.rows])


def widened(values: Matrix, columns: Indices, n_columns: int) -> Matrix:
    """Values for the used columns, with zeros for the others."""
    full = np.zeros((*values.shape[:-1], n_columns))
    full[..., columns] = values
    return full


def _feature_weights(model: Model) -> Vector:
    """Each used column's share of the variance of the centres, in the coordinates of `transform`."""
    contrasts = (model.clusters.centres @ model.axes).var(axis=0) + 1e-12  # one cluster has no contrast
    return contrasts / contrasts.sum()
