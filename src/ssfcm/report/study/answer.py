"""What helped in a study, where and by how much. It reads only the tests' verdicts."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from ssfcm.model_selection.scores import SCORES
from ssfcm.model_selection.significance import LEVEL, WEAK_LEVEL
from ssfcm.report.common.blocks import in_words
from ssfcm.report.study.findings import Findings, shown

_NEAR_GUESS = 0.025  # a method can gain merely by putting nearly every row in one cluster
_LEARNED = "A metric learned first"
_MOST_NAMED = 8
_GAINS, _LOSSES = ("better", "maybe_better"), ("worse", "maybe_worse")  # the surer verdict first

Tests = dict[str, pd.DataFrame]  # by method


class Verbs(NamedTuple):
    better: str
    maybe_better: str
    worse: str
    maybe_worse: str
    neither: str


# Only a learner that meets its own clusterer on a fair scale can be said to help.
_CREDITED = Verbs("helped", "may have helped", "did harm", "may have done harm", "did not clearly help")
_COMPARED = Verbs(
    "beat the baseline",
    "may have beaten the baseline",
    "fell below the baseline",
    "may have fallen below the baseline",
    "did not clearly beat the baseline",
)
_COMPARED_LOSS = _COMPARED._replace(
    worse="did worse than the baseline", maybe_worse="may have done worse than the baseline"
)
_UNFAIR = (
    "Rescaling alone may explain a gain. To credit the metric, add the same clusterer with `scaling: standard`, "
    "such as ssfcm_standard."
)
_UNSCALED_BASELINE = (
    "Rescaling alone may explain a gain, since it scales its features and the baseline does not. To credit the method, "
    "set `scaling: standard` for the whole study."
)


class Subject(NamedTuple):
    """What one sentence of the answer is about. Subjects sort in the order in which they are told."""

    order: int
    name: str  # blank for methods of no one kind, which go by their titles
    is_plural: bool
    verbs: Verbs
    caveat: str = ""


@dataclass(frozen=True)
class Answer:
    headline: str
    further: list[str]
    by_dataset: list[tuple[str, str]]
    basis: str


def answer(found: Findings) -> Answer:
    tested: dict[Subject, dict[str, Tests]] = defaultdict(lambda: defaultdict(dict))
    for dataset in found.datasets:
        for method in found.methods(dataset):
            if (tests := found.tests(dataset, method)) is not None:
                tested[_subject(found, dataset, method)][dataset][method] = tests
    if not tested:
        return Answer("This study has no method to test against the baseline, so it gives scores alone.", [], [], "")

    subjects = sorted(tested, key=lambda subject: subject.order)
    headline, *further = (_summary(found, subject, tested[subject]) for subject in subjects)
    by_dataset = []
    for dataset in found.datasets:
        here = {subject: tested[subject][dataset] for subject in subjects if dataset in tested[subject]}
        if here:
            by_dataset.append((found.title(dataset), _about(found, dataset, here)))
    basis = (
        f"Scores are the {SCORES[found.score].title} on rows that no method was told about. A plain statement means "
        f"p < {LEVEL} at some amount in the corrected resampled t-test, after Holm's adjustment within the data set. "
        f"“May have” means p < {WEAK_LEVEL}. The section Tests has each p-value."
    )
    if found.study.sweeps_noise:
        basis += " All this is at the lowest noise. The section on wrong labels has the other levels."
    return Answer(headline, further, by_dataset, basis)


def _subject(found: Findings, dataset: str, method: str) -> Subject:
    facts = found.facts(dataset, method)
    is_credited = found.has_fair_baseline(dataset, method)
    verbs = _CREDITED if is_credited else _COMPARED if found.sign > 0 else _COMPARED_LOSS
    caveat = (_UNFAIR if facts.learner_kind else _UNSCALED_BASELINE) * found.may_owe_to_scaling(dataset, method)
    if facts.is_own:
        name = f"A variant of {facts.family_title or facts.family}" if facts.family else found.label(method)
        return Subject(0, name, facts.family is not None, verbs, caveat)
    if facts.learner_kind and (is_credited or caveat):
        return Subject(1 if is_credited else 2, _LEARNED, True, verbs, caveat)
    return Subject(4 if caveat else 3, "", True, verbs, caveat)


def _summary(found: Findings, subject: Subject, tested: dict[str, Tests]) -> str:
    gained, hinted = _datasets_with(tested, *_GAINS)
    lost, suspected = _datasets_with(tested, *_LOSSES)
    methods = list(dict.fromkeys(method for of_dataset in tested.values() for method in of_dataset))
    name = subject.name or _some(found, methods, _MOST_NAMED)

    def who(verdict: str, datasets: list[str], of_a_kind: str) -> str:
        """Methods that are of no one kind are named. Each of them may have the verdict on only some data sets."""
        if subject.name or len(methods) == 1:
            return of_a_kind
        own = [each for each in methods if any(each in _with_verdict(tested[key], verdict) for key in datasets)]
        is_each = all(len(_with_verdict(tested[key], verdict)) == len(own) for key in datasets)
        return "At least one of " * (not is_each) + _some(found, own, _MOST_NAMED)

    other = "At least one" if subject.is_plural and len(methods) > 1 else "It"
    total, verbs = f"{len(tested)} data set{'s' * (len(tested) > 1)}", subject.verbs
    if subject.name == _LEARNED and len(tested) < len(found.datasets):
        total += " with no standardised baseline" if subject.caveat else " with a baseline on a fair scale"
    if gained:
        count = f"{len(gained)} of {total}: {found.titles_in_words(gained)}"
        sentences = [f"{who('better', gained, name)} {verbs.better} on {count}."]
    else:
        sentences = [f"{name} {verbs.neither} on {'any of the' if len(tested) > 1 else 'the'} {total}."]
    further = {"maybe_better": (hinted, "It"), "worse": (lost, other), "maybe_worse": (suspected, other)}
    sentences += [
        f"{who(verdict, datasets, pronoun)} {getattr(verbs, verdict)} on {found.titles_in_words(datasets)}."
        for verdict, (datasets, pronoun) in further.items()
        if datasets
    ]
    if subject.caveat and (gained or hinted):
        sentences.append(subject.caveat)
    return " ".join(sentences)


def _with_verdict(methods: Tests, verdict: str) -> Tests:
    """The methods that get this verdict at some amount, each with its rows that do."""
    return {method: rows for method, tests in methods.items() if len(rows := tests[tests["verdict"] == verdict])}


def _datasets_with(tested: dict[str, Tests], sure: str, weak: str) -> tuple[list[str], list[str]]:
    """The data sets on which some method gets the sure verdict, and those with the weak one alone."""
    with_sure = [dataset for dataset, methods in tested.items() if _with_verdict(methods, sure)]
    with_weak = [dataset for dataset, methods in tested.items() if _with_verdict(methods, weak)]
    return with_sure, [dataset for dataset in with_weak if dataset not in with_sure]


def _about(found: Findings, dataset: str, subjects: dict[Subject, Tests]) -> str:
    by_verbs: dict[Verbs, Tests] = defaultdict(dict)
    for subject, methods in subjects.items():
        by_verbs[subject.verbs] |= methods
    if not any(tests["difference"].notna().any() for methods in by_verbs.values() for tests in methods.values()):
        return "There is no result to compare."
    gains, losses = (
        [text for verbs, methods in by_verbs.items() if (text := _change(found, dataset, methods, verbs, verdicts))]
        for verdicts in (_GAINS, _LOSSES)
    )
    sentences = [
        *(gains or [f"Nothing scored significantly {'above' if found.sign > 0 else 'better than'} the baseline."]),
        *losses,
    ]
    guess = found.about.loc[dataset, f"guess_{found.score}"]
    below = [method for method in found.methods(dataset) if found.means(dataset, method).max() < guess]
    if below and found.sign > 0:
        who = "Every method" if len(below) == len(found.methods(dataset)) else _some(found, below)
        sentences.append(f"{who} stayed below guessing the largest class ({found.level(guess)}).")
    return " ".join(sentences)


def _change(found: Findings, dataset: str, methods: Tests, verbs: Verbs, verdicts: tuple[str, str]) -> str:
    """Name the methods with the surer of the verdicts, and give the figures of the cell with the largest change."""
    verdict = next((verdict for verdict in verdicts if _with_verdict(methods, verdict)), None)
    if verdict is None:
        return ""
    passing = _with_verdict(methods, verdict)
    ranked = sorted(passing, key=lambda method: -passing[method]["difference"].abs().max())
    amount = passing[ranked[0]]["difference"].abs().idxmax()
    cell = passing[ranked[0]].loc[amount]
    verb = getattr(verbs, verdict)
    if len(ranked) > 1:
        verb = f"{verb}, {found.label(ranked[0])} most"
    change = shown(cell["difference"], found.score, "+") + (" points" if found.in_percent else "")
    told = found.amount_in_words(amount)
    if found.study.unit == "fractions":
        told += " labelled" if found.settings(dataset).side_information == "labels" else " of the rows in pairs"
    baseline = found.label(cell["baseline"]) if len(found.baselines(dataset)) > 1 else "the baseline"
    text = (
        f"{_some(found, ranked)} {verb}: {found.level(cell['mean'])} against {found.level(cell['baseline_mean'])} "
        f"for {baseline} ({change}) with {told}."
    )
    guess = found.about.loc[dataset, f"guess_{found.score}"]
    if verdict in _GAINS and found.sign > 0 and cell["mean"] < guess + _NEAR_GUESS:
        text += f" Guessing the largest class comes close or does better ({found.level(guess)})."
    if cell["metric_cancelled"]:
        text += " The Mahalanobis distance undoes any invertible metric, so this comes from dropped dimensions."
    return text


def _some(found: Findings, methods: list[str], limit: int = 3) -> str:
    names = [found.label(method) for method in methods]
    return in_words(names if len(names) <= limit else [*names[: limit - 1], f"{len(names) - limit + 1} others"])
