"""The entries under `learners:` and `clusterers:`."""

import re
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from ssfcm.config.base import DISTINCT, NOT_EMPTY, Kinds, Scaling, Settings, Word, expecting

_EXPONENT_FORM = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+")


def _with_exponents(value: object) -> object:
    """YAML 1.1 reads 1e-3 as text, since it has no decimal point."""
    if isinstance(value, list):
        return [_with_exponents(item) for item in value]
    if isinstance(value, dict):
        return {key: _with_exponents(item) for key, item in value.items()}
    return float(value) if isinstance(value, str) and _EXPONENT_FORM.fullmatch(value) else value


ImportPath = Annotated[str, Field(pattern=r"^\w+(\.\w+)+$"), expecting("an import path such as mylab.MyLearner")]
Value = Annotated[object, BeforeValidator(_with_exponents)]
Candidates = dict[str, Annotated[list[Value], DISTINCT, NOT_EMPTY]]


class EstimatorSettings(Settings):
    """What decides the fit of a learner or a clusterer."""

    class_path: ImportPath = Field(alias="class", description="The estimator's import path.")
    params: dict[str, Value] = Field(default={}, description="The arguments of its constructor.")
    side_information: Kinds = Field(default="both", description="`labels` or `pairs` withholds the other kind.")
    tune: Candidates = Field(default={}, description="Values of parameters to choose among, inside each training fold.")


class EstimatorEntry(EstimatorSettings):
    title: Word | None = Field(default=None, description="The name that reports show.")
    grid: Candidates = Field(default={}, description="Values of parameters to make a variant for.")

    @model_validator(mode="after")
    def _sweep_or_tune(self) -> Self:
        if both := sorted(self.grid.keys() & self.tune.keys()):
            raise ValueError(f"'{both[0]}' stands under both `grid` and `tune`. Keep one of the two.")
        return self


class LearnerEntry(EstimatorEntry):
    shrink: bool = Field(
        default=False, description="Blend the learned metric with the plain one, as far as that helps."
    )


class ClustererEntry(EstimatorEntry):
    scaling: Scaling = Field(default="none", description="The scaling of its features, after any learner.")
