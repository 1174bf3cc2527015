"""The numbers behind a report's optional sections, each at the data set's largest fraction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ssfcm.arrays import Indices, Matrix
from ssfcm.clustering.validity import partition_entropy
from ssfcm.evaluation.fits import cluster_classes
from ssfcm.evaluation.geometry import pair_sums, principal_components
from ssfcm.pipeline.study.learning import apply_metric
from ssfcm.sampling.draws import UNKNOWN, Draw
from ssfcm.storage.records import Record

_POWERS = np.arange(10, 101) / 10
_MOST_ROWS_DRAWN = 3000


@dataclass(frozen=True)
class Fit:
    """One successful fit with all that went into it. `X` is every row, before the metric."""

    draw: Draw
    X: Matrix
    truth: Indices
    metric: Record | None
    clusters: Record

    @property
    def transformed(self) -> Matrix:
        return self.X if self.metric is None else apply_metric(self.metric, self.X)


def sums_of_squares(fits: Sequence[Fit]) -> Iterator[dict[str, Any]]:
    """Table III of Lai et al., for the training rows of each fit that has a learned metric."""
    for fit in fits:
        if fit.metric is not None:
            rows = fit.draw.train & (fit.truth != UNKNOWN)
            sums = *pair_sums(fit.X[rows], fit.truth[rows]), *pair_sums(fit.transformed[rows], fit.truth[rows])
            names = "same_before", "different_before", "same_after", "different_after"
            yield {"repeat": fit.draw.repeat, "fold": fit.draw.fold, **dict(zip(names, sums, strict=True))}


def entropy(fits: Sequence[Fit]) -> Iterator[dict[str, Any]]:
    """Ceccarelli and Maratea's PEm at each power, and the mean of the rows' largest memberships."""
    for fit in fits:
        if "memberships" in fit.clusters:
            memberships = fit.clusters["memberships"].astype(np.float64)
            if not fit.draw.train.all():
                memberships = memberships[fit.draw.scored[fit.draw.predicted]]
            draw = {"repeat": fit.draw.repeat, "fold": fit.draw.fold, "top_membership": memberships.max(axis=1).mean()}
            yield from ({**draw, "power": power, "pem": partition_entropy(memberships, power)} for power in _POWERS)


def view(fit: Fit, show: Sequence[str]) -> Mapping[str, Any]:
    """What the figures of single rows need from the first draw."""
    rows = np.unique(np.linspace(0, len(fit.truth) - 1, _MOST_ROWS_DRAWN).astype(int))
    clusters = fit.clusters["clusters"][rows]
    found = {"truth": fit.truth[rows], "clusters": clusters, "cluster_classes": cluster_classes(fit.draw, fit.clusters)}
    if {"projections", "projections_3d"} & set(show):
        found["coordinates"], found["variance_shares"] = principal_components(fit.transformed[rows])
    if "memberships" in show and "memberships" in fit.clusters:
        found["sorted_memberships"] = -np.sort(-fit.clusters["memberships"][rows], axis=1)
    return found
