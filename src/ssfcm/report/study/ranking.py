"""The first screen of a study: which method did best, by how much, and how sure that is."""

from typing import NamedTuple

import pandas as pd

from ssfcm.model_selection.scores import SCORES
from ssfcm.model_selection.significance import LEVEL
from ssfcm.report.common.blocks import Point, in_words
from ssfcm.report.study.findings import Findings, shown
from ssfcm.report.study.titles import description


class Standing(NamedTuple):
    title: str
    gain: float  # over the baseline; more is better, whatever the score
    difference: str
    mean: str
    record: str


class Ranking(NamedTuple):
    sentence: str
    points: list[Point]
    standings: list[Standing]
    caption: str


def ranking(found: Findings) -> Ranking:
    """A setting is a data set at one amount of labels. Methods are ranked by their mean gain over the baseline."""
    scores = found.summary[found.score].astype(float).unstack("method").dropna(how="all")
    ranked = [method for dataset in found.datasets for method in found.methods(dataset, is_ranked=True)]
    scores = scores[list(dict.fromkeys(ranked))].dropna(axis=1, how="all")
    if scores.empty:
        return Ranking("No method has a score.", [], [], "")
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

    points = [_certainty(found, best)] if _verdicts(found, best).size else []
    if rivals:
        signed = found.sign * scores
        firsts = int((signed[best] >= signed[[best, *rivals]].max(axis=1) - 1e-9).sum())
        text = (
            f"It is first, or joint first, in {firsts} of {len(scores)} settings. Next is {found.label(rivals[0])}, "
            f"{_gap(found, gains[best] - gains[rivals[0]])} behind."
        )
        points.append(Point("Against the others", text + _lead_is_tested(found, best, rivals[0])))
    about = "" if found.is_own(best) else description(best)
    points.append(Point("What was compared", f"{about} The baseline is {baseline}.".strip()))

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
    if names[1:]:
        place = sum(gains[method] > 0 and scores[method].count() == len(scores) for method in order)
        standings.insert(max(place, 1), Standing("The baseline", 0, "", found.level(base.mean()), ""))
    amounts = in_words([found.amount(amount) for amount in sorted(set(scores.index.get_level_values("amount")))])
    datasets = in_words([found.title(dataset) for dataset in found.datasets])
    settings = f"{len(scores)} setting{'s' * (len(scores) > 1)}"
    caption = (
        f"The mean {SCORES[found.score].title} on held-out rows, over {settings}: {datasets}, at {amounts} "
        f"({found.amount_title().lower()}){', at the lowest noise' * found.study.sweeps_noise}. A clear win or loss "
        f"is a setting in which a method differs from the baseline at p < {LEVEL}, after correction."
    )
    return Ranking(sentence, points, standings, caption)


def _gap(found: Findings, gap: float) -> str:
    return shown(gap, found.score) + " points" * found.in_percent


def _verdicts(found: Findings, method: str) -> pd.Series:
    """By data set and amount."""
    tests = {name: found.tests(name, method) for name in found.datasets if method in found.methods(name)}
    verdicts = {name: rows["verdict"] for name, rows in tests.items() if rows is not None}
    return pd.concat(verdicts) if verdicts else pd.Series(dtype=object)


def _certainty(found: Findings, best: str) -> Point:
    verdicts = _verdicts(found, best)
    won, lost = (verdicts[verdicts == verdict] for verdict in ("better", "worse"))

    def where(settings: pd.Series) -> str:
        return in_words([found.title(dataset) for dataset in settings.index.unique(0)])

    if (verdicts == "not_tested").all():
        return Point("Not tested", "There are too few fits to test its difference from the baseline.", "doubt")
    if won.empty:
        heading, text = "Not sure", "Its lead over the baseline is not beyond chance in any setting."
    else:
        heading = "Sure" if len(won) == len(verdicts) else "Sure only in part"
        text = (
            f"Its lead over the baseline is beyond chance in {len(won)} of {len(verdicts)} settings, on {where(won)}."
        )
    text += f" It is clearly worse in {len(lost)}, on {where(lost)}." * bool(len(lost))
    if any(found.may_owe_to_scaling(dataset, best) for dataset in won.index.unique(0)):
        return Point(heading, f"{text} The baseline is unscaled, so rescaling alone may explain that.", "doubt")
    return Point(heading, text, "good" if heading == "Sure" else "doubt")


def _lead_is_tested(found: Findings, best: str, second: str) -> str:
    """What the tests across data sets say of the first two methods."""
    if any(second in found.baselines(dataset) or best in found.baselines(dataset) for dataset in found.datasets):
        return ""
    pairs = found.tables["pairwise"]
    p = pairs.loc[pairs["method"].isin([best, second]) & pairs["other"].isin([best, second]), "p_holm"].astype(float)
    if n_clear := int((p < LEVEL).sum()):
        return f" Across the data sets the two differ beyond chance at {n_clear} of {len(p)} amounts."
    return " That gap is not shown to be beyond chance."
