"""The numbers behind a report's optional sections, each at the data set's largest fraction."""

from collections.abc import Iterator, Sequence

import numpy as np

from ssfcm.arrays import Indices, Matrix
from ssfcm.clustering.validity import partition_entropy
from ssfcm.evaluation.fits import with_hidden_class
from ssfcm.evaluation.geometry import principal_components
from ssfcm.pipeline.study.outcomes import StoredClusters
from ssfcm.sampling.draws import Draw

_POWERS = np.arange(10, 101) / 10
_MOST_ROWS_DRAWN = 3000


def entropy(draw: Draw, fit: StoredClusters) -> Iterator[dict[str, float]]:
    """Ceccarelli and Maratea's PEm at each power, and the mean of the rows' largest memberships."""
    if fit.memberships is None:
        return
    memberships = fit.memberships.astype(np.float64)
    if not draw.train.all():
        memberships = memberships[draw.scored[draw.predicted]]
    top = memberships.max(axis=1).mean()
    for power in _POWERS:
        yield {"power": power, "pem": partition_entropy(memberships, power), "top_membership": top}


def view(draw: Draw, fit: StoredClusters, X: Matrix, truth: Indices, show: Sequence[str]) -> dict[str, object]:
    """What the figures of single rows need from the first draw. X is in the method's metric."""
    assert fit.clusters is not None and fit.cluster_classes is not None
    rows = np.unique(np.linspace(0, len(truth) - 1, _MOST_ROWS_DRAWN).astype(int))
    found: dict[str, object] = {
        "truth": truth[rows],
        "clusters": fit.clusters[rows],
        "cluster_classes": with_hidden_class(fit.cluster_classes, draw),
    }
    if {"projections", "projections_3d"} & set(show):
        found["coordinates"], found["variance_shares"] = principal_components(X[rows])
    if "memberships" in show and fit.memberships is not None:
        found["sorted_memberships"] = -np.sort(-fit.memberships[rows], axis=1)
    return found
