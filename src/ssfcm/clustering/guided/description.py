"""What a fit shows to its user, beyond the memberships."""

import numpy as np

from ssfcm.clustering.guided.fitting import Fit
from ssfcm.clustering.guided.pairs import Pairs
from ssfcm.model_selection.doubtful_labels import doubtful_rows, label_support
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import one_hot
from ssfcm.utils.side_information import SideInformation


def prototypes(fit: Fit, cluster_centers: Matrix) -> Matrix:
    """The robust centres. The means serve in the columns that the model does not use."""
    found = cluster_centers.copy()
    found[np.ix_(fit.model.owners, fit.model.columns)] = fit.model.scaling.inverse(fit.prototypes)
    return found


def column_weights(fit: Fit, n_columns: int) -> Vector:
    """Each column's share of the distances between the centres."""
    contrasts = (fit.model.terms[0].network.centres @ fit.model.axes).var(axis=0) + 1e-12  # one cluster has none
    return widened(contrasts / contrasts.sum(), fit.model.columns, n_columns)


def fuzzifier(fit: Fit) -> float:
    """The m at which Bezdek's rule gives the density's part of the memberships."""
    density = fit.model.terms[0]
    return float(1 + 1 / (density.weight * density.network.coefficients[0, 0]))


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
