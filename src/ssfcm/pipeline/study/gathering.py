"""The first half of step 5: score a study's cached fits, and gather the numbers behind its optional sections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ssfcm.arrays import Indices, Matrix
from ssfcm.clustering.validity import partition_entropy
from ssfcm.evaluation.fits import score_fit, with_hidden_class
from ssfcm.evaluation.geometry import SUMS, principal_components
from ssfcm.evaluation.study import Design
from ssfcm.pipeline.cache import Cache
from ssfcm.pipeline.study.datasets import StudyData
from ssfcm.pipeline.study.outcomes import StoredClusters, StoredMetric
from ssfcm.pipeline.study.planning import Layout
from ssfcm.pipeline.study.sampling import read_draws
from ssfcm.pipeline.tasks import Features
from ssfcm.sampling import Draw

Row = dict[str, object]
_FACTS = ("status", "converged", "n_iter", "objective", "message", "fit_seconds", "choice", "traceback")
_POWERS = np.arange(10, 101) / 10
_MOST_ROWS_DRAWN = 3000


@dataclass
class Gathered:
    """Rows of tables, in the order of the config, then of fraction, repeat and fold."""

    fits: list[Row] = field(default_factory=list)
    sums_of_squares: list[Row] = field(default_factory=list)
    entropy: list[Row] = field(default_factory=list)
    views: list[Row] = field(default_factory=list)

    def add_dataset(self, dataset: str, design: Design, layout: Layout, cache: Cache, data: StudyData) -> None:
        units = [(repeat, fraction) for fraction in design.fractions for repeat in range(design.repeats)]
        draws = {unit: read_draws(cache, layout.draws, *unit) for unit in units}
        for method, cached in layout.methods.items():
            for repeat, fraction in units:
                fits = [StoredClusters(**record) for record in cache.read(cached.clusters, repeat, fraction)]
                is_described = bool(design.show) and fraction == design.fractions[-1]
                metrics = cache.read(cached.metrics, repeat, fraction) if cached.metrics and is_described else None
                for draw, fit in zip(draws[repeat, fraction], fits, strict=True):
                    place: Row = {"dataset": dataset, "method": method, "fraction": fraction}
                    place |= {"repeat": repeat, "fold": draw.fold}
                    self.fits.append(place | _scored(draw, fit, data))
                    if is_described and fit.status == "ok":
                        metric = StoredMetric(**metrics[draw.fold]) if metrics else None
                        self._describe(place, design, layout.features, data, draw, fit, metric)

    def _describe(
        self,
        place: Row,
        design: Design,
        features: Features,
        data: StudyData,
        draw: Draw,
        fit: StoredClusters,
        metric: StoredMetric | None,
    ) -> None:
        if "sums_of_squares" in design.show and metric and metric.sums:
            self.sums_of_squares.append(place | dict(zip(SUMS, metric.sums, strict=True)))
        if "entropy" in design.show:
            self.entropy += [place | row for row in _entropy(draw, fit)]
        if draw.is_shown:
            from ssfcm.pipeline.study.fitting import prepare  # loads scikit-learn, which a plain study does without

            X = prepare(data.X, draw, features)
            self.views.append(place | _view(draw, fit, metric.apply(X) if metric else X, data.truth, design.show))


def _scored(draw: Draw, fit: StoredClusters, data: StudyData) -> Row:
    row: Row = {name: getattr(fit, name) for name in _FACTS}
    row["n_scored"] = int(draw.scored.sum())
    if draw.hidden_class is not None:
        row["hidden_class"] = data.classes[draw.hidden_class]
    if fit.clusters is not None and fit.cluster_classes is not None:
        row |= score_fit(data.truth, draw, fit.clusters, fit.cluster_classes, fit.memberships)
    return row


def _entropy(draw: Draw, fit: StoredClusters) -> Iterator[dict[str, float]]:
    """Ceccarelli and Maratea's PEm at each power, and the mean of the rows' largest memberships."""
    if fit.memberships is None:
        return
    memberships = fit.memberships.astype(np.float64)
    if not draw.train.all():
        memberships = memberships[draw.scored[draw.predicted]]
    top = memberships.max(axis=1).mean()
    for power in _POWERS:
        yield {"power": power, "pem": partition_entropy(memberships, power), "top_membership": top}


def _view(draw: Draw, fit: StoredClusters, X: Matrix, truth: Indices, show: Sequence[str]) -> dict[str, object]:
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
