"""All that is known of each row, as one matrix: how plausible each cluster is for it (F in Pedrycz's ssFCM)."""

import numpy as np

from ssfcm.utils.arrays import Indices, Mask, Matrix
from ssfcm.utils.side_information import SideInformation


def log_priors(side: SideInformation, n_clusters: int) -> Matrix:
    """(n, n_clusters + 1): for the classes, the new clusters and the background. The last two have a prior of 1."""
    log_prior = log_of_prior(np.ones((len(side.codes), 0)) if side.prior is None else side.prior, n_clusters)
    log_prior[side.labelled] = np.where(side.codes[side.labelled, None] == np.arange(n_clusters + 1), 0, -np.inf)
    return np.asfortranarray(log_prior)


def log_of_prior(of_classes: Matrix, n_clusters: int) -> Matrix:
    """The same from the classes' columns alone."""
    # A label that rules out some classes names the rest, so it rules out what has no name too.
    is_named = (of_classes == 0).any(axis=1) & of_classes.any(axis=1)
    of_others = np.repeat(~is_named[:, None], n_clusters + 1 - of_classes.shape[1], axis=1)
    with np.errstate(divide="ignore"):
        return np.log(np.hstack([of_classes, of_others], dtype=float))


def in_no_class(side: SideInformation) -> Mask:
    """The rows that are known to belong to none of the classes."""
    prior = side.prior
    if prior is None or prior.size == 0:
        return np.zeros(len(side.codes), dtype=bool)
    return ~prior.any(axis=1) & ~side.labelled


def with_labels(side: SideInformation, codes: Indices, n_clusters: int) -> SideInformation:
    """With these codes in the place of the labels. Each of the clusters is then a class."""
    classes = np.arange(n_clusters)
    return SideInformation(classes, codes, side.must_link, side.cannot_link, side.allowed, side.evidence)
