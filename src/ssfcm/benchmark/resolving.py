"""From a study's entry in the config to the study itself, with every default filled in and every name checked."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ssfcm.benchmark.study import Design, MethodFacts, Study
from ssfcm.config.base import config_error
from ssfcm.config.root import Config, built_in_config
from ssfcm.config.study import Experiment, StudyEntry, inherit
from ssfcm.data.catalogue import DATASETS
from ssfcm.methods.resolving import MethodNames, NamedMethod, Part
from ssfcm.model_selection.scores import SCORES
from ssfcm.report.study.contents import SECTION_FIGURES
from ssfcm.utils.errors import InputError, unknown_name
from ssfcm.utils.registry import CLUSTERERS, LEARNERS

_KINDS = {path: kind for kind, path in (LEARNERS | CLUSTERERS).items()}


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where in the config a fault lies."""
    try:
        yield
    except InputError as error:
        raise config_error(place, str(error)) from error


def resolve_study(name: str, config: Config, names: MethodNames) -> Study:
    entry, place = inherit(name, config.studies, built_in_config().studies), f"studies.{name}"
    if entry.datasets is None:
        raise config_error(place, "Add the key 'datasets'.")
    known = [*config.datasets, *DATASETS]
    for dataset in entry.datasets:
        if dataset not in known:
            hint = " Your own go under `datasets:`."
            raise config_error(f"{place}.datasets", unknown_name("data set", dataset, known) + hint)
    for dataset in config.studies[name].overrides if name in config.studies else ():
        if dataset not in [*entry.datasets, *entry.optional_datasets]:
            raise config_error(f"{place}.overrides", unknown_name("data set", dataset, entry.datasets))

    designs, facts = {}, {}
    for dataset in [*(extra for extra in entry.optional_datasets if extra in known), *entry.datasets]:
        designs[dataset], facts[dataset] = _resolve_design(entry.for_dataset(dataset), names, place)
    methods = dict.fromkeys(method for design in designs.values() for method in design.methods)
    for method in config.studies[name].titles if name in config.studies else ():
        if method not in methods:
            raise config_error(f"{place}.titles", unknown_name("method", method, methods))
    if len({design.unit for design in designs.values()}) > 1:
        raise config_error(
            f"{place}.overrides", "All data sets of a study need the same one of fractions, per_class and n_pairs."
        )
    return Study(
        name=name,
        title=entry.title or name,
        score=_resolve_score(entry.score, list(designs.values()), f"{place}.score"),
        absent_datasets=[extra for extra in entry.optional_datasets if extra not in known],
        datasets=designs,
        seed=config.seed,
        tables={dataset: table for dataset, table in config.datasets.items() if dataset in designs},
        method_facts=facts,
    )


def _resolve_score(score: str | None, designs: list[Design], place: str) -> str:
    pairs_alone = any(design.side_information == "pairs" for design in designs)
    score = score or ("f_measure" if pairs_alone else "accuracy")
    if score not in SCORES:
        raise config_error(place, unknown_name("score", score, SCORES))
    if pairs_alone and SCORES[score].of != "clusters":
        raise config_error(place, f"Pairs name no class, so {score} is undefined. Use f_measure, ari or nmi.")
    return score


def _resolve_design(entry: StudyEntry, names: MethodNames, place: str) -> tuple[Design, dict[str, MethodFacts]]:
    if entry.methods is None:
        raise config_error(place, "Add the key 'methods'.")
    with located(f"{place}.methods"):
        variants = {listed: names.expand(listed) for listed in entry.methods}
    methods = {method.name: method for of_name in variants.values() for method in of_name}
    baselines = []
    for baseline in entry.compare_to or list(methods)[:1]:
        if baseline not in methods | variants:
            hint = " A baseline must be among the study's `methods`."
            raise config_error(f"{place}.compare_to", unknown_name("method", baseline, methods) + hint)
        baselines += [baseline] if baseline in methods else [method.name for method in variants[baseline]]
    for section in entry.show:
        if section not in SECTION_FIGURES:
            raise config_error(f"{place}.show", unknown_name("table or figure", section, SECTION_FIGURES))
    design = Design(
        **{key: getattr(entry, key) for key in Experiment.model_fields} | _resolve_amounts(entry, place),
        methods={name: method.method for name, method in methods.items()},
        compare_to=baselines,
    )
    facts = {name: _facts(method) for name, method in methods.items()}
    for name in facts.keys() & entry.titles.keys():
        facts[name] = facts[name].model_copy(update={"title": entry.titles[name]})
    named: dict[str, str] = {}
    for name, about in facts.items():
        if named.setdefault(about.title or name, name) != name:
            both = f"'{named[about.title or name]}' and '{name}' would both be called '{about.title or name}'"
            raise config_error(f"{place}.methods", f"{both}. Give each a `title` of its own.")
    for family in {about.family for about in facts.values()} - {
        about.family for about in facts.values() if about.is_ranked
    }:
        first = next(name for name, about in facts.items() if about.family == family)  # only some variants are listed
        facts[first] = facts[first].model_copy(update={"is_ranked": True})
    return design, facts


def _resolve_amounts(entry: StudyEntry, place: str) -> dict[str, Any]:
    """The one unit of the amounts, and the kind of side information that goes with it."""
    kinds = entry.side_information
    if entry.n_pairs and "side_information" not in entry.model_fields_set:
        kinds = "pairs"
    if not entry.amounts:
        raise config_error(place, "Give `fractions`, `per_class` or `n_pairs`.")
    if entry.n_pairs and kinds == "labels":
        raise config_error(place, "`n_pairs` draws pairs. Remove `side_information: labels`, or use `per_class`.")
    if kinds != "labels" and (entry.per_class or entry.sampler != "random"):
        key = "per_class" if entry.per_class else "sampler"
        raise config_error(place, f"`{key}` is about labels, and this study draws pairs. Remove it, or use labels.")
    if entry.check_rows and (entry.folds or kinds != "labels" or 0 in entry.amounts):
        raise config_error(place, "`check_rows` checks the calls on a whole table. Give `folds: none`, and labels.")
    return {"side_information": kinds, "fractions": entry.fractions if entry.unit == "fractions" else None}


def _facts(method: NamedMethod) -> MethodFacts:
    clusterer_kind, params = _kind(method.clusterer), method.clusterer.step.params
    swept = {f"{_stem(part)}.{key}": value for part in method.parts for key, value in part.swept.items()}
    has_title = any(part.title != part.name for part in method.parts)
    return MethodFacts(
        clusterer=method.clusterer.name,
        learner_kind=_kind(method.learner) if method.learner else "",
        clusterer_kind=clusterer_kind,
        distance=str(params.get("distance", "euclidean")) if clusterer_kind == "ssfcm" else "",
        random_start=params.get("init") == "random",
        learns_metric=method.learner is not None or clusterer_kind in ("ssfc", "ssfc_auto", "guided", "mpck_means"),
        title=" + ".join(part.title for part in method.parts) if has_title else None,
        is_own=any(part.is_own for part in method.parts),
        family="+".join(map(_stem, method.parts)) if swept else None,
        family_title=" + ".join(part.title.partition(" [")[0] for part in method.parts)
        if swept and has_title
        else None,
        swept=swept,
        is_ranked=all(part.is_ranked for part in method.parts),
    )


def _stem(part: Part) -> str:
    return part.name.partition("[")[0]


def _kind(part: Part) -> str:
    kind = _KINDS.get(part.step.class_path, _stem(part))
    return f"{kind}_shrunk" if part.step.shrink else kind
