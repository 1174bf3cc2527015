"""From a name such as `lmnn+ssfcm` to the methods that it stands for."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import product

from ssfcm.config.method import ClustererEntry, EstimatorEntry, LearnerEntry
from ssfcm.config.root import Config, built_in_config
from ssfcm.methods.method import Method, Step, combinations, spelt_out
from ssfcm.utils.errors import InputError, listing, unknown_name
from ssfcm.utils.registry import CLUSTERERS, LEARNERS, SHRUNK_METRIC, defining_path

_PLUS = re.compile(r"\+(?![^\[]*\])")  # outside brackets, where it may be part of a number


@dataclass(frozen=True)
class Part:
    """A learner or a clusterer, or one variant of it."""

    name: str  # such as mine[k=3]
    title: str
    step: Step
    swept: Mapping[str, object]  # its values from the entry's grid
    is_own: bool  # whether the user's config defines it
    is_ranked: bool = True  # of the variants in a grid, only one is


@dataclass(frozen=True)
class NamedMethod:
    name: str
    learner: Part | None
    clusterer: Part

    @property
    def parts(self) -> list[Part]:
        return [self.clusterer] if self.learner is None else [self.learner, self.clusterer]

    @property
    def method(self) -> Method:
        return Method(learner=self.learner.step if self.learner else None, clusterer=self.clusterer.step)


class MethodNames:
    """The learners and clusterers that can be named: the built-in ones, and over them those of a user's config."""

    def __init__(self, config: Config, imports: bool = True) -> None:
        learners = {}
        for name, path in LEARNERS.items():
            learners[name] = LearnerEntry.parse({"class": path})
            learners[f"{name}_shrunk"] = LearnerEntry.parse({"class": path, "shrink": True})
        learners["auto"] = LearnerEntry.parse({"class": SHRUNK_METRIC})
        clusterers = {name: ClustererEntry.parse({"class": path}) for name, path in CLUSTERERS.items()}
        self._learners = learners | built_in_config().learners | config.learners
        self._clusterers = clusterers | built_in_config().clusterers | config.clusterers
        self._config, self._imports = config, imports  # without imports, no grid's default is known

    def expand(self, name: str) -> list[NamedMethod]:
        """The method, or a variant of it for each combination of values in the grids of its parts."""
        *first, last = (part.strip() for part in _PLUS.split(name))
        if len(first) > 1:
            raise InputError(f"The method '{name}' has several learners. Write it as learner+clusterer.")
        if last in self._learners and last not in self._clusterers:
            raise InputError(f"'{last}' is a learner, and needs a clusterer after it: '{last}+ssfcm'.")
        variants = partial(_variants, imports=self._imports)
        learners = variants("learner", first[0], self._learners, self._config.learners) if first else [None]
        clusterers = variants("clusterer", last, self._clusterers, self._config.clusterers)
        methods = []
        for learner, clusterer in product(learners, clusterers):
            parts = [part for part in (learner, clusterer) if part is not None]
            is_variant = any(part.swept for part in parts)
            full_name = "+".join(part.name for part in parts) if is_variant else name
            methods.append(NamedMethod(full_name, learner, clusterer))
        return methods

    def one(self, name: str) -> Method:
        methods = self.expand(name)
        if len(methods) > 1:
            variants = listing((method.name for method in methods), 4)
            raise InputError(
                f"'{name}' has a grid, and an analysis fits one method. Use `tune`, or name one: {variants}."
            )
        return methods[0].method


def step_of(entry: EstimatorEntry) -> Step:
    step = Step.parse(entry.model_dump(by_alias=True, exclude={"title", "grid"}))
    return step.model_copy(update={"class_path": defining_path(step.class_path)})


def _variants(
    role: str, name: str, known: Mapping[str, EstimatorEntry], own: Mapping[str, EstimatorEntry], imports: bool
) -> list[Part]:
    stem = name.partition("[")[0]
    if stem not in known:
        raise InputError(unknown_name(role, stem, known) + f" Your own go under `{role}s:` in the config.")
    entry = known[stem]
    variants, ranked = [], _ranked_values(entry) if imports and entry.grid else {}
    for values in combinations(entry.grid):
        suffix = f"[{spelt_out(values)}]" if values else ""
        title = f"{entry.title} {suffix}".rstrip() if entry.title else stem + suffix
        variants.append(
            Part(stem + suffix, title, step_of(entry).with_params(values), values, stem in own, values == ranked)
        )
    chosen = [part for part in variants if name in (stem, part.name)]
    if not chosen:
        raise InputError(unknown_name("variant", name, (part.name for part in variants)))
    return chosen


def _ranked_values(entry: EstimatorEntry) -> dict[str, object]:
    """For each parameter of a grid, a value that owes nothing to scores: from `params`, the default, or the first."""
    module, _, name = defining_path(entry.class_path).rpartition(".")
    parameters = inspect.signature(getattr(import_module(module), name)).parameters
    usual = {key: parameter.default for key, parameter in parameters.items()} | entry.params
    return {
        key: usual[key] if key in usual and usual[key] in values else values[0] for key, values in entry.grid.items()
    }
