"""The bytes of a file, decompressed within the size limit, and their encoding."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from pathlib import Path
from typing import Any

from ssfcm.data.reading.limits import MAX_BYTES, check_bytes
from ssfcm.errors import InputError

_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh91AY": bz2.open, b"\xfd7zXZ": lzma.open}
# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


def format_suffix(path: str) -> str:
    """The extension that tells the format, in lower case: `.gct` for `a.GCT.gz`."""
    name = Path(path.lower())
    return Path(name.stem).suffix if name.suffix in (".gz", ".bz2", ".xz") else name.suffix


def read_bytes(path: str) -> bytes:
    try:
        check_bytes(path, Path(path).stat().st_size)
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)  # a pipe has no size to check beforehand
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    check_bytes(path, len(data))
    opener = next((opener for magic, opener in _OPENERS.items() if data.startswith(magic)), None)
    if opener is None:
        return data
    try:
        with opener(io.BytesIO(data)) as stream:
            size = 0
            while block := stream.read(2**22):  # measure first, so that refusing a huge file takes no memory
                size += len(block)
                check_bytes(path, size)
            stream.seek(0)
            return stream.read()
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Copy or download it again.") from error


def text_lines(path: str, data: bytes, encoding: str | None, notes: list[str]) -> io.TextIOWrapper:
    """The text, with every kind of line end turned into a line feed."""
    marked = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    stated = marked or encoding or _unmarked_utf16(data[:2000])
    for candidate in [stated] if stated else ["utf-8", "cp1252"]:
        try:
            is_text = "\0" not in data.decode(candidate)
        except UnicodeError:
            continue
        except LookupError as error:
            raise InputError(f"Unknown encoding '{candidate}'. Give --encoding a name such as cp1250.") from error
        if is_text:
            if candidate == "cp1252" and not stated:
                notes.append(f"{path} is not UTF-8 and was read as Windows-1252; --encoding names another.")
            return io.TextIOWrapper(io.BytesIO(data), encoding=candidate, newline=None)
    raise InputError(
        f"{path} is not text in {stated or 'UTF-8, UTF-16 or Windows-1252'}, nor a workbook, Parquet or h5ad file. "
        "It may be damaged or hold NUL characters. Save it as CSV, or name its encoding with --encoding."
    )


def _unmarked_utf16(start: bytes) -> str | None:
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 4 and min(even, odd) < len(start) / 20:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None
