"""A study's stored findings, with the look-ups that the sections of its report share."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from ssfcm.evaluation.comparison import with_verdicts
from ssfcm.evaluation.ranks import rank_methods
from ssfcm.evaluation.study import Design, MethodFacts, Study
from ssfcm.report.study.blocks import fixed
from ssfcm.scores import SCORES
from ssfcm.storage.records import read_records


class Findings:
    def __init__(self, path: str | Path, published: Path) -> None:
        header, *self.views = read_records(path, "findings of a study")
        self.study = Study.parse(header["study"])
        self.versions: dict[str, str] = header["versions"]
        self.tables = {name: pd.DataFrame(columns) for name, columns in header["tables"].items()}
        if "ranks" not in self.tables:
            self._migrate()
        self.score = self.study.score
        self.in_percent = SCORES[self.score].in_percent
        self.summary = self.tables["summary"].set_index(["dataset", "method", "fraction"]).sort_index()
        self.about = self.tables["datasets"].set_index("dataset")
        self._published = published

    def _migrate(self) -> None:
        """Add what the findings of ssfcm 0.1 lack. All but the times follow from what they hold."""
        summary = self.tables["summary"] = self.tables["summary"].assign(median_fit_seconds=float("nan"))
        self.tables["ranks"], self.tables["pairwise"] = rank_methods(summary, self.study)
        self.tables["comparison"] = with_verdicts(self.tables["comparison"])

    @property
    def datasets(self) -> list[str]:
        return list(self.study.datasets)

    def settings(self, dataset: str) -> Design:
        return self.study.datasets[dataset]

    def title(self, dataset: str) -> str:
        return self.about.loc[dataset, "title"]

    def label(self, method: str) -> str:
        """A method as the report names it: by its title, if it has one."""
        titles = (methods[method].title for methods in self.study.method_facts.values() if method in methods)
        return next(titles, None) or method

    def methods(self, dataset: str, **facts: object) -> list[str]:
        """The data set's methods in config order, or only those with these `MethodFacts`."""
        described = self.study.method_facts[dataset]
        return [name for name, found in described.items() if all(getattr(found, key) == facts[key] for key in facts)]

    def facts(self, dataset: str, method: str) -> MethodFacts:
        return self.study.method_facts[dataset][method]

    def means(self, dataset: str, method: str, column: str | None = None) -> pd.Series:
        """The study's score, or another column of the summary, by fraction."""
        return self.summary.loc[(dataset, method), column or self.score]

    def summary_columns(self, *columns: str) -> pd.DataFrame:
        """The score and these columns for each data set, method and fraction, as the data of a figure."""
        return self.tables["summary"][["dataset", "method", "fraction", self.score, *columns]]

    def baseline(self, dataset: str, method: str) -> str | None:
        """The first of what a method is marked against; None for a baseline."""
        return next(iter(self._rivals(dataset, method)), None)

    def tests(self, dataset: str, method: str) -> pd.DataFrame | None:
        """A method's tests by fraction, against whichever of its rivals is best there; None for a baseline."""
        against = [self._tests[dataset, method, rival] for rival in self._rivals(dataset, method)]
        if len(against) < 2:
            return next(iter(against), None)
        hardest_first = pd.concat(against).sort_values("baseline_mean", ascending=False, kind="stable")
        return hardest_first[~hardest_first.index.duplicated()].sort_index()

    def has_fair_baseline(self, dataset: str, method: str) -> bool:
        """Whether a method with a learner meets its own clusterer on a scale that leaves nothing to mere rescaling."""
        design, table = self.settings(dataset), self.study.tables.get(dataset)
        alone = [design.methods[name] for name in design.plain_forms(method) if name in self._rivals(dataset, method)]
        facts = self.facts(dataset, method)
        ignores_scale = facts.clusterer_kind == "guided" or "mahalanobis" in facts.distance
        is_scaled = design.scaling != "none" or (table is not None and table.scales_columns)
        return any(ignores_scale or is_scaled or plain.clusterer.scaling != "none" for plain in alone)

    def _rivals(self, dataset: str, method: str) -> list[str]:
        """Its clusterer alone or, failing that, the first baseline with its kind of start: on each scale."""
        design = self.settings(dataset)
        if method in design.compare_to:
            return []
        starts_at_random = self.facts(dataset, method).random_start
        alike = [name for name in design.compare_to if self.facts(dataset, name).random_start == starts_at_random]
        rivals = design.plain_forms(method) or design.scales_of((alike or design.compare_to)[0])
        return [name for name in rivals if (dataset, method, name) in self._tests]

    @cached_property
    def _tests(self) -> dict[object, pd.DataFrame]:
        grouped = self.tables["comparison"].groupby(["dataset", "method", "baseline"])
        return {key: rows.set_index("fraction") for key, rows in grouped}

    def published(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self._published / f"{name}.csv")


def shown(value: float, score: str, sign: str = "") -> str:
    """Accuracies in percent, as Lai et al. give them; all else as proportions."""
    in_percent = score in SCORES and SCORES[score].in_percent
    return fixed(100 * value, f"{sign}.1f") if in_percent else fixed(value, f"{sign}.3f")


def score_label(score: str) -> str:
    title = SCORES[score].title
    return title[0].upper() + title[1:] + (" (%)" if SCORES[score].in_percent else "")
