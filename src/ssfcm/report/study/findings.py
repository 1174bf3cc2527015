"""A study's stored findings, with the look-ups that the sections of its report share."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import pandas as pd

from ssfcm.benchmark.comparison import CELL, as_written
from ssfcm.benchmark.study import Design, MethodFacts, Study
from ssfcm.benchmark.upgrades import current_tables
from ssfcm.model_selection.scores import SCORES
from ssfcm.persistence.records import read_records
from ssfcm.report.common.blocks import fixed, in_words, percent
from ssfcm.report.study.titles import plain_title

_OTHER_MEASURES = {
    "hidden_f1": "F1 of the hidden class",
    "assigned_share": "rows assigned",
    "assigned_error": "error among the assigned rows",
}


class Findings:
    """`summary`, `means` and `tests` go by the amount of side information, at each data set's lowest noise."""

    def __init__(self, path: str | Path, published: Path) -> None:
        header, *self.views = read_records(path, "findings of a study")
        self.study = Study.parse(header["study"])
        self.versions: dict[str, str] = header["versions"]
        self.tables = current_tables(
            {name: pd.DataFrame(columns) for name, columns in header["tables"].items()}, self.study
        )
        self.score = self.study.score
        self.in_percent, self.sign = SCORES[self.score].in_percent, SCORES[self.score].sign
        self.summary = self.at_lowest_noise("summary").set_index(["dataset", "method", "amount"]).sort_index()
        self.about = self.tables["datasets"].set_index("dataset")
        self._published = published

    def at_lowest_noise(self, name: str) -> pd.DataFrame:
        table = self.tables[name]
        return table[table["noise"] == table["dataset"].map(lambda dataset: self.settings(dataset).noise[0])]

    def amount(self, value: float) -> str:
        """An amount of side information, for the head of a column."""
        return percent(value) if self.study.unit == "fractions" else f"{value:g}"

    def amount_in_words(self, value: float) -> str:
        words = {
            "fractions": "",
            "per_class": f" label{'s' * bool(value != 1)} a class",
            "n_pairs": f" pair{'s' * bool(value != 1)}",
        }
        return self.amount(value) + words[self.study.unit]

    def condition(self, noise: float, amount: float) -> str:
        return self.amount_in_words(amount) + f", {percent(noise)} wrong" * self.study.sweeps_noise

    def amount_title(self, dataset: str | None = None) -> str:
        """What the amounts count, for an axis."""
        designs = [self.settings(name) for name in ([dataset] if dataset else self.datasets)]
        share = "Rows labelled" if all(each.side_information == "labels" for each in designs) else "Rows in pairs"
        return {"fractions": share, "per_class": "Labels a class", "n_pairs": "Pairs"}[self.study.unit]

    def recorded(self, column: str) -> bool:
        return column in self.summary and bool(self.summary[column].notna().any())

    @property
    def datasets(self) -> list[str]:
        return list(self.study.datasets)

    def settings(self, dataset: str) -> Design:
        return self.study.datasets[dataset]

    def title(self, dataset: str) -> str:
        return self.about.loc[dataset, "title"]

    def titles_in_words(self, datasets: Iterable[str]) -> str:
        return in_words([self.title(dataset) for dataset in datasets])

    def label(self, method: str) -> str:
        """A method as the report names it: by its title, or in plain words if it is built in."""
        return self._facts_of[method].title or (method if self.is_own(method) else plain_title(method))

    def is_own(self, method: str) -> bool:
        return self._facts_of[method].is_own

    @cached_property
    def _facts_of(self) -> dict[str, MethodFacts]:
        return {name: facts for methods in self.study.method_facts.values() for name, facts in methods.items()}

    def level(self, value: float) -> str:
        return shown(value, self.score) + "%" * self.in_percent

    def methods(self, dataset: str, **facts: object) -> list[str]:
        """The data set's methods in config order, or only those with these `MethodFacts`."""
        described = self.study.method_facts[dataset]
        return [name for name, found in described.items() if all(getattr(found, key) == facts[key] for key in facts)]

    def facts(self, dataset: str, method: str) -> MethodFacts:
        return self.study.method_facts[dataset][method]

    def means(self, dataset: str, method: str, column: str | None = None) -> pd.Series:
        """The study's score, or another column of the summary, by amount."""
        return self.summary.loc[(dataset, method), column or self.score]

    def summary_columns(self, *columns: str) -> pd.DataFrame:
        """The score and these columns for each data set, method and amount, as the data of a figure."""
        return as_written(self.tables["summary"][[*CELL, self.score, *columns]], self.study)

    def baselines(self, dataset: str) -> list[str]:
        """Each of `compare_to`, on the scale that scores best on this data set. As a rule there is one."""
        return self._baselines[dataset]

    @cached_property
    def _baselines(self) -> dict[str, list[str]]:
        return {
            dataset: list(dict.fromkeys(self._on_best_scale(dataset, name) for name in design.compare_to))
            for dataset, design in self.study.datasets.items()
        }

    def _on_best_scale(self, dataset: str, name: str) -> str:
        """Its form on another scale can stand in for a baseline if every other method was tested against that too."""
        forms = self.settings(dataset).scales_of(name)
        others = [method for method in self.methods(dataset) if method not in forms]
        tested = [
            form for form in forms[1:] if others and all((dataset, other, form) in self._tests for other in others)
        ]
        return max([name, *tested], key=lambda form: self.sign * self.means(dataset, form).astype(float).mean())

    def baseline(self, dataset: str, method: str) -> str | None:
        """What a method is marked against. Of several: its own clusterer, or else the first with its kind of start."""
        baselines, start = self.baselines(dataset), self.facts(dataset, method).random_start
        own = [name for name in baselines if name in self.settings(dataset).plain_forms(method)]
        first = [*own, *(name for name in baselines if self.facts(dataset, name).random_start == start), *baselines][0]
        forms = {form for name in baselines for form in self.settings(dataset).scales_of(name)}
        is_baseline = method in (baselines if forms.issuperset(self.methods(dataset)) else forms)
        return None if is_baseline or (dataset, method, first) not in self._tests else first

    def tests(self, dataset: str, method: str) -> pd.DataFrame | None:
        """A method's tests against its baseline, by amount."""
        return self._tests.get((dataset, method, self.baseline(dataset, method)))

    def has_fair_baseline(self, dataset: str, method: str) -> bool:
        """Whether a method with a learner meets its own clusterer on a scale that leaves nothing to mere rescaling."""
        is_own_clusterer = self.baseline(dataset, method) in self.settings(dataset).plain_forms(method)
        return is_own_clusterer and not self.may_owe_to_scaling(dataset, method)

    def may_owe_to_scaling(self, dataset: str, method: str) -> bool:
        """Whether a method rescales its features, and its baseline is neither scaled nor the best of its scales."""
        design, baseline = self.settings(dataset), self.baseline(dataset, method)
        if baseline is None or not (
            design.methods[method].learner or design.methods[method].clusterer.scaling != "none"
        ):
            return False
        forms = [form for form in design.scales_of(baseline) if (dataset, method, form) in self._tests]
        return not any(self.is_on_a_fair_scale(dataset, form) for form in forms)

    def is_on_a_fair_scale(self, dataset: str, method: str) -> bool:
        design, table, facts = self.settings(dataset), self.study.tables.get(dataset), self.facts(dataset, method)
        ignores_scale = facts.clusterer_kind == "guided" or "mahalanobis" in facts.distance
        is_scaled = design.scaling != "none" or (table is not None and table.scales_columns)
        return ignores_scale or is_scaled or design.methods[method].clusterer.scaling != "none"

    @cached_property
    def _tests(self) -> dict[object, pd.DataFrame]:
        grouped = self.at_lowest_noise("comparison").groupby(["dataset", "method", "baseline"])
        return {key: rows.set_index("amount") for key, rows in grouped}

    def published(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self._published / f"{name}.csv")


def _in_percent(score: str) -> bool:
    score = score.removeprefix("unlabelled_")
    return score.startswith("assigned_") or (score in SCORES and SCORES[score].in_percent)


def shown(value: float, score: str, sign: str = "") -> str:
    """Accuracies and shares of rows in percent, as Lai et al. give them; all else as proportions."""
    return fixed(100 * value, f"{sign}.1f") if _in_percent(score) else fixed(value, f"{sign}.3f")


def score_label(score: str) -> str:
    plain = score.removeprefix("unlabelled_")
    title = _OTHER_MEASURES.get(score) or SCORES[plain].title + " of the unlabelled training rows" * (plain != score)
    return title[0].upper() + title[1:] + " (%)" * _in_percent(score)


def best_of(values: pd.Series, score: str) -> float:
    is_loss = score == "assigned_error" or (score in SCORES and SCORES[score].sign < 0)
    return values.min() if is_loss else values.max()
