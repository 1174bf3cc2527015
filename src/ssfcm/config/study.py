"""The entries under `studies:`, and how one extends another."""

from collections.abc import Collection, Mapping
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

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
from ssfcm.config.method import ImportPath, Value
from ssfcm.utils.errors import unknown_name

MOST_REPEATS = 100_000
UNITS = ("per_class", "n_pairs", "fractions")  # the ways to say how much side information there is
_LEVELS = (DISTINCT, NOT_EMPTY, AfterValidator(sorted), ONE_OR_MORE)

Fraction = Annotated[float, Field(ge=0, le=1), expecting("a fraction from 0 to 1, such as 0.1 for 10%")]
Amount = Annotated[int, Field(ge=0), expecting("a whole number, at least 0")]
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


class SamplerEntry(Settings):
    """A user's own way to choose the labelled rows."""

    class_path: ImportPath = Field(alias="class", description="A class with `sample(X, y, counts, rng)`.")
    params: dict[str, Value] = Field(default={}, description="The arguments of its constructor.")


Sampler = Annotated[
    Literal["random", "easy", "active"] | SamplerEntry, expecting("random, easy, active, or {class: mylab.MySampler}")
]


class Experiment(Settings):
    """How one data set is sampled, fitted and shown."""

    fractions: Annotated[list[Fraction], *_LEVELS] | None = Field(
        default=[0.1, 0.3, 0.6], description="Shares of the training rows with side information."
    )
    per_class: Annotated[list[Amount], *_LEVELS] | None = Field(
        default=None, description="Labels a class, in place of `fractions`."
    )
    n_pairs: Annotated[list[Amount], *_LEVELS] | None = Field(
        default=None, description="Pairs drawn at random among all pairs of training rows, in place of `fractions`."
    )
    sampler: Sampler = Field(default="random", description="How the labelled rows are chosen.")
    n_clusters: Annotated[Count | Literal["auto"] | None, expecting("auto, or a whole number, at least 1")] = Field(
        default=None, description="What the clusterers are told. By default the number of classes."
    )
    repeats: Repeats = Field(default=5, description="Repeats of the cross-validation.")
    folds: Folds = Field(default=3, description="`none` clusters all rows and scores those without side information.")
    side_information: Kinds = Field(default="labels", description="`both` is pairs and the labels of their rows.")
    scaling: Scaling = Field(default="none", description="Fitted on the training fold.")
    hide_class: Word | None = Field(
        default=None, description="A class that gets no side information, `each` in turn, or a random `half`."
    )
    check_rows: Amount = Field(default=0, description="Rows for a simulated round of checking.")
    noise: Annotated[list[Share], *_LEVELS] = Field(
        default=[0.0], description="Shares of the labels or pairs that are made wrong."
    )
    block_size: Count = Field(default=5, description="Repeats per job. It changes no result.")
    keep_metrics: bool = Field(
        default=True, description="Whether learned metrics stay in the cache. It changes no result."
    )
    show: Annotated[list[str], DISTINCT] = Field(default=[], description="Further tables and figures.")

    @model_validator(mode="after")
    def _one_unit(self) -> Self:
        given = [unit for unit in UNITS if unit in self.model_fields_set and getattr(self, unit)]
        if len(given) > 1:
            raise ValueError(f"`{given[0]}` and `{given[1]}` both say how much the methods are told. Keep one.")
        return self

    @property
    def unit(self) -> str:
        return "per_class" if self.per_class else "n_pairs" if self.n_pairs else "fractions"

    @property
    def amounts(self) -> list[float]:
        """The amounts of side information, in that unit."""
        return list(self.per_class or self.n_pairs or self.fractions or ())


class Overrides(Experiment):
    """The keys of a study that may differ between its data sets."""

    methods: Names | None = Field(default=None, description="Each as [learner+]clusterer.")
    compare_to: Annotated[Names | None, ONE_OR_MORE] = Field(default=None, description="By default the first method.")


class StudyEntry(Overrides):
    extends: str | None = Field(default=None, description="Another study, whose keys this one inherits.")
    title: Word | None = Field(default=None, description="The heading of the report.")
    titles: dict[str, Word] = Field(default={}, description="Short titles for the report, by method.")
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
    if replaced.intersection(UNITS):
        replaced.update(UNITS)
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
    if top is not None and top.model_fields_set.intersection(UNITS):
        dropped = {*dropped, *UNITS}
    values = {key: getattr(base, key) for key in base.model_fields_set if key not in dropped}
    if top is not None:
        values |= {key: getattr(top, key) for key in top.model_fields_set}
    return type(base).model_construct(**values)
