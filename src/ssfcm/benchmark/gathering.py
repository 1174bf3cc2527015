"""The first half of step 5: score a study's cached fits, and gather the numbers behind its optional sections."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product, zip_longest

import numpy as np

from ssfcm.benchmark.cache import Cache
from ssfcm.benchmark.comparison import COUNTS
from ssfcm.benchmark.datasets import StudyData
from ssfcm.benchmark.fits import class_probabilities, score_fit, score_unlabelled, scored_classes
from ssfcm.benchmark.geometry import SUMS, principal_components
from ssfcm.benchmark.outcomes import StoredClusters, StoredMetric
from ssfcm.benchmark.planning import Layout
from ssfcm.benchmark.sampling import prepare, read_draws
from ssfcm.benchmark.study import Design, Study
from ssfcm.benchmark.tasks import Features
from ssfcm.model_selection.sampling import Draw, count_wrong
from ssfcm.model_selection.scores import reliability
from ssfcm.persistence.records import Record
from ssfcm.utils.arrays import Indices

Row = dict[str, object]
_FACTS = ("status", "converged", "n_iter", "objective", "message", "fit_seconds", "choice", "traceback")
_POWERS = np.arange(10, 101) / 10
_MOST_ROWS_DRAWN = 3000


@dataclass
class Gathered:
    """Rows of tables, in the order of the config, then of noise, amount, repeat and fold."""

    study: Study
    cache: Cache
    fits: list[Row] = field(default_factory=list)
    sums_of_squares: list[Row] = field(default_factory=list)
    entropy: list[Row] = field(default_factory=list)
    reliability: list[Row] = field(default_factory=list)
    views: list[Row] = field(default_factory=list)

    def add_dataset(self, dataset: str, layout: Layout, data: StudyData) -> None:
        design = self.study.datasets[dataset]

        @cache
        def draws_of(series: str, amount: float) -> list[Draw]:
            repeats = (read_draws(self.cache, series, repeat, amount) for repeat in range(design.repeats))
            return [replace(draw, groups=data.groups) for folds in repeats for draw in folds]

        def records(series: str, amount: float) -> list[Record]:
            return [fold for repeat in range(design.repeats) for fold in self.cache.read(series, repeat, amount)]

        first_draws = next(iter(layout.methods.values()))[0].draws
        for method, levels in layout.methods.items():
            for (noise, cached), amount in product(zip(design.noise, levels, strict=True), design.amounts):
                shares = [draw.fraction for draw in draws_of(first_draws, amount)]
                fraction = amount if design.unit == "fractions" else round(float(np.mean(shares)), 4)
                cell: Row = {
                    "dataset": dataset,
                    "method": method,
                    "fraction": fraction,
                    "noise": noise,
                    "amount": amount,
                }
                is_described = (noise, amount) == (design.noise[0], design.amounts[-1])
                metrics = records(cached.metrics, amount) if cached.metrics and is_described and design.show else []
                for draw, record, metric in zip_longest(
                    draws_of(cached.draws, amount), records(cached.clusters, amount), metrics
                ):
                    place, fit = cell | {"repeat": draw.repeat, "fold": draw.fold}, StoredClusters(**record)
                    self.fits.append(place | _scored(draw, fit, data, design))
                    if is_described and fit.status == "ok":
                        stored = None if metric is None else StoredMetric(**metric)
                        self._describe(place, layout.features, data, draw, fit, stored)

    def _describe(
        self,
        place: Row,
        features: Features,
        data: StudyData,
        draw: Draw,
        fit: StoredClusters,
        metric: StoredMetric | None,
    ) -> None:
        design = self.study.datasets[str(place["dataset"])]
        if "sums_of_squares" in design.show and metric and metric.sums:
            self.sums_of_squares.append(place | dict(zip(SUMS, metric.sums, strict=True)))
        if "entropy" in design.show:
            self.entropy += [place | row for row in _entropy(draw, fit)]
        if place["dataset"] in self.study.showing("reliability"):
            self.reliability += [place | row for row in _reliability(draw, fit, data.truth, design)]
        if draw.is_shown and design.show:
            self.views.append(place | _view(draw, fit, data, design))
            if {"projections", "projections_3d"} & set(design.show):
                X = prepare(data.X, draw, features)
                coordinates, shares = principal_components((metric.apply(X) if metric else X)[_drawn_rows(data)])
                self.views[-1] |= {"coordinates": coordinates, "variance_shares": shares}


def _classes(draw: Draw, fit: StoredClusters, truth: Indices, design: Design) -> Indices | None:
    assert fit.clusters is not None and fit.cluster_classes is not None
    return (
        None if design.side_information == "pairs" else scored_classes(truth, draw, fit.clusters, fit.cluster_classes)
    )


def _scored(draw: Draw, fit: StoredClusters, data: StudyData, design: Design) -> Row:
    row: Row = {name: getattr(fit, name) for name in _FACTS}
    side = draw.side
    row["n_scored"] = int(draw.scored.sum())
    row["n_drawn"] = int(side.labelled.sum()) + len(side.must_link) + len(side.cannot_link)
    row["n_drawn_wrong"] = count_wrong(side, data.truth[draw.train])
    if draw.hidden_class is not None:
        row["hidden_class"] = data.classes[draw.hidden_class]
    if fit.clusters is not None:
        classes, fitted = _classes(draw, fit, data.truth, design), fit.fitted_clusters
        fitted = fit.clusters if fitted is None else fitted
        row |= {name: getattr(fit, name) for name in COUNTS} | {"n_clusters": len(np.unique(fitted))}
        row |= score_fit(data.truth, draw, fit.clusters, classes, fit.memberships, fit.assigned)
        row |= score_unlabelled(data.truth, draw, fitted, classes)
    return row


def _reliability(draw: Draw, fit: StoredClusters, truth: Indices, design: Design) -> Iterator[Row]:
    classes = _classes(draw, fit, truth, design)
    if classes is not None and fit.clusters is not None and fit.memberships is not None:
        probabilities = class_probabilities(truth, draw, fit.clusters, classes, fit.memberships)
        for number, (n, confidence, right) in enumerate(reliability(truth[draw.scored], probabilities).T):
            yield {"bin": number, "n": n, "confidence": confidence, "accuracy": right}


def _entropy(draw: Draw, fit: StoredClusters) -> Iterator[dict[str, float]]:
    """Ceccarelli and Maratea's PEm at each power, and the mean of the rows' largest memberships."""
    from ssfcm.clustering.validity import partition_entropy  # slow to load, and few studies show it

    if fit.memberships is None:
        return
    memberships = fit.memberships.astype(np.float64)
    if not draw.train.all():
        memberships = memberships[draw.scored[draw.predicted]]
    top = memberships.max(axis=1).mean()
    for power in _POWERS:
        yield {"power": power, "pem": partition_entropy(memberships, power), "top_membership": top}


def _drawn_rows(data: StudyData) -> Indices:
    return np.unique(np.linspace(0, len(data.truth) - 1, _MOST_ROWS_DRAWN).astype(int))


def _view(draw: Draw, fit: StoredClusters, data: StudyData, design: Design) -> Row:
    """What the figures of single rows need from the first draw."""
    assert fit.clusters is not None
    rows, classes = _drawn_rows(data), _classes(draw, fit, data.truth, design)
    found: Row = {
        "truth": data.truth[rows],
        "clusters": fit.clusters[rows],
        "cluster_classes": fit.cluster_classes if classes is None else classes,
    }
    if "memberships" in design.show and fit.memberships is not None:
        found["sorted_memberships"] = -np.sort(-fit.memberships[rows], axis=1)
    return found
