"""Files that are whole or absent, archives that carry a format version, and CSV cells that stay text."""

import json
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray

from ssfcm.utils.errors import InputError

_HEADER = "header"


class DamagedFileError(InputError):
    """A file that we wrote no longer reads back."""


@contextmanager
def written_whole(path: str | Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only when the block ends without an error."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # a failed write does not name its file
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with written_whole(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_archive(path: str | Path, kind: str, version: int, facts: Any, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Write an .npz file without pickle: `arrays`, and a JSON header of its kind, format version and `facts`."""
    header = json.dumps({"kind": kind, "format_version": version, "facts": facts})
    members: dict[str, Any] = {_HEADER: np.frombuffer(header.encode(), dtype=np.uint8), **arrays}
    # `np.savez_compressed` has no faster level, and its own gains little more on measurements.
    with written_whole(path) as partial, ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in members.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asanyarray(array), allow_pickle=False)


def read_archive(path: str | Path, kind: str, version: int) -> tuple[Any, dict[str, NDArray[Any]]]:
    """The facts and arrays of `write_archive`, each checked against its CRC. `version` is the newest that we read."""
    return read_versioned(path, kind, version)[1:]


def read_versioned(path: str | Path, kind: str, version: int) -> tuple[int, Any, dict[str, NDArray[Any]]]:
    """The same, after the file's own format version."""
    with open(path, "rb") as file:
        try:
            with ZipFile(file) as members:
                if members.testzip() is not None:
                    raise BadZipFile("a checksum does not match")
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                arrays = {name: archive[name] for name in archive.files}
            header = json.loads(arrays.pop(_HEADER).tobytes())
            found_kind, found_version, facts = header["kind"], int(header["format_version"]), header["facts"]
        except (BadZipFile, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError, zlib.error) as error:
            raise DamagedFileError(
                f"{path} is damaged, or is not an ssfcm {kind} file ({error}). Restore it or make it again."
            ) from error
    if found_kind != kind:
        raise InputError(f"{path} is an ssfcm {found_kind} file, but a {kind} file is needed here.")
    if found_version > version:
        raise InputError(
            f"{path} has format version {found_version}, and this ssfcm reads up to {version}. Upgrade ssfcm."
        )
    return found_version, facts, arrays


_FORMULA = re.compile(r"[=@\t\r]|[-+](?!(\d*\.?\d+([eE][-+]?\d+)?)?$)")  # a signed number or a bare sign is none


def as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell
