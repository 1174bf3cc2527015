"""A study with every setting spelt out, as step 5 and the report read it. `findings.npz` stores it."""

from collections import defaultdict
from itertools import product

from ssfcm.config.base import Settings
from ssfcm.config.study import Experiment
from ssfcm.config.table import DatasetEntry
from ssfcm.methods.method import Method


class Design(Experiment):
    """The part of a study that concerns one data set."""

    methods: dict[str, Method]
    compare_to: list[str]

    def plain_forms(self, name: str) -> list[str]:
        """For a method with a learner, the methods that are its clusterer alone, on whatever scale."""
        return [] if self.methods[name].learner is None else self._clusterer_alone(name)

    def scales_of(self, name: str) -> list[str]:
        """A method and, if it has no learner, the others that differ from it only in their scaling."""
        others = self._clusterer_alone(name) if self.methods[name].learner is None else []
        return list(dict.fromkeys([name, *others]))

    def baselines(self, name: str) -> list[str]:
        """What a method is tested against: also its own clusterer alone, or else each baseline on every scale."""
        rescaled = [other for baseline in self.compare_to for other in self.scales_of(baseline)]
        further = [] if name in rescaled else self.plain_forms(name) or rescaled
        return [other for other in dict.fromkeys([*self.compare_to, *further]) if other != name]

    def _clusterer_alone(self, name: str) -> list[str]:
        clusterer = self.methods[name].clusterer
        return [
            other
            for other, method in self.methods.items()
            if method.learner is None
            and method.clusterer.model_copy(update={"scaling": clusterer.scaling}) == clusterer
        ]


class MethodFacts(Settings):
    """What a report needs to know of a method. A kind is a built-in name, or else the name of the user's entry."""

    clusterer: str
    learner_kind: str
    clusterer_kind: str
    distance: str
    random_start: bool
    learns_metric: bool
    title: str | None = None
    is_own: bool = False  # whether the user's config defines a part of it
    family: str | None = None  # for a variant from a grid: the name that stands for all the variants
    family_title: str | None = None
    swept: dict[str, object] = {}  # and its values, by part and parameter, as in {"mine.k": 3}
    is_ranked: bool = True  # one variant stands for its family, or a sweep would crowd the ranks


class Study(Settings):
    name: str
    title: str
    score: str
    absent_datasets: list[str]
    datasets: dict[str, Design]
    seed: int
    tables: dict[str, DatasetEntry]  # the user's own among the data sets
    method_facts: dict[str, dict[str, MethodFacts]]
    checksums: dict[str, str] = {}  # of the user's files

    @property
    def unit(self) -> str:
        return next(iter(self.datasets.values())).unit

    @property
    def sweeps_noise(self) -> bool:
        return any(len(design.noise) > 1 for design in self.datasets.values())

    @property
    def is_checked(self) -> bool:
        return any(design.check_rows for design in self.datasets.values())

    def showing(self, section: str) -> list[str]:
        """The data sets for which the report shows this section. A score of probabilities brings its diagram."""
        is_implied = section == "reliability" and self.score in ("brier", "log_loss", "calibration_error")
        return [dataset for dataset, design in self.datasets.items() if is_implied or section in design.show]

    def rankings(self) -> dict[tuple[float, float], tuple[list[str], list[str]]]:
        """For each noise and amount: the data sets that have them, and the methods of them all, if two or more.

        Unless the noise is swept, data sets that differ in it are ranked together, under the lowest.
        """
        lowest = min(design.noise[0] for design in self.datasets.values())
        having = defaultdict(list)
        for dataset, design in self.datasets.items():
            for condition in product(design.noise if self.sweeps_noise else [lowest], design.amounts):
                having[condition].append(dataset)
        found = {}
        for condition, datasets in sorted(having.items()):
            ranked = [name for name, facts in self.method_facts[datasets[0]].items() if facts.is_ranked]
            methods = [name for name in ranked if all(name in self.datasets[other].methods for other in datasets)]
            if len(methods) > 1:
                found[condition] = datasets, methods
        return found
