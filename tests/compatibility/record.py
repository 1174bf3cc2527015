"""Record what a release offers and stores: `/path/to/release/python tests/compatibility/record.py FOLDER`.

FOLDER holds a config and its tables. The release runs it, and its results and `interface.json` stay there.
"""

import inspect
import json
import re
import shutil
import subprocess
import sys
import warnings
from importlib import import_module
from pathlib import Path

import numpy as np
import yaml

import ssfcm
from ssfcm.cli.main import main
from ssfcm.cli.workflow import workflow_root
from ssfcm.registry import CLUSTERERS, LEARNERS


def arguments(function):
    parameters = inspect.signature(function).parameters.values()
    named = (p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL) and p.name != "self")
    return [[p.name, p.kind is p.KEYWORD_ONLY, None if p.default is p.empty else repr(p.default)] for p in named]


def described(path):
    module, _, name = path.rpartition(".")
    estimator_class = getattr(import_module(module), name)
    if not hasattr(estimator_class, "fit"):
        return {"calls": {}, "attributes": []}
    y = np.arange(45) % 3
    X = np.random.default_rng(0).normal(size=(45, 4)) + 4 * y[:, None]
    estimator = estimator_class(**({"n_clusters": 3} if "n_clusters" in _names(estimator_class) else {}))
    with warnings.catch_warnings(action="ignore"):
        estimator.fit(X, y)
    methods = [name for name in dir(estimator_class) if name[0] != "_" and not name.endswith("_request")]
    own = [name for name in methods if getattr(getattr(estimator_class, name), "__module__", "").startswith("ssfcm")]
    return {
        "calls": {"__init__": arguments(estimator_class)} | {name: arguments(getattr(estimator, name)) for name in own},
        "attributes": [name for name in dir(estimator) if name.endswith("_") and name[0] != "_"],
    }


def _names(function):
    return inspect.signature(function).parameters


def config_keys(schema, root, path=""):
    """Every key that the schema allows, as a dotted path in which * is a name of the user's."""
    if "$ref" in schema:
        yield from config_keys(root["$defs"][schema["$ref"].rpartition("/")[2]], root, path)
    for key, part in schema.get("properties", {}).items():
        yield f"{path}{key}"
        yield from config_keys(part, root, f"{path}{key}.")
    for part in (schema.get("additionalProperties"), *schema.get("patternProperties", {}).values()):
        if isinstance(part, dict):
            yield from config_keys(part, root, f"{path}*.")
    for part in (*schema.get("allOf", []), *schema.get("anyOf", []), *schema.get("oneOf", [])):
        yield from config_keys(part, root, path)


def interface():
    schema = yaml.safe_load((workflow_root() / "workflow/schemas/config.schema.yaml").read_text())
    paths = [*(f"ssfcm.{name}" for name in ssfcm.__all__), *LEARNERS.values(), *CLUSTERERS.values()]
    paths += ["ssfcm.clustering.kmeans.SeededKMeans"]
    return {
        "classes": {path: described(path) for path in paths},
        "flags": {
            name: sorted(flag for option in command.params for flag in option.opts + option.secondary_opts)
            for name, command in main.commands.items()
        },
        "config_keys": sorted(set(config_keys(schema, schema))),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    subprocess.run([sys.executable, "-m", "ssfcm", "run", "all", "--cores", "1"], cwd=folder, check=True)
    results = folder / "results"
    drawn = [path for path in results.glob("[!_]*/**/*") if path.suffix in (".png", ".pdf", ".html")]
    found = interface() | {"drawn": sorted(str(path.relative_to(results)) for path in drawn)}
    manual = "".join(path.read_text() for path in workflow_root().glob("docs/*.md"))
    for path, facts in found["classes"].items():  # only the attributes that the manual or a docstring names
        module, _, name = path.rpartition(".")
        words = re.findall(r"\w+", manual + (getattr(import_module(module), name).__doc__ or ""))
        facts["attributes"] = sorted({"n_features_in_", *words}.intersection(facts["attributes"]))
    (folder / "interface.json").write_text(json.dumps(found, separators=(",", ":")) + "\n")
    for path in (folder / ".snakemake", *results.glob("_*"), *results.glob("*/figures")):
        shutil.rmtree(path)
    for path in results.glob("*/report.html"):
        path.unlink()
