"""Whether the labels and pairs helped, and how many of the unlabelled rows are likely to be right."""

from collections.abc import Callable
from math import ceil, floor
from typing import Literal, NamedTuple, TypedDict

import numpy as np
import pandas as pd
from scipy.stats import norm

from ssfcm.analysis.cross_validation import Answers, HeldOut, cross_validate
from ssfcm.analysis.refits import Refitter
from ssfcm.methods.fitting import FittedMethod
from ssfcm.methods.problem import Problem
from ssfcm.model_selection.significance import LEVEL
from ssfcm.utils.arrays import Indices, Vector

FEWEST_GROUPS = 6  # below this, not even a clean sweep is convincing
_N_FLIPS = 10_000
EASIER_RANK, EASIER_LEVEL = 0.6, 0.01
Verdict = Literal["helped", "no_clear_difference", "worse", "not_tested"]
LEAST_GAIN = 0.02  # a smaller one does not matter, however sure it is

Comparison = TypedDict(
    "Comparison",
    {
        "kind": str,  # labels or pairs
        "n": int,  # of them that were held out
        "n_groups": int,  # in which they were held out, which are the independent cases
        "with": float,  # the share that came out right with the side information
        "without": float,
        "scale": str,  # the plain scale on which the unaided side did better
        "chance_with": float,  # for labels, guessing the largest class; for pairs, random rows in the same clusters
        "chance_without": float,
        "gained": int,
        "lost": int,
        "p": float,  # one-sided, for the difference in the direction that was found
        "p_chance": float,  # one-sided, for the aided side against chance
        "verdict": Verdict,
    },
)


class Expectation(TypedDict):
    """The share of unlabelled rows expected to be in the right class, and its 95% interval."""

    accuracy: float
    low: float
    high: float


def gain(comparison: Comparison) -> float:
    """How much further above chance the aided side is."""
    return (comparison["with"] - comparison["chance_with"]) - (comparison["without"] - comparison["chance_without"])


def leading(comparisons: list[Comparison]) -> Comparison | None:
    """The comparison that decides the verdict: the larger one, so that two tests give no second chance."""
    return max(comparisons, key=lambda comparison: comparison["n_groups"], default=None)


def compare(held_out: HeldOut) -> list[Comparison]:
    """A comparison for the labels and one for the pairs, where there are enough to compare."""
    comparisons = []
    if len(np.unique(held_out.row_units)) >= FEWEST_GROUPS and len(np.unique(held_out.truth)) > 1:
        comparisons.append(_compare_labels(held_out))
    if len(np.unique(held_out.pair_units)) >= FEWEST_GROUPS:
        comparisons.append(_compare_pairs(held_out))
    return comparisons


def _compare_labels(held_out: HeldOut) -> Comparison:
    """By each row's nearest class, so that it tests the labels, and not the search for new clusters."""
    truth, shares = held_out.truth, held_out.aided.class_shares
    guess = np.full(len(truth), np.bincount(truth).max() / len(truth))
    unaided = {scale: (answers.nearest_classes == truth, guess) for scale, answers in held_out.unaided.items()}
    # Each row's part of the covariance between the true classes and the memberships, which is 0 by chance.
    is_of_class = truth[:, None] == np.arange(shares.shape[1])
    covariance = ((is_of_class - is_of_class.mean(axis=0)) * (shares - shares.mean(axis=0))).sum(axis=1)
    aided = (held_out.aided.nearest_classes == truth, guess)
    return _comparison("labels", aided, unaided, covariance, held_out.row_units)


def _compare_pairs(held_out: HeldOut) -> Comparison:
    def met_and_chance(answers: Answers) -> tuple[Vector, Vector]:
        chance = np.where(held_out.is_must_link, answers.chance_together, 1 - answers.chance_together)
        return answers.together == held_out.is_must_link, chance

    met, chance = met_and_chance(held_out.aided)
    unaided = {scale: met_and_chance(answers) for scale, answers in held_out.unaided.items()}
    return _comparison("pairs", (met, chance), unaided, met - chance, held_out.pair_units)


def _comparison(
    kind: str,
    aided: tuple[Vector, Vector],
    unaided: dict[str, tuple[Vector, Vector]],
    above_chance: Vector,
    units: Indices,
) -> Comparison:
    """Each side is a pair of vectors: whether each answer was right, and the chance of that."""
    scale = max(unaided, key=lambda name: np.mean(unaided[name][0] - unaided[name][1]))
    (right, chance), (plain_right, plain_chance) = aided, unaided[scale]
    differences = (right - chance) - (plain_right - plain_chance)
    comparison: Comparison = {
        "kind": kind,
        "n": len(right),
        "n_groups": len(np.unique(units)),
        "with": float(right.mean()),
        "without": float(plain_right.mean()),
        "scale": scale,
        "chance_with": float(chance.mean()),
        "chance_without": float(plain_chance.mean()),
        "gained": int((right > plain_right).sum()),
        "lost": int((right < plain_right).sum()),
        "p": sign_flip_test(differences * np.sign(differences.sum()), units),
        "p_chance": sign_flip_test(above_chance, units),
        "verdict": "no_clear_difference",
    }
    beats_chance = comparison["p_chance"] < LEVEL and comparison["with"] - comparison["chance_with"] >= LEAST_GAIN
    has_something_to_lose = comparison["without"] - comparison["chance_without"] >= LEAST_GAIN
    if comparison["p"] < LEVEL and gain(comparison) >= LEAST_GAIN and beats_chance:
        comparison["verdict"] = "helped"
    elif comparison["p"] < LEVEL and gain(comparison) <= -LEAST_GAIN and has_something_to_lose:
        comparison["verdict"] = "worse"
    return comparison


def sign_flip_test(values: Vector, units: Indices) -> float:
    """The one-sided mid-p-value that the values are above 0, with each unit's sum as one case.

    For single rows that are right or wrong, it is McNemar's mid-p test (Fagerland, Lydersen and Laake 2013).
    """
    sums = np.bincount(units, values)
    sums = sums[np.abs(sums) > 1e-12]
    if len(sums) > 200:
        return float(norm.sf(sums.sum() / np.linalg.norm(sums)))
    totals = np.random.default_rng(0).choice([-1.0, 1.0], (_N_FLIPS, len(sums))) @ sums
    is_tie = np.isclose(totals, sums.sum(), rtol=1e-9, atol=0)
    as_large = (totals > sums.sum())[~is_tie].sum() + is_tie.sum() / 2
    return float((as_large + 0.5) / (_N_FLIPS + 1))


def labels_are_easier(held_out: HeldOut) -> bool:
    """Whether held-out labelled rows are plainer cases than the unlabelled ones, by a Mann-Whitney test on groups."""
    is_ranked = ~np.isnan(held_out.ease_ranks)
    _, units, sizes = np.unique(held_out.row_units[is_ranked], return_inverse=True, return_counts=True)
    if len(sizes) < FEWEST_GROUPS:
        return False
    rank = np.mean(np.bincount(units, held_out.ease_ranks[is_ranked]) / sizes)
    error = np.sqrt((1 / len(sizes) + 1 / held_out.n_unlabelled_units) / 12)
    return bool(rank >= EASIER_RANK and norm.sf((rank - 0.5) / error) < EASIER_LEVEL)


def expected_accuracy(right: float, n_groups: int, n_unlabelled_groups: int, confidence: float | None) -> Expectation:
    """The accuracy to expect on the unlabelled rows, with Wilson's interval.

    Held-out accuracy is a little low, since each fold learns from fewer labels, and it weighs the classes as the labels
    do. The mean top membership of the unlabelled rows has neither fault, so if it is calibrated the two are averaged.
    """
    accuracy = right if confidence is None else (right + confidence) / 2
    # Both the held-out groups and the unlabelled ones are samples, so their variances add.
    n = 1 / (1 / n_groups + (1 / n_unlabelled_groups if n_unlabelled_groups else 0))
    z = norm.ppf(0.975)
    centre = (accuracy + z**2 / (2 * n)) / (1 + z**2 / n)
    reach = z * np.sqrt(accuracy * (1 - accuracy) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    # Rounded outwards to the whole percents that reports show. Wilson's own limit would always rule out 100%.
    low, high = max(floor(100 * (centre - reach)), 0), min(ceil(100 * (centre + reach)), 100)
    return {"accuracy": accuracy, "low": low / 100, "high": high / 100}


_TOO_FEW = (
    f"The test needs {FEWEST_GROUPS} independent labels, in classes that have two or more each, or {FEWEST_GROUPS} "
    "pairs that share no row or group."
)


class Judgement(NamedTuple):
    comparisons: list[Comparison]
    expected: Expectation | None = None
    why_not_compared: str = ""
    confusion: Indices | None = None  # each class's held-out rows in each class's cluster, and last in any other
    labels_are_easier: bool = False  # so that `expected` holds only for rows like them
    held_out: HeldOut | None = None

    @property
    def of_labels(self) -> Comparison | None:
        return next((comparison for comparison in self.comparisons if comparison["kind"] == "labels"), None)


def judge(
    refitter: Refitter, fit: FittedMethod, n_clusters: int, n_folds: int, tick: Callable[[], object]
) -> Judgement:
    """`fit` is the one to all rows. The side without labels gets `n_clusters`. `tick` is called after each fold."""
    problem = refitter.problem
    informed = problem.side.informed
    if not informed.any():
        if problem.side.prior is not None:
            return Judgement([], why_not_compared="No row has a finest class as its label, so none could be held out.")
        return Judgement([], why_not_compared="No labels or pairs were given.")
    if not n_folds:
        return Judgement([], why_not_compared="The test was skipped (--folds 0).")
    if len(np.unique(problem.units[informed])) < FEWEST_GROUPS:
        return Judgement([], why_not_compared=_TOO_FEW)
    try:
        held_out = cross_validate(refitter, n_clusters, n_folds, tick)
    except (ValueError, TypeError) as error:
        reason = f"The test could not be run, as the method does not fit with some rows held out: {error}"
        return Judgement([], why_not_compared=reason)
    judgement = Judgement(compare(held_out), held_out=held_out)
    if not judgement.comparisons:
        return Judgement([], why_not_compared=_TOO_FEW)
    if judgement.of_labels is None:
        return judgement
    side, is_easier = problem.side, labels_are_easier(held_out)
    counts = np.zeros((len(side.classes), len(side.classes) + 1), dtype=int)
    np.add.at(counts, (held_out.truth, held_out.aided.classes), 1)
    expected = expected_accuracy(
        float(np.trace(counts) / counts.sum()),
        judgement.of_labels["n_groups"],
        len(pd.unique(problem.units[~side.labelled])),
        None if is_easier else _confidence(fit, problem),
    )
    return judgement._replace(expected=expected, confusion=counts, labels_are_easier=is_easier)


def _confidence(fit: FittedMethod, problem: Problem) -> float | None:
    """The mean top membership of the unlabelled rows in labelled classes, if it is calibrated on held-out labels."""
    is_calibrated = fit.metric is None and fit.clusters.own.is_calibrated_
    rows = ~problem.side.labelled & (fit.cluster_classes[fit.memberships.argmax(axis=1)] >= 0)
    return float(fit.memberships[rows].max(axis=1).mean()) if is_calibrated and rows.any() else None
