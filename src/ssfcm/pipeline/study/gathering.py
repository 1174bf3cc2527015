"""The first half of step 5: read a study's cached fits, and score each against the true classes."""

from dataclasses import dataclass, field

from ssfcm.evaluation.fits import score_fit
from ssfcm.evaluation.geometry import SUMS
from ssfcm.evaluation.study import Design
from ssfcm.pipeline.cache import Cache
from ssfcm.pipeline.study import evidence
from ssfcm.pipeline.study.datasets import StudyData
from ssfcm.pipeline.study.layout import Layout
from ssfcm.pipeline.study.outcomes import StoredClusters, StoredMetric
from ssfcm.pipeline.study.sampling import read_draws
from ssfcm.pipeline.tasks import Features
from ssfcm.sampling.draws import Draw

Row = dict[str, object]
_FACTS = ("status", "converged", "n_iter", "objective", "message", "fit_seconds", "choice", "traceback")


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
            self.entropy += [place | row for row in evidence.entropy(draw, fit)]
        if draw.is_shown:
            from ssfcm.pipeline.study.folds import prepare  # loads scikit-learn, which a plain study does without

            X = prepare(data.X, draw, features)
            self.views.append(
                place | evidence.view(draw, fit, metric.apply(X) if metric else X, data.truth, design.show)
            )


def _scored(draw: Draw, fit: StoredClusters, data: StudyData) -> Row:
    row: Row = {name: getattr(fit, name) for name in _FACTS}
    row["n_scored"] = int(draw.scored.sum())
    if draw.hidden_class is not None:
        row["hidden_class"] = data.classes[draw.hidden_class]
    if fit.clusters is not None and fit.cluster_classes is not None:
        row |= score_fit(data.truth, draw, fit.clusters, fit.cluster_classes, fit.memberships)
    return row
