"""The one way to name clusters after classes."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from ssfcm.utils.arrays import Indices
from ssfcm.utils.side_information import UNLABELLED


def match_clusters(clusters: Indices, labels: Indices, n_clusters: int, expect_new: bool = False) -> Indices:
    """The class of each cluster: the one-to-one match that most labelled rows agree with.

    Parameters
    ----------
    clusters, labels : (n,) the cluster number and the class code of each labelled row.
    n_clusters : the number of clusters, those without a labelled row included.
    expect_new : whether a cluster left over is a new class. Otherwise it takes the commonest label among its rows.

    Returns
    -------
    (n_clusters,) class codes, with -1 for a cluster that stands for no labelled class.
    """
    classes, codes = np.unique(labels, return_inverse=True)
    matched = np.full(n_clusters, UNLABELLED)
    if len(classes) == 0:
        return matched
    counts = np.zeros((n_clusters, len(classes)))
    np.add.at(counts, (clusters, codes), 1)
    if not expect_new:
        matched = np.where(counts.any(axis=1), classes[counts.argmax(axis=1)], UNLABELLED)
    rows, columns = linear_sum_assignment(counts, maximize=True)
    matched[rows] = classes[columns]
    return matched
