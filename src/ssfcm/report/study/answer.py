"""The opening of a study's report: whether a learned metric helped, which, where and by how much."""

from dataclasses import dataclass

import pandas as pd

from ssfcm.evaluation.significance import LEVEL
from ssfcm.report.study.blocks import in_words, percent
from ssfcm.report.study.findings import SCORE_NAMES, Findings, shown

_NEAR_GUESS = 0.025  # a method can gain merely by putting nearly every row in one cluster
# The corrected test, then the lenient one. Losses are held to the same standards as gains.
_GAIN_TESTS = {"p_holm": "helped", "p_mann_whitney": "may have helped"}
_LOSS_TESTS = {"p_holm_worse": "did harm", "p_mann_whitney_worse": "may have done harm"}


@dataclass(frozen=True)
class Answer:
    headline: str
    by_dataset: list[tuple[str, str]]
    basis: str


def answer(found: Findings) -> Answer:
    tested = {
        dataset: {
            method: tests for method in found.methods(dataset) if (tests := found.tests(dataset, method)) is not None
        }
        for dataset in found.datasets
    }
    learned = {
        dataset: {method: tests for method, tests in methods.items() if found.facts(dataset, method)["learns_metric"]}
        for dataset, methods in tested.items()
    }
    subject, tested = ("A learned metric", learned) if any(learned.values()) else ("Another method", tested)
    if not any(tested.values()):
        return Answer("This study has no method to test against its baseline, so it gives scores alone.", [], "")

    helped, hinted = _datasets_passing(tested, *_GAIN_TESTS)
    harmed, suspected = _datasets_passing(tested, *_LOSS_TESTS)
    total = f"{len(tested)} data sets" if len(tested) > 1 else "1 data set"
    headline = f"{subject} helped on {len(helped)} of {total}: {_titles(found, helped)}."
    if not helped:
        headline = f"{subject} did not clearly help on {'any of the' if len(tested) > 1 else 'the'} {total}."
    if hinted:
        headline += f" It may have helped on {_titles(found, hinted)}."
    if harmed:
        headline += f" At least one did harm on {_titles(found, harmed)}."
    if suspected:
        headline += f" At least one may have done harm on {_titles(found, suspected)}."
    basis = (
        f"Scores are the {SCORE_NAMES[found.score]} on rows that no method was told about. “Helped” and “did harm” "
        f"mean p < {LEVEL} in the corrected resampled t-test after Holm's adjustment. “May have” means that "
        "only the Mann-Whitney test passes, which overstates significance because the folds share rows."
    )
    return Answer(headline, [(found.title(name), _about(found, name, tested[name])) for name in tested], basis)


def _titles(found: Findings, datasets: list[str]) -> str:
    return in_words([found.title(dataset) for dataset in datasets])


def _passing(methods: dict[str, pd.DataFrame], test: str) -> dict[str, pd.DataFrame]:
    """The methods that pass this test at some fraction, each with its rows that do."""
    return {method: rows for method, tests in methods.items() if len(rows := tests[tests[test] < LEVEL])}


def _datasets_passing(
    tested: dict[str, dict[str, pd.DataFrame]], strict: str, lenient: str
) -> tuple[list[str], list[str]]:
    """The data sets on which some method passes the strict test, and those with the lenient one alone."""
    sure = [dataset for dataset, methods in tested.items() if _passing(methods, strict)]
    return sure, [dataset for dataset, methods in tested.items() if dataset not in sure and _passing(methods, lenient)]


def _change(found: Findings, dataset: str, methods: dict[str, pd.DataFrame], sign: int) -> str:
    """The gains (+1) or losses (-1) under the strictest test that finds any."""
    for test, verb in (_GAIN_TESTS if sign > 0 else _LOSS_TESTS).items():
        if passing := _passing(methods, test):
            return _extreme(found, dataset, passing, verb, sign)
    return ""


def _about(found: Findings, dataset: str, methods: dict[str, pd.DataFrame]) -> str:
    if not any(tests["difference"].notna().any() for tests in methods.values()):
        return "There is no result to compare."
    gains, losses = (_change(found, dataset, methods, sign) for sign in (1, -1))
    sentences = [gains or "Nothing scored significantly above the baseline.", losses]
    guess = found.about.loc[dataset, f"guess_{found.score}"]
    below = [method for method in found.methods(dataset) if found.means(dataset, method).max() < guess]
    if below:
        who = "Every method" if len(below) == len(found.methods(dataset)) else _some(below)
        sentences.append(f"{who} stayed below guessing the largest class ({_level(found, guess)}).")
    return " ".join(filter(None, sentences))


def _extreme(found: Findings, dataset: str, methods: dict[str, pd.DataFrame], verb: str, sign: int) -> str:
    """Name the methods, and give the figures of the cell with the largest change."""
    ranked = sorted(methods, key=lambda method: -(sign * methods[method]["difference"]).max())
    fraction = (sign * methods[ranked[0]]["difference"]).idxmax()
    cell = methods[ranked[0]].loc[fraction]
    change = shown(cell["difference"], found.score, "+") + (" points" if "accuracy" in found.score else "")
    amount = "labelled" if found.settings(dataset)["side_information"] == "labels" else "of the rows in pairs"
    text = f"{_some(ranked)} {verb}" + (f", {ranked[0]} most" if len(ranked) > 1 else "")
    text += f": {_level(found, cell['mean'])} against {_level(found, cell['baseline_mean'])} for {cell['baseline']}"
    text += f" ({change}) with {percent(fraction)} {amount}."
    guess = found.about.loc[dataset, f"guess_{found.score}"]
    if sign > 0 and cell["mean"] < guess + _NEAR_GUESS:
        text += f" Guessing the largest class comes close or does better ({_level(found, guess)})."
    if cell["metric_cancelled"]:
        text += " The Mahalanobis distance undoes any invertible metric, so this comes from dropped dimensions."
    return text


def _some(methods: list[str], limit: int = 5) -> str:
    return in_words(methods if len(methods) <= limit else [*methods[: limit - 1], f"{len(methods) - limit + 1} others"])


def _level(found: Findings, value: float) -> str:
    return shown(value, found.score) + ("%" if "accuracy" in found.score else "")
