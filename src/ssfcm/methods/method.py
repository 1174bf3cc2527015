"""The one description of a method, for studies and analyses alike."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, Self

from ssfcm.config.base import Scaling, Settings
from ssfcm.config.method import EstimatorSettings
from ssfcm.utils.registry import SHRUNK_METRIC, defining_path


class Step(EstimatorSettings):
    """A learner, which may be shrunk, or a clusterer, which may scale its features."""

    shrink: bool = False
    scaling: Scaling = "none"

    @property
    def is_shrunk(self) -> bool:
        return self.shrink or self.class_path == SHRUNK_METRIC

    def with_params(self, values: Mapping[str, object]) -> Self:
        """The step with these parameters fixed, and so no longer to be tuned."""
        tune = {name: candidates for name, candidates in self.tune.items() if name not in values}
        return self.model_copy(update={"params": {**self.params, **values}, "tune": tune})


class Method(Settings):
    """A clusterer, in the metric of a learner if there is one."""

    learner: Step | None = None
    clusterer: Step

    @property
    def steps(self) -> list[Step]:
        return [self.clusterer] if self.learner is None else [self.learner, self.clusterer]

    @property
    def is_tuned(self) -> bool:
        return any(step.tune for step in self.steps)

    @property
    def metric_depends_on_clusterer(self) -> bool:
        """Shrinking and tuning judge a metric by the clusterer that follows it."""
        return self.learner is not None and (self.learner.is_shrunk or self.is_tuned)

    def without_learner(self) -> "Method":
        return Method(clusterer=self.clusterer)


def nested_entry(name: str, value: object) -> dict[str, Any] | None:
    """A parameter's value as `{class, params}`, if it is so written, or is an import path for an `estimator`."""
    if isinstance(value, str) and name.endswith("estimator") and "." in value:
        return {"class": value}
    return value if isinstance(value, dict) and "class" in value else None


def class_paths(steps: Sequence[Step]) -> list[str]:
    """Every class that a fit of these steps runs."""

    def within(name: str, value: object) -> Iterator[str]:
        if entry := nested_entry(name, value):
            yield defining_path(str(entry["class"]))
            for item in dict(entry.get("params", {})).items():
                yield from within(*item)
        for each in value if isinstance(value, list) else ():
            yield from within(name, each)

    nested = [path for step in steps for item in (step.params | step.tune).items() for path in within(*item)]
    return [*(step.class_path for step in steps), *(SHRUNK_METRIC for step in steps if step.shrink), *nested]


def combinations(candidates: Mapping[str, Sequence[object]]) -> Iterator[dict[str, object]]:
    """Each way to take one value for every parameter. With no parameters there is one way."""
    for values in product(*candidates.values()):
        yield dict(zip(candidates, values, strict=True))


def spelt_out(values: Mapping[str, object]) -> str:
    return ",".join(f"{name}={value}" for name, value in values.items())
