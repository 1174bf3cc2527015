"""The entries under `studies:`, and how one extends another."""

from collections.abc import Collection, Mapping
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from ssfcm.config.base import (
    DISTINCT,
    NOT_EMPTY,
    ONE_OR_MORE,
    Count,
    Kinds,
    Names,
    Scaling,
    Settings,
    Word,
    config_error,
    expecting,
)
from ssfcm.errors import unknown_name

MOST_REPEATS = 100_000

Fraction = Annotated[float, Field(gt=0, le=1), expecting("a fraction in (0, 1], such as 0.1 for 10%")]
Share = Annotated[float, Field(ge=0, lt=1), expecting("a share in [0, 1), such as 0.1 for 10%")]
Repeats = Annotated[int, Field(ge=1, le=MOST_REPEATS), expecting(f"a whole number from 1 to {MOST_REPEATS:,}")]
Folds = Annotated[
    Annotated[int, Field(ge=2)] | None,
    BeforeValidator(
        lambda folds: None if folds == "none" else folds, json_schema_input_type=int | Literal["none"] | None
    ),
    expecting("a whole number of 2 or more, or none"),
]
S = TypeVar("S", bound=Settings)


class Experiment(Settings):
    """How one data set is sampled, fitted and shown."""

    fractions: Annotated[list[Fraction], DISTINCT, NOT_EMPTY, AfterValidator(sorted)] = Field(
        default=[0.1, 0.3, 0.6], description="Shares of the training rows with side information."
    )
    repeats: Repeats = Field(default=5, description="Repeats of the cross-validation.")
    folds: Folds = Field(default=3, description="`none` clusters all rows and scores those without side information.")
    side_information: Kinds = Field(default="labels", description="`both` is pairs and the labels of their rows.")
    scaling: Scaling = Field(default="none", description="Fitted on the training fold.")
    hide_class: Word | None = Field(
        default=None, description="A class that gets no side information, or `each` in turn."
    )
    noise: Share = Field(default=0.0, description="The share of labels or pairs that are made wrong.")
    block_size: Count = Field(default=5, description="Repeats per job. It changes no result.")
    keep_metrics: bool = Field(
        default=True, description="Whether learned metrics stay in the cache. It changes no result."
    )
    show: Annotated[list[str], DISTINCT] = Field(default=[], description="Further tables and figures.")


class Overrides(Experiment):
    """The keys of a study that may differ between its data sets."""

    methods: Names | None = Field(default=None, description="Each as [learner+]clusterer.")
    compare_to: Annotated[Names | None, ONE_OR_MORE] = Field(default=None, description="By default the first method.")


class StudyEntry(Overrides):
    extends: str | None = Field(default=None, description="Another study, whose keys this one inherits.")
    title: Word | None = Field(default=None, description="The heading of the report.")
    datasets: Names | None = None
    optional_datasets: Annotated[list[str], DISTINCT] = Field(
        default=[], description="They join if `datasets:` defines them."
    )
    score: str | None = Field(default=None, description="What is tested: accuracy or, with pairs alone, f_measure.")
    overrides: dict[str, Overrides] = Field(default={}, description="Other values for single data sets.")

    def for_dataset(self, dataset: str) -> "StudyEntry":
        return _overlaid(self, self.overrides.get(dataset, Overrides()))


def inherit(name: str, own: Mapping[str, StudyEntry], built_in: Mapping[str, StudyEntry]) -> StudyEntry:
    """A study with the keys of those that it extends."""
    study = StudyEntry()
    for ancestor in reversed(_lineage(name, own, built_in)):
        study = _extended(study, ancestor)
    return study


def _lineage(name: str, own: Mapping[str, StudyEntry], built_in: Mapping[str, StudyEntry]) -> list[StudyEntry]:
    """The study, the one that it extends, and so on."""
    entries: list[StudyEntry] = []
    while True:
        is_own = name in own
        entry = own[name] if is_own else built_in[name]
        entries.append(entry)
        # One with a built-in name adjusts its namesake, unless it is complete in itself.
        adjusts = is_own and name in built_in and not (entry.datasets and entry.methods)
        parent = entry.extends or (name if adjusts else None)
        if parent is None:
            return entries
        if not is_own or (parent == name and name in built_in):
            own = {}  # a built-in study extends only built-in ones
        known = {**built_in, **own}
        if parent not in known:
            raise config_error(f"studies.{name}.extends", unknown_name("study", parent, known))
        if any(known[parent] is earlier for earlier in entries):
            raise config_error(f"studies.{name}.extends", f"'{parent}' extends itself. Remove one `extends`.")
        name = parent


def _extended(parent: StudyEntry, child: StudyEntry) -> StudyEntry:
    replaced = set(child.model_fields_set)
    if child.methods:
        replaced.add("compare_to")
    if child.datasets:
        replaced.add("optional_datasets")
    # What the child sets holds for every data set, so it outranks the parent's overrides.
    overrides = {
        dataset: _overlaid(parent.overrides.get(dataset, Overrides()), child.overrides.get(dataset), replaced)
        for dataset in parent.overrides | child.overrides
    }
    return _overlaid(parent, child, replaced).model_copy(update={"overrides": overrides})


def _overlaid(base: S, top: Settings | None, dropped: Collection[str] = ()) -> S:
    """The keys that `base` sets, less those `dropped`, with the keys that `top` sets."""
    values = {key: getattr(base, key) for key in base.model_fields_set if key not in dropped}
    if top is not None:
        values |= {key: getattr(top, key) for key in top.model_fields_set}
    return type(base).model_construct(**values)
