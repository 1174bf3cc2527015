"""The bytes of a file and their text, and how large a file and its table may be."""

import io
import math
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes
from xopen import xopen

from ssfcm.utils.errors import InputError
from ssfcm.utils.moments import MAX_CELLS

MAX_BYTES = 2**30
MAX_ENTRIES = 500_000_000  # that a sparse matrix stores
UNMARKED_UTF16 = ["utf_16_le", "utf_16_be"]
# Left to choose among all the encodings that it knows, the detector takes Windows-1252 for one of its neighbours.
ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_32", *UNMARKED_UTF16]


def format_suffix(path: str) -> str:
    """The extension that tells the format, in lower case: `.gct` for `a.GCT.gz`."""
    name = Path(path.lower())
    return Path(name.stem).suffix if name.suffix in (".gz", ".bz2", ".xz", ".zst") else name.suffix


def read_bytes(path: str) -> bytes:
    """The content of a file or pipe, decompressed if it is gzip, bzip2, xz or Zstandard."""
    try:
        check_bytes(path, Path(path).stat().st_size)
        with open(path, "rb") as file:
            stored = file.read(MAX_BYTES + 1)  # a pipe has no size to check beforehand
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    check_bytes(path, len(stored))
    content = io.BytesIO()
    try:
        # Given no name, xopen goes by the content. Extensions often lie.
        with xopen(io.BytesIO(stored), "rb", threads=0) as stream:
            while block := stream.read(2**22):
                content.write(block)
                check_bytes(path, content.tell())
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each decompressor has error classes of its own
        raise InputError(f"{path} is damaged or cut short ({error}). Copy or download it again.") from error
    return content.getvalue()


def text_lines(path: str, data: bytes, encoding: str | None, notes: list[str]) -> io.TextIOWrapper:
    """The text, with every kind of line end turned into a line feed. A byte-order mark overrules `encoding`."""
    # The detector scores a reading by how much it looks like prose, which tables do not. So no score rules one out,
    # and among the readings that could be a table, UTF-8 and then Windows-1252 come first.
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    match = min(filter(_could_be_a_table, matches), key=_preference, default=None)
    if match is not None and (match.bom or not encoding):
        encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
        if encoding == "cp1252":
            notes.append(f"{path} is not UTF-8 and was read as Windows-1252; --encoding names another.")
    try:
        if encoding and "\0" not in data.decode(encoding):
            return io.TextIOWrapper(io.BytesIO(data), encoding=encoding, newline=None)
    except LookupError as error:
        raise InputError(f"Unknown encoding '{encoding}'. Give --encoding a name such as cp1250.") from error
    except UnicodeError:
        pass
    raise InputError(
        f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}, nor a workbook, Parquet or h5ad file. "
        "It may be damaged or hold NUL characters. Save it as CSV, or name its encoding with --encoding."
    )


def _could_be_a_table(match: CharsetMatch) -> bool:
    """Read in the wrong width, text either holds NUL characters or loses its line ends."""
    text = str(match)
    return "\0" not in text and (match.encoding not in UNMARKED_UTF16 or "\n" in text or "\r" in text)


def _preference(match: CharsetMatch) -> tuple[bool, ...]:
    return not match.bom, match.encoding != "utf_8", match.encoding != "cp1252"


def check_entries(source: str, n_entries: int) -> None:
    if n_entries > MAX_ENTRIES:
        raise InputError(
            f"{source} holds {n_entries:,} values other than 0, over the limit of {MAX_ENTRIES:,}. "
            "Save only the cells and genes that you need."
        )


def check_bytes(source: str, n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise InputError(
            f"{source} is larger than the limit of {MAX_BYTES / 2**30:g} GiB, counted after decompression. "
            "Save only the rows and columns that you need."
        )


def check_cells(source: str, n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"{source} spans at least {n_rows:,} rows and {n_columns:,} columns, over the limit of "
            f"{MAX_CELLS:,} cells. Save only the rows and columns that you need."
        )
