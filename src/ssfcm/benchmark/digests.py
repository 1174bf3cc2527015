"""Digests of settings, files and code. They name the cached files, so a result can only be found by what made it."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import distributions
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any, NamedTuple

from ssfcm.utils.registry import defining_path

# Their versions enter every digest, in place of their source.
NUMERIC_PACKAGES = {"numpy": "numpy", "scipy": "scipy", "sklearn": "scikit-learn", "numba": "numba"}
# These only find code and change no result: a new line in the table of methods must not rerun the others.
_NOT_HASHED = {"ssfcm.utils.registry", __name__}
_SITE_FOLDERS = {"site-packages", "dist-packages"}


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:12]


def file_checksum(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


ENVIRONMENT = f"environment {digest(sys.prefix)}"  # a stamp's first line: which Python's libraries made the files


def listed_files(stamp: Path) -> dict[str, str]:
    """The files that a stamp lists, from its own folder, each with its checksum."""
    lines = stamp.read_text(encoding="utf-8", errors="replace").splitlines()
    return dict(line.partition("\t")[::2] for line in lines if not line.startswith("environment "))


def is_intact(stamp: Path) -> bool:
    """Whether the stamp is there, and its files are as its job left them."""
    return stamp.is_file() and all(
        (stamp.parent / name).is_file() and file_checksum(stamp.parent / name) == checksum
        for name, checksum in listed_files(stamp).items()
    )


class SourceFile(NamedTuple):
    path: Path
    checksum: str


def code_digest(files: Mapping[str, SourceFile]) -> str:
    return digest({name: file.checksum for name, file in files.items()})


def code_files(script: Path | None, class_paths: Iterable[str] = ()) -> dict[str, SourceFile]:
    """By module name: a script, the modules that define these classes, and all they import of our or users' code.

    Imports are followed within a module's own package, into ssfcm, and into anything that is not installed.
    """
    files, pending = {}, [("__main__", script)] if script else []
    for path in class_paths:
        package = path.partition(".")[0]
        pending += [(name, file) for name in _with_parents(path) if (file := _followed_file(name, package))]
    while pending:
        name, file = pending.pop()
        if name not in files:
            checksum, imported = _read_module(name, file)
            files[name] = SourceFile(file, checksum)
            pending += imported
    return files


@cache
def _read_module(name: str, file: Path) -> tuple[str, list[tuple[str, Path]]]:
    source = file.read_bytes()
    package = name if file.name == "__init__.py" else name.rpartition(".")[0]
    names = {parent for imported in _imported_names(source, package) for parent in _with_parents(imported)}
    found = [(other, path) for other in names if (path := _followed_file(other, name.partition(".")[0]))]
    return hashlib.sha256(source).hexdigest(), found


def _imported_names(source: bytes, package: str) -> Iterator[str]:
    try:
        statements: list[Any] = list(ast.parse(source).body)
    except (SyntaxError, ValueError):
        return  # a compiled module, or an error that importing will report better
    while statements:
        node = statements.pop()
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            statements += getattr(node, field, [])


def _with_parents(path: str) -> list[str]:
    parts = defining_path(path).split(".")
    first = 2 if parts[0] == "ssfcm" else 1
    return [".".join(parts[:length]) for length in range(first, len(parts) + 1)]


def _followed_file(name: str, importer: str) -> Path | None:
    top = name.partition(".")[0]
    if name in _NOT_HASHED or top in NUMERIC_PACKAGES or top in sys.stdlib_module_names:
        return None
    if top not in (importer, "ssfcm") and _is_installed(top):
        return None
    return _source_file(name)[0]


@cache
def _is_installed(top: str) -> bool:
    """Whether an installer put this package where it is. `pip --target` may put it in any folder."""
    file, folders = _source_file(top)
    places = [Path(folder) for folder in folders] or filter(None, [file])
    return any(place.parent.name in _SITE_FOLDERS or place.name in _recorded_in(place.parent) for place in places)


@cache
def _recorded_in(folder: Path) -> set[str]:
    records = (found.read_text("RECORD") or "" for found in distributions(path=[str(folder)]))
    return {line.partition(",")[0].partition("/")[0] for record in records for line in record.splitlines()}


@cache
def _source_file(name: str) -> tuple[Path | None, list[str]]:
    """Where a module and its submodules are, found without importing anything."""
    parent = name.rpartition(".")[0]
    if not parent:
        spec = find_spec(name)
    else:
        # By its last part alone: a namespace package's full name would be looked up among the imported modules.
        folders = _source_file(parent)[1]
        spec = PathFinder.find_spec(name.rpartition(".")[2], folders) if folders else None
    if spec is None:
        return None, []
    file = Path(spec.origin) if spec.has_location and spec.origin else None
    return file, list(spec.submodule_search_locations or [])
