"""The first screen of a study: which method did best, by how much, and how sure that is."""

from typing import NamedTuple

import pandas as pd

from ssfcm.model_selection.scores import SCORES
from ssfcm.model_selection.significance import LEVEL
from ssfcm.report.common.blocks import in_words
from ssfcm.report.study.checking import checking_sentence
from ssfcm.report.study.findings import Findings, shown
from ssfcm.report.study.titles import description


class Standing(NamedTuple):
    title: str
    gain: float  # over the baseline; more is better, whatever the score
    difference: str
    mean: str
    record: str


class Ranking(NamedTuple):
    sentences: list[str]  # the best method, how sure that is, and whether a learned metric helped
    standings: list[Standing]
    caption: str
    details: list[str]  # for the first section


def ranking(found: Findings) -> Ranking:
    """A setting is a data set at one amount of labels. Methods are ranked by their mean gain over the baseline."""
    scores = found.summary[found.score].astype(float).unstack("method").dropna(how="all")
    ranked = [method for dataset in found.datasets for method in found.methods(dataset, is_ranked=True)]
    scores = scores[list(dict.fromkeys(ranked))].dropna(axis=1, how="all")
    if scores.empty:
        return Ranking(["No method has a score."], [], "", [])
    baselines = {dataset: found.baselines(dataset)[0] for dataset in found.datasets}
    base = pd.Series([found.means(dataset, baselines[dataset])[at] for dataset, at in scores.index], scores.index)
    gains = (found.sign * scores.sub(base.astype(float), axis=0)).mean().fillna(0)
    # A method that lacks some settings may have missed the hard ones.
    order = sorted(
        scores, key=lambda method: (-scores[method].count(), -gains[method], -found.sign * scores[method].mean())
    )
    rivals = [method for method in order[1:] if scores[method].count() == scores[order[0]].count()]
    best, names = order[0], list(dict.fromkeys(baselines.values()))
    baseline = " or ".join(found.label(name) for name in names)
    if all(set(names) <= set(found.settings(dataset).scales_of(name)) for dataset, name in baselines.items()):
        baseline += ", whichever is better on the data set" * bool(names[1:])
    else:
        baseline += ", by data set"

    level = f"a mean {SCORES[found.score].title} of {found.level(scores[best].mean())}"
    tied = [found.label(method) for method in (best, *rivals) if abs(gains[method] - gains[best]) < 1e-9]
    if len(order) == 1:
        sentence = f"{found.label(best)} has {level}."
    elif best in names or gains[best] < 1e-9:
        sentence = f"No method beat the baseline. The best is {in_words(tied)}, with {level}."
    else:
        sentence = f"{in_words(tied)} did {'equally well' if tied[1:] else 'best'}, with {level}"
        sentence += f": {_gap(found, gains[best])} better than the baseline."

    sentences = [sentence, _certainty(found, best), _metric_sentence(found)]
    if found.study.is_checked:
        sentences = [checking_sentence(found), sentence * (len(order) > 1), _metric_sentence(found)]
    details = []
    if rivals:
        signed = found.sign * scores
        firsts = int((signed[best] >= signed[[best, *rivals]].max(axis=1) - 1e-9).sum())
        text = (
            f"{found.label(best)} is first, or joint first, in {firsts} of {len(scores)} settings. Next is "
            f"{found.label(rivals[0])}, {_gap(found, gains[best] - gains[rivals[0]])} behind."
        )
        details.append(text + _lead_is_tested(found, best, rivals[0]))
    about = "" if found.is_own(best) else description(best)
    details += [about, f"The baseline is {baseline}." * (len(order) > 1)]

    standings = []
    for method in order:
        verdicts, n = _verdicts(found, method), scores[method].count()
        title = (
            found.label(method)
            + " (baseline)" * (names == [method])
            + f" ({n} of {len(scores)} settings)" * int(n < len(scores))
        )
        record = f"{(verdicts == 'better').sum()} : {(verdicts == 'worse').sum()}" if verdicts.size else "–"
        difference = shown(found.sign * gains[method], found.score, "+")
        standings.append(Standing(title, gains[method], difference, found.level(scores[method].mean()), record))
    for method in dict.fromkeys(method for method in ranked if method not in order):
        has_failed = found.summary.xs(method, level="method")["n_failed"].any()
        standings.append(Standing(found.label(method), 0, "", "failed" if has_failed else "–", ""))
    if names[1:]:
        place = sum(gains[method] > 0 and scores[method].count() == len(scores) for method in order)
        standings.insert(max(place, 1), Standing("The baseline", 0, "", found.level(base.mean()), ""))
    amounts = in_words([found.amount(amount) for amount in sorted(set(scores.index.get_level_values("amount")))])
    datasets = found.titles_in_words(found.datasets)
    settings = f"{len(scores)} setting{'s' * (len(scores) > 1)}"
    details.append(
        f"Means are over {settings}: {datasets}, at {amounts} "
        f"({found.amount_title().lower()}){', at the lowest noise' * found.study.sweeps_noise}."
    )
    if len(order) > 1:
        details.append(f"A clear win or loss is a setting that differs from the baseline at a corrected p < {LEVEL}.")
    caption = f"Mean {SCORES[found.score].title} on held-out rows, over {settings}"
    return Ranking(list(filter(None, sentences)), standings, caption, list(filter(None, details)))


def _gap(found: Findings, gap: float) -> str:
    return shown(gap, found.score) + " points" * found.in_percent


def _verdicts(found: Findings, method: str) -> pd.Series:
    """By data set and amount."""
    tests = {name: found.tests(name, method) for name in found.datasets if method in found.methods(name)}
    verdicts = {name: rows["verdict"] for name, rows in tests.items() if rows is not None}
    return pd.concat(verdicts) if verdicts else pd.Series(dtype=object)


def _certainty(found: Findings, best: str) -> str:
    verdicts = _verdicts(found, best)
    if verdicts.empty:
        return ""
    if (verdicts == "not_tested").all():
        return "There are too few fits to test its difference from the baseline."
    won, lost = (verdicts[verdicts == verdict] for verdict in ("better", "worse"))
    text = "It is not ahead of the baseline beyond chance in any setting"
    if not won.empty:
        text = f"Its lead is beyond chance in {len(won)} of {len(verdicts)} settings"
    if any(found.may_owe_to_scaling(dataset, best) for dataset in won.index.unique(0)):
        text += ", though rescaling alone may explain that"
    return text + f", and it is clearly worse on {found.titles_in_words(lost.index.unique(0))}" * bool(len(lost)) + "."


def _metric_sentence(found: Findings) -> str:
    """Only a learner that meets its own clusterer on a fair scale can be said to help."""
    verdicts = {
        (dataset, method): set(tests["verdict"])
        for dataset in found.datasets
        for method in found.methods(dataset)
        if found.facts(dataset, method).learner_kind and (tests := found.tests(dataset, method)) is not None
    }
    if all(each == {"not_tested"} for each in verdicts.values()):
        return ""
    gains, losses = ([pair for pair in verdicts if verdict in verdicts[pair]] for verdict in ("better", "worse"))
    tested, gained, lost = (list(dict.fromkeys(name for name, _ in pairs)) for pairs in (verdicts, gains, losses))
    is_fair = all(found.has_fair_baseline(*pair) for pair in gains or verdicts)
    total = f"{len(tested)} data set{'s' * (len(tested) > 1)}"
    if gained:
        text = f"A metric learned first {'helped' if is_fair else 'beat the baseline'} on {len(gained)} of {total}"
        text += f" ({found.titles_in_words(gained)})"
        text += ", which rescaling alone may explain" * any(found.may_owe_to_scaling(*pair) for pair in gains)
    else:
        text = f"No metric learned first clearly {'helped' if is_fair else 'beat the baseline'} on the {total}"
    return text + f", and at least one did worse than the baseline on {found.titles_in_words(lost)}" * bool(lost) + "."


def _lead_is_tested(found: Findings, best: str, second: str) -> str:
    """What the tests across data sets say of the first two methods."""
    if any(second in found.baselines(dataset) or best in found.baselines(dataset) for dataset in found.datasets):
        return ""
    pairs = found.tables["pairwise"]
    p = pairs.loc[pairs["method"].isin([best, second]) & pairs["other"].isin([best, second]), "p_holm"].astype(float)
    if n_clear := int((p < LEVEL).sum()):
        return f" Across the data sets the two differ beyond chance at {n_clear} of {len(p)} amounts."
    return " That gap is not shown to be beyond chance."
