"""What a fit shows to its user. Each field becomes the fitted attribute of that name, as GuidedFCM documents it."""

from typing import NamedTuple

import numpy as np

from ssfcm.clustering.guided.fitting import Fit
from ssfcm.clustering.guided.pairs import Pairs
from ssfcm.model_selection.doubtful_labels import doubtful_rows, label_support
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import one_hot
from ssfcm.utils.side_information import SideInformation


class Description(NamedTuple):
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


def describe(fit: Fit, cluster_centers: Matrix, sources: Indices) -> Description:
    """`sources` has, for each column of the table, the input feature that it encodes."""
    model, n_columns = fit.model, cluster_centers.shape[1]
    scaling, distances, columns = model.scaling, model.distances, model.columns
    of_density, of_kernel, of_size = model.weights

    prototypes = cluster_centers.copy()  # the means serve in the columns that the model does not use
    prototypes[:, columns] = scaling.inverse(fit.prototypes)
    locations, spreads = cluster_centers[0].copy(), np.ones(n_columns)
    locations[columns], spreads[columns] = scaling.locations, scaling.spreads
    contrasts = (distances.prototypes.centres @ model.axes).var(axis=0) + 1e-12  # one cluster has no contrast
    return Description(
        cluster_centers=cluster_centers,
        feature_weights=np.bincount(sources, widened(contrasts / contrasts.sum(), columns, n_columns)),
        distance_weights=np.array([0, of_density, 0, of_kernel, of_size] if len(fit.held_out_rows) else []),
        outlier_limits=np.array([each.limit for each in model.typicality]),
        selection=fit.selection,
        m=float(1 + 1 / (of_density * distances.prototypes.exponent)),
        n_iter=fit.mixture.n_iter,
        objective=fit.mixture.objective,
        prototypes=prototypes,
        prototype_clusters=np.arange(len(prototypes)),
        prototype_radii=np.sqrt(distances.prototypes.sq_radii),
        prototype_log_weights=of_density * distances.prototypes.log_weights + of_size * distances.log_sizes,
        feature_locations=locations,
        feature_spreads=spreads,
        feature_scales=widened(scaling.factors * fit.relevance, columns, n_columns),
        plain_scales=widened(scaling.factors * model.centres.plain_scales, columns, n_columns),
        axes=widened(model.axes, columns, n_columns),
        axis_stretches=fit.stretches,
    )


def doubtful_labels(fit: Fit, memberships: Matrix, codes: Indices) -> tuple[Indices, Matrix]:
    """The rows whose label the measurements contradict, and the memberships that did: held out, where they were."""
    labelled = np.flatnonzero(codes >= 0)
    judged = memberships[labelled]
    judged[np.searchsorted(labelled, fit.held_out_rows)] = fit.held_out_memberships
    doubtful = doubtful_rows(label_support(judged, codes[labelled]))
    return labelled[doubtful], judged[doubtful]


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
