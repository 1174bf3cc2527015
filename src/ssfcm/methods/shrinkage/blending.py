"""Learn a metric in each fold, try blends of it with the plain ones, average them by their scores, and say so."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ssfcm.learners.coordinates import Standardised
from ssfcm.methods.shrinkage import metrics
from ssfcm.methods.shrinkage.evidence import Fold, Judge, candidate_weights, fit_told
from ssfcm.methods.shrinkage.metrics import Metric
from ssfcm.utils.arrays import Matrix, Vector

RAW, STANDARDISED = "raw Euclidean", "standardised Euclidean"
LEARNED_SHARES = (0.4, 0.9)  # of each learner, in the blends that are tried
LEARNED_PRIOR = 0.5  # the weight of all those blends together, before any score
ENOUGH_PER_CLASS = 10  # with fewer held-out groups than this for each class, that weight falls in proportion
FOLD_TOL = 1e-3  # the finest tolerance of our own estimators in a fold: what they gain beyond it is lost in the blend
Shares = dict[str, float]  # of each metric in a blend, by name
NOTHING_HELD_OUT = f"The metric is {STANDARDISED}, since holding out any label would leave its class with none."


class Learned(NamedTuple):
    """One learner's metric in each fold; None where it failed."""

    name: str
    by_fold: list[Metric | None]


def learn_by_fold(learner: Any, X: Matrix, table: Standardised, folds: Sequence[Fold]) -> Learned:
    by_fold: list[Metric | None] = []
    for fold in folds:
        try:
            by_fold.append(metrics.learned_metric(fit_told(learner, X, fold.told), X, table))
        except MemoryError:
            raise
        except Exception:  # a fold may leave it too few labels, or no cannot-link
            by_fold.append(None)
    return Learned(type(learner).__name__, by_fold)


def average_shares(candidates: Sequence[Shares], scores: Sequence[Vector], n_classes: int) -> Shares:
    """The mean of the candidates, each weighted by its held-out scores. The two plain metrics come first."""
    n_blends = len(candidates) - 2
    of_blends = LEARNED_PRIOR * (min(1, len(scores[0]) / (ENOUGH_PER_CLASS * n_classes)) if n_classes else 1)
    prior = np.repeat([(1 - of_blends) / 2, of_blends / max(n_blends, 1)], [2, n_blends])
    weights = candidate_weights(np.array(scores), prior)
    names = dict.fromkeys(name for candidate in candidates for name in candidate)
    return {name: float(weights @ [candidate.get(name, 0) for candidate in candidates]) for name in names}


def choose_blend(judge: Judge, table: Standardised, learned: Sequence[Learned]) -> tuple[Shares, metrics.Blend]:
    """The share of each metric by name, and the blend that they make."""
    plain = {RAW: metrics.raw_metric(table), STANDARDISED: metrics.standardised_metric(table)}
    is_wide = table.rows.shape[1] > 2 * len(table.rows)

    def for_trials(metric: Metric) -> Metric:
        return metrics.compressed(metric, table) if is_wide and judge.ignores_rotation else metric

    place = metrics.blended_points if judge.ignores_rotation else metrics.output_points
    tried = {name: for_trials(metric) for name, metric in plain.items()}
    trials = {name: judge.try_plain(metrics.blended_points([(1, metric)], table)) for name, metric in tried.items()}
    base = RAW if trials[RAW].scores.mean() > trials[STANDARDISED].scores.mean() else STANDARDISED
    candidates: list[Shares] = [{name: 1.0} for name in plain]
    scores = [trial.scores for trial in trials.values()]
    for name, by_fold in learned:
        own = [tried[base] if metric is None else for_trials(metric) for metric in by_fold]
        for share in LEARNED_SHARES:
            blends = ([(1 - share, tried[base]), (share, metric)] for metric in own)
            points = (place(blend, table) for blend in blends)
            scores.append(judge.try_learned(points, trials[base].memberships).scores)
            candidates.append({base: 1 - share, name: share})

    shares = average_shares(candidates, scores, len(judge.folds[0].told.classes))

    # The mean of the folds' metrics varies less than one more fit to all the side information would.
    blend: list[tuple[float, Metric]] = [(shares[name], metric) for name, metric in plain.items()]
    for name, by_fold in learned:
        fitted = [metric for metric in by_fold if metric is not None]
        blend += [(shares[name] / len(fitted), metric) for metric in fitted]
    return shares, blend


def describe(shares: Shares, folds: Sequence[Fold], failed: Sequence[str] = ()) -> str:
    largest_first = sorted(shares.items(), key=lambda item: -item[1])
    parts = [f"{share:.0%} {name}" for name, share in largest_first if share > 0.005]
    counts = {"label": sum(len(fold.rows) for fold in folds), "pair": sum(fold.n_pairs for fold in folds)}
    evidence = [f"{count} held-out {kind}{'s' * (count > 1)}" for kind, count in counts.items() if count]
    failures = f" {_joined(failed)} could not be fitted in any fold." if failed else ""
    return f"The metric is {_joined(parts)}, chosen on {_joined(evidence)}.{failures}"


def _joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
