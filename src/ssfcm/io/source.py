"""The bytes of a file and their text, and how large a file and its table may be."""

import io
import json
from pathlib import Path
from typing import IO

from xopen import xopen

from ssfcm.utils.errors import InputError
from ssfcm.utils.machine import memory_limit
from ssfcm.utils.moments import MAX_CELLS

MAX_BYTES = 2**30
MAX_ENTRIES = 500_000_000  # that a sparse matrix stores
# A little under the peak memory of an analysis, so that no table that fits is refused.
_BASE_BYTES, _BYTES_PER_BYTE = 300_000_000, 2
_BYTES_PER_ROW, _BYTES_PER_CELL, _BYTES_PER_ENTRY = 800, 12, 14


def format_suffix(path: str) -> str:
    """The extension that tells the format, in lower case: `.gct` for `a.GCT.gz`."""
    name = Path(path.lower())
    return Path(name.stem).suffix if name.suffix in (".gz", ".bz2", ".xz", ".zst") else name.suffix


def read_bytes(path: str) -> bytes:
    """The content of a file or pipe, decompressed if it is gzip, bzip2, xz or Zstandard."""
    try:
        check_bytes(path, Path(path).stat().st_size)
        with open(path, "rb") as file:
            stored = io.BytesIO(file.read() if Path(path).is_file() else _within_limit(path, file))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    try:
        with xopen(stored, "rb", threads=0) as stream:  # given no name, it goes by the content: extensions often lie
            return stored.getvalue() if stream is stored else _within_limit(path, stream)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each decompressor has error classes of its own
        raise InputError(f"{path} is damaged or cut short ({error}). Copy or download it again.") from error


def _within_limit(path: str, stream: IO[bytes]) -> bytes:
    """Read in blocks, since `read(MAX_BYTES)` would reserve that much memory for a file of any size."""
    content = io.BytesIO()
    while block := stream.read(2**22):
        content.write(block)
        check_bytes(path, content.tell())
    return content.getvalue()


def text_lines(path: str, data: bytes, encoding: str | None, notes: list[str]) -> io.TextIOWrapper:
    """The text, with every kind of line end turned into a line feed. A byte-order mark overrules `encoding`."""
    # Detectors of prose take a table in Windows-1252 for one of its neighbours, so only Unicode is detected.
    shown = json.detect_encoding(data)
    is_marked = shown in ("utf-8-sig", "utf-16", "utf-32")
    for candidate in [shown] if is_marked else [encoding] if encoding else [shown, "cp1252"]:
        try:
            text = data.decode(candidate)
        except LookupError as error:
            raise InputError(f"Unknown encoding '{encoding}'. Give --encoding a name such as cp1250.") from error
        except UnicodeError:
            continue
        if "\0" not in text:
            if candidate == "cp1252" != encoding:
                notes.append(f"{path} is not UTF-8 and was read as Windows-1252; --encoding names another.")
            return io.TextIOWrapper(io.BytesIO(data), encoding=candidate, newline=None)
    raise InputError(
        f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}, nor a workbook, Parquet, FCS or h5ad "
        "file. It may be damaged or hold NUL characters. Save it as CSV, or name its encoding with --encoding."
    )


def check_entries(source: str, n_entries: int) -> None:
    size, needed = f"{source} holds {n_entries:,} values other than 0", _BYTES_PER_ENTRY * n_entries
    _check_size(size, n_entries > MAX_ENTRIES, f"{MAX_ENTRIES:,}", needed, "cells and genes")


def check_bytes(source: str, n_bytes: int) -> None:
    size = f"{source} has at least {n_bytes:,} bytes after decompression"
    _check_size(size, n_bytes > MAX_BYTES, f"{MAX_BYTES / 2**30:g} GiB", _BYTES_PER_BYTE * n_bytes)


def check_cells(source: str, n_rows: int, n_columns: int) -> None:
    is_over, needed = n_rows * n_columns > MAX_CELLS, n_rows * (_BYTES_PER_ROW + _BYTES_PER_CELL * n_columns)
    if is_over or _BASE_BYTES + needed > memory_limit():  # readers ask after every row
        size = f"{source} spans at least {n_rows:,} rows and {n_columns:,} columns"
        _check_size(size, is_over, f"{MAX_CELLS:,} cells", needed)


def _check_size(size: str, is_over: bool, limit: str, n_bytes: int, parts: str = "rows and columns") -> None:
    needed, fix = _BASE_BYTES + n_bytes, f"Save only the {parts} that you need"
    need = f"It would need about {needed / 2**30:,.1f} GiB of memory"
    if is_over:
        raise InputError(f"{size}, over the limit of {limit}. {need}. {fix}.")
    if needed > memory_limit():
        raise InputError(
            f"{size}. {need}, and ssfcm can have {memory_limit() / 2**30:,.1f} GiB here. {fix}, or give it more."
        )
