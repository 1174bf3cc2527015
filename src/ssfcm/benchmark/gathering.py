"""The first half of step 5: score a study's cached fits, and gather the numbers behind its optional sections."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ssfcm.benchmark.comparison import COUNTS
from ssfcm.benchmark.datasets import StudyData
from ssfcm.benchmark.fits import class_probabilities, score_fit, score_unlabelled, scored_classes
from ssfcm.benchmark.geometry import SUMS, drawn_rows
from ssfcm.benchmark.outcomes import StoredClusters
from ssfcm.benchmark.sampling import read_draws
from ssfcm.benchmark.study import Design, Study
from ssfcm.model_selection.sampling import Draw, count_wrong
from ssfcm.model_selection.scores import reliability
from ssfcm.persistence.records import read_records
from ssfcm.utils.arrays import Indices

Row = dict[str, object]
_FACTS = ("status", "converged", "n_iter", "objective", "message", "fit_seconds", "choice", "traceback")
_POWERS = np.arange(10, 101) / 10


@dataclass
class Gathered:
    """Rows of tables, in the order of the config, then of noise, amount, repeat and fold."""

    study: Study
    fits: list[Row] = field(default_factory=list)
    sums_of_squares: list[Row] = field(default_factory=list)
    entropy: list[Row] = field(default_factory=list)
    reliability: list[Row] = field(default_factory=list)
    checking: list[Row] = field(default_factory=list)
    views: list[Row] = field(default_factory=list)

    def add_dataset(self, data: StudyData, cells: Sequence[dict[str, Any]]) -> None:
        """`cells` are the data set's entries of `StudyTarget.fits`."""
        design, fractions = self.study.datasets[data.name], dict[float, float]()
        draws_in = {path: read_draws(path, data) for path in {path for cell in cells for path in cell["draws"]}}
        for cell in cells:
            draws, amount = [draw for path in cell["draws"] for draw in draws_in[path]], cell["amount"]
            fits = [StoredClusters(**record) for path in cell["clusters"] for record in read_records(path, "clusters")]
            # That of the first method, since a sampler may give each its own.
            share = fractions.setdefault(amount, round(float(np.mean([draw.fraction for draw in draws])), 4))
            about = {key: cell[key] for key in ("dataset", "method", "noise", "amount")}
            about["fraction"] = amount if design.unit == "fractions" else share
            for draw, fit in zip(draws, fits, strict=True):
                place = about | {"repeat": draw.repeat, "fold": draw.fold}
                self.fits.append(place | _scored(draw, fit, data, design))
                self.checking += [place | fit.check] if fit.check else []
                if (cell["noise"], amount) == (design.noise[0], design.amounts[-1]) and fit.status == "ok":
                    self._describe(place, data, draw, fit)

    def _describe(self, place: Row, data: StudyData, draw: Draw, fit: StoredClusters) -> None:
        design = self.study.datasets[data.name]
        if "sums_of_squares" in design.show and fit.sums:
            self.sums_of_squares.append(place | dict(zip(SUMS, fit.sums, strict=True)))
        if "entropy" in design.show:
            self.entropy += [place | row for row in _entropy(draw, fit)]
        if place["dataset"] in self.study.showing("reliability"):
            self.reliability += [place | row for row in _reliability(draw, fit, data.truth, design)]
        if draw.is_shown and design.show:
            self.views.append(place | _view(draw, fit, data, design))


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
    if draw.hidden_classes:
        row["hidden_class"] = "; ".join(data.classes[code] for code in draw.hidden_classes)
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


def _view(draw: Draw, fit: StoredClusters, data: StudyData, design: Design) -> Row:
    """What the figures of single rows need from the first draw."""
    assert fit.clusters is not None
    rows, classes = drawn_rows(len(data.truth)), _classes(draw, fit, data.truth, design)
    found: Row = {
        "truth": data.truth[rows],
        "clusters": fit.clusters[rows],
        "cluster_classes": fit.cluster_classes if classes is None else classes,
    }
    if "memberships" in design.show and fit.memberships is not None:
        found["sorted_memberships"] = -np.sort(-fit.memberships[rows], axis=1)
    if {"projections", "projections_3d"} & set(design.show):
        found |= {"coordinates": fit.coordinates, "variance_shares": fit.variance_shares}
    return found
