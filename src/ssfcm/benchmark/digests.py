"""Digests of settings, files and code. They end the wildcards, so a cached file is found only by what made it."""

import hashlib
import json
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_NUMERIC_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba")
_IMPORT_LINE = re.compile(rb"^\s*(?:from\s+(\w+)|import\s+([^#\n]+))", re.MULTILINE)


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:10]


def named(name: str, *settings: object) -> str:
    """A wildcard: a name that is safe in a path, and a digest of all that it stands for."""
    return re.sub(r"[^\w+.=-]", "_", name)[:100] + f"-{digest(*settings)}"


def checksums(paths: Iterable[str | Path]) -> dict[str, str]:
    found = {}
    for path in paths:
        with open(path, "rb") as file:
            found[str(path)] = hashlib.file_digest(file, "sha256").hexdigest()
    return found


@cache
def library_digest(*left_out: str) -> str:
    """Of ssfcm's source without these packages, and of the versions of the numeric libraries."""
    parts = [part for part in sorted(_PACKAGE.iterdir()) if part.name not in ("_workflow", *left_out)]
    files = [
        path for part in parts for path in sorted(part.rglob("*")) if path.suffix in (".py", ".html", ".css", ".js")
    ]
    return digest(list(checksums(files).values()), [version(name) for name in _NUMERIC_LIBRARIES])


def plugin_files(class_path: str) -> dict[str, Path]:
    """The source of a user's class, by relative name: its module or package, and the user's others that it imports."""
    files: dict[str, Path] = {}
    top = class_path.partition(".")[0]
    pending, seen = [top], {"ssfcm", "sklearn", *sys.stdlib_module_names}
    while pending:
        name = pending.pop()
        spec = find_spec(name) if name not in seen and name.isidentifier() else None
        seen.add(name)
        places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
        for place in map(Path, filter(None, places)):
            if name == top or not _is_installed(place):
                for file in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
                    files[file.relative_to(place.parent).as_posix()] = file
                    pending += _imported_names(file)
    return dict(sorted(files.items()))


def _is_installed(place: Path) -> bool:
    """Installers leave their records beside a package, wherever they put it."""
    return any(place.parent.glob("*.dist-info")) or place.parent.name == "dist-packages"


def _imported_names(file: Path) -> list[str]:
    lines = (b"".join(match).decode("utf-8", "replace") for match in _IMPORT_LINE.findall(file.read_bytes()))
    return [re.split(r"\W", module.strip())[0] for line in lines for module in line.split(",")]
