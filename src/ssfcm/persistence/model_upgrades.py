"""Pure upgrades from each format of the model file to the next. They make no object, only the data for one.

A model is a dict of the fields of `Model`, with the clusterer's name and attributes. Its parts are `Record`s.
"""

import re
from typing import Any

import numpy as np
from scipy import sparse

from ssfcm.persistence.trees import Arrays, Record, checked_sparse, unflatten

Tree = dict[str, Any]
OPTIONS_OF_2 = "transpose id_column missing_words program layer repeated_ids missing min_range scale batch_column"


def upgraded(version: int, facts: Tree, arrays: Arrays) -> Tree:
    if version == 1:
        facts, arrays = _format_2(facts, arrays)
    if version <= 2:
        model = _format_3(facts, arrays)
    else:
        model = unflatten(facts["model"], arrays) | {"clusterer": facts["clusterer"]}
        model["attributes"] = unflatten(facts["attributes"], arrays)
    return _format_4(model) if version <= 3 else model


def _format_2(facts: Tree, arrays: Arrays) -> tuple[Tree, Arrays]:
    """With neutral values for the members that format 1 lacks."""
    names, n_kept = facts["cluster_names"], len(arrays["preparation.kept_"])
    classes = [name if facts["named_by_class"] and not re.fullmatch(r"new_\d+", name) else "" for name in names]
    neutral = {"cluster_classes": classes, "keeps_form": False, "counts": None, "categories": {}, "lowest": None}
    empty = {"preparation.scatter_": np.zeros(n_kept), "preparation.loadings_": np.empty((0, n_kept))}
    return neutral | facts, {"distance_quantiles": np.empty(0), **empty, **arrays}


def _format_3(facts: Tree, arrays: Arrays) -> Tree:
    """From flat arrays to a tree of steps."""
    stored = {name.removeprefix("clusterer."): value for name, value in arrays.items() if name.startswith("clusterer.")}
    components: Any = arrays.get("components")
    if "components.data" in arrays:
        data, indices, indptr = (arrays[f"components.{part}"] for part in ("data", "indices", "indptr"))
        components = checked_sparse(data, indices, indptr, (len(indptr) - 1, len(arrays["preparation.kept_"])))
    scale = None
    if "scale.centre" in arrays:
        scale = Record("column scale", centre=arrays["scale.centre"], spread=arrays["scale.spread"])
    categories = [Record("one-hot", name=name, levels=levels) for name, levels in facts["categories"].items()]
    return {
        "options": {name: value for name, value in facts["options"].items() if name in OPTIONS_OF_2.split()},
        "sources": dict(facts["columns"]),
        "encoding": Record("encoding", values=_value_steps(facts), categories=categories),
        "preparation": _column_steps(facts, arrays),
        "components": components,
        "scale": scale,
        "centres": arrays["centres"],
        "typicality": _typicality(arrays["distance_quantiles"], arrays["outlier_limit"]),
        "sureness": None,
        "attributes": facts["clusterer_values"] | stored,
    } | {name: facts[name] for name in ("cluster_names", "cluster_classes", "named_by_class", "clusterer")}


def _value_steps(facts: Tree) -> Record:
    options, steps = facts["options"], []
    if counts := facts["counts"]:
        vectors = {name: np.array(counts[name]) for name in ("trend", "reference", "sizes")}
        are_rows = not len(counts["sizes"])
        steps.append(Record("count normaliser", samples_are_rows=are_rows, total=counts["total"], **vectors))
    if limits := {name: options[name] for name in ("floor", "ceiling") if options[name] is not None}:
        steps.append(Record("clip", **limits))
    if options["log"] is not None:
        steps.append(Record("log", base=options["log"], offset=options["log_offset"] or 0))
    if rule := {"low": "all", "auto": "conditions or runs"}.get(options["missing"]):
        steps.append(Record("undetected", rule=rule, lowest=np.nan if facts["lowest"] is None else facts["lowest"]))
    return Record("chain", steps=steps)


def _column_steps(facts: Tree, arrays: Arrays) -> Record:
    names = ("kept", "fill", "scatter", "centre", "spread", "loadings")
    kept, fill, scatter, centre, spread, loadings = (arrays[f"preparation.{name}_"] for name in names)
    steps = [Record("most variable", kept=kept, centres=fill, spreads=scatter)]
    if not facts["keeps_form"]:
        steps += [Record("dense"), Record("gap filler", centres=fill, spreads=scatter, loadings=loadings)]
    return Record("chain", steps=[*steps, Record("column scale", centre=centre, spread=spread)])


def _format_4(model: Tree) -> Tree:
    """The threshold of the calls moves to the model, and each release's GuidedFCM takes the one form of today's."""
    model, attributes = dict(model), model["attributes"]
    curve = model.pop("sureness") or attributes.get("sureness_")
    model["fdr_curve"] = curve and Record("fdr curve", **curve)
    if model["clusterer"] == "guided":
        if "model_" in attributes:
            guided = _guided_0_3(attributes["model_"])
        elif "model_preparation_columns_" in attributes:
            guided = _guided_0_2(attributes)
        else:
            guided = _guided_0_1(attributes)
        kept = ("classes_", "feature_weights_", "n_features_in_")
        model["attributes"] = {name: attributes[name] for name in kept} | {"model_": guided, "encoder_": None}
    return model


def _network(
    metric: list[Any], centres: Any, sq_radii: Any, profile: str, coefficients: Any, intercepts: Any
) -> Record:
    fields = {"sq_radii": sq_radii, "profile": profile, "coefficients": coefficients, "intercepts": intercepts}
    return Record("network", metric=metric, centres=centres, **fields)


def _student(metric: list[Any], centres: Any, sq_radii: Any, log_weights: Any, exponent: Any) -> Record:
    return _network(metric, centres, sq_radii, "student", exponent * np.eye(len(centres)), log_weights)


def _constant(n_features: int, values: Any) -> Record:
    return _network([np.empty((n_features, 0))], np.empty((0, 0)), 1.0, "square", np.empty((0, len(values))), values)


def _term(network: Record, weight: float = 1, cap: float = np.inf) -> Record:
    return Record("term", network=network, weight=float(weight), cap=cap)


def _typicality(quantiles: Any, limit: Any) -> Record:
    return Record("typicality", quantiles=quantiles, limit=float(limit))


def _guided(terms: list[Record], owners: Any, **parts: Any) -> Record:
    plain = {"n_clusters": int(owners.max()) + 1, "credences": np.ones(len(owners)), "supports": []}
    return Record("guided model", terms=terms, owners=owners, **plain | parts)


def _guided_0_3(old: Record) -> Record:
    """A density, a kernel on the labelled rows, and the sizes. The kernel also gave the support."""
    prototypes, kernel, log_sizes = (old["distances"][name] for name in ("prototypes", "kernel", "log_sizes"))
    metric, centres = [prototypes["metric"]], old["centres"]
    networks = [
        _student(**prototypes | {"metric": metric}),
        _network(metric, kernel["anchors"], kernel["width"] ** 2, "laplace", kernel["coefficients"], 0.0),
        _constant(len(old["columns"]), log_sizes),
    ]
    least, reach = old["likeness"]["least_support"], old["likeness"]["reach"]
    clip = 3 * np.sqrt(len(centres["plain_scales"]) + 100)
    return _guided(
        [_term(network, weight) for network, weight in zip(networks, old["weights"], strict=True)],
        np.arange(len(log_sizes)),
        supports=[Record("support", network=networks[1], least=least, reach=reach)] if np.isfinite(least) else [],
        centres=Record("guided centres", **centres | {"metric": [centres["metric"]], "clip": clip}),
        **{name: old[name] for name in ("columns", "preparation", "credences", "typicality", "profiles", "axes")},
    )


def _guided_0_2(old: Tree) -> Record:
    """A mixture of Student t clusters, whose labelled classes shared out their part by four weighted distances."""

    def parts(owner: str, names: str) -> Tree:
        return {name: old[f"model_{owner}_{name}_"] for name in names.split()}

    def student(owner: str, n_kept: int | None = None) -> Record:
        metric, centres, sq_radii, log_weights, exponent = parts(
            owner, "metric centres sq_radii log_weights exponent"
        ).values()
        return _student([metric], centres[:n_kept], sq_radii[:n_kept], log_weights[:n_kept], exponent)

    columns, loadings = parts("preparation", "columns loadings").values()
    n_features = len(columns)
    steps = [
        Record("arcsinh scaling", **parts("preparation", "locations spreads means factors")),
        Record("gap filler", centres=np.zeros(n_features), spreads=np.ones(n_features), loadings=loadings),
    ]
    if "model_batches_names_" in old:
        steps.insert(0, _batch_shift_0_2(**parts("batches", "names shifts scales landmarks")))
    class_terms = []
    if "model_classes_log_shares_" in old:
        log_shares, identity = old["model_classes_log_shares_"], sparse.eye_array(n_features, format="csr")
        slopes, offsets = parts("classes_linear", "coefficients intercepts").values()
        features, scales, landmarks, coefficients, intercepts = parts(
            "classes_kernel", "features scales landmarks coefficients intercepts"
        ).values()
        networks = [
            student("classes_principal", len(log_shares)),
            student("classes_relevant", len(log_shares)),
            # z.b is -|z - b|**2 / 2 + |b|**2 / 2, but for a term that all the classes share.
            _network([identity], slopes.T, 2.0, "square", np.eye(len(offsets)), offsets + (slopes**2).sum(axis=0) / 2),
            _network([identity[:, features] * scales], landmarks, 1.0, "gauss", coefficients, intercepts),
            _constant(n_features, log_shares),
        ]
        class_terms = list(map(_term, networks, old["model_weights_"], [10, 10, np.inf, np.inf, np.inf]))
    metric, learned, sq_radii = parts("typicality_learned", "metric centres sq_radii").values()
    plain_scales, plain = parts("typicality_plain", "scales centres").values()
    centres = {"learned": learned, "sq_radii": sq_radii, "plain_scales": plain_scales, "plain": plain, "clip": np.inf}
    return _guided(
        [_term(student("clusters"))],
        np.arange(len(old["classes_"])),
        columns=columns,
        preparation=Record("chain", steps=steps),
        centres=Record("guided centres", metric=[metric], **centres),
        typicality=list(map(_typicality, old["model_typicality_quantiles_"].T, old["model_typicality_limits_"])),
        class_terms=tuple(class_terms),
    )


def _batch_shift_0_2(names: Any, shifts: Any, scales: Any, landmarks: Any) -> Record:
    """Every pair of mutual neighbours counted, and a shift was taken at its full length."""
    spreads = np.divide(1, scales, out=np.zeros(len(scales)), where=scales > 0)
    fields = {"shifts": shifts * scales, "means": 0 * scales, "spreads": spreads, "landmarks": landmarks * scales}
    return Record("batch shift", names=names.tolist(), share_of_pairs=1.0, cost_of_length=0.0, **fields)


def _guided_0_1(old: Tree) -> Record:
    """Several prototypes for a cluster, in scaled features that were stretched along a few axes."""
    n_features, axes = len(old["feature_scales_"]), old["axes_"]
    zeros, ones, identity = np.zeros(n_features), np.ones(n_features), sparse.eye_array(n_features)
    # I + axes.T @ (stretches - 1) @ axes, in factors that are never dense and square.
    metric = [
        sparse.diags_array(old["feature_scales_"]) @ sparse.hstack([identity, axes.T * (old["axis_stretches_"] - 1)]),
        sparse.vstack([identity, axes]),
    ]
    locations, spreads = old["feature_locations_"], old["feature_spreads_"]
    linear = (old["prototypes_"] - locations) / spreads
    learned, sq_radii = np.arcsinh(linear) @ metric[0] @ metric[1], old["prototype_radii_"] ** 2
    scaling = Record("arcsinh scaling", locations=locations, spreads=spreads, means=zeros, factors=ones)
    plain = {"plain_scales": old["plain_scales_"], "plain": linear * old["plain_scales_"], "clip": np.inf}
    return _guided(
        [_term(_student(metric, learned, sq_radii, old["prototype_log_weights_"], 1 / (old["m_"] - 1)))],
        old["prototype_clusters_"],
        columns=np.arange(n_features),
        preparation=Record("chain", steps=[scaling]),
        centres=Record("guided centres", metric=metric, learned=learned, sq_radii=sq_radii, **plain),
        typicality=[_typicality(np.empty(0), limit) for limit in old["outlier_limits_"]],
    )
