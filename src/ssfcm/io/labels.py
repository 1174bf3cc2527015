"""Labels for the rows: from a column, a table keyed by id, a CLS file or gene sets."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from ssfcm.config.table import TableSettings
from ssfcm.io.cells import MISSING_WORDS
from ssfcm.io.keyed import read_keyed
from ssfcm.io.names import folded, made_unique, repeated
from ssfcm.io.programs import id_index
from ssfcm.io.source import format_suffix, read_bytes, text_lines
from ssfcm.utils.errors import Caution, InputError, listing
from ssfcm.utils.side_information import NO_LABEL_WORDS

Labels = list[str | None]
_NO_LABEL = {"", *MISSING_WORDS, *NO_LABEL_WORDS}


def tidy_labels(cells: Sequence[str], options: TableSettings, notes: list[str]) -> Labels:
    """None for a blank or a word for missing, and one spelling, the commonest, for each class."""
    counts = Counter(cells)
    absent = {folded(word) for item in options.missing_words for word in item.split(",")}
    if options.exact_labels:
        return [None if cell in ("", "NA") or folded(cell) in absent else cell for cell in cells]
    absent |= _NO_LABEL
    if "+" in counts:
        absent = absent - {"-"}  # a test's result, not a gap
    n_notes = len(notes)
    spelling = common_spellings([cell for cell in cells if folded(cell) not in absent], notes)
    name_of = {cell: spelling.get(cell) for cell in counts}
    if words := [f"'{cell}' ({counts[cell]})" for cell, name in name_of.items() if cell and name is None]:
        notes.append(f"Read as no label: {listing(words)}.")
    if len(notes) > n_notes:
        notes.append("--exact-labels takes each label as it was typed.")
    return [name_of[cell] for cell in cells]


def spelling_key(cell: str) -> str:
    return re.sub(r"^\+?(-?\d+)([.,]0+)?$", r"\1", folded(cell).removesuffix("."))


def common_spellings(cells: Sequence[str], notes: list[str]) -> dict[str, str]:
    """For each cell, the commonest of the spellings that differ only in case, spaces, a full stop or 1 against 1.0."""
    counts, spellings = Counter(cells), defaultdict(list)
    for cell in sorted(counts, key=lambda cell: (-counts[cell], len(cell.encode()))):
        spellings[spelling_key(cell)].append(cell)
    name_of: dict[str, str] = {}
    for key, variants in spellings.items():
        name = key if re.fullmatch(r"-?\d+[.,]0+", variants[0]) else " ".join(variants[0].split())
        name_of |= dict.fromkeys(variants, name)
        if len(variants) > 1:
            notes.append(f"Read alike, as '{name}': {listing(repr(variant) for variant in variants)}.")
    return name_of


def read_labels(path: str, ids: Sequence[str], options: TableSettings, notes: list[str], is_further: bool) -> Labels:
    """An id labels all rows that bear it, and `id (2)` the second. A file `is_further` if other labels precede it."""
    suffix, column = format_suffix(path), options.label_column
    if suffix in (".cls", ".gmt") and column is not None and not is_further:
        raise InputError(f"{path} has no columns to choose from. Give either --labels or --label-column.")
    if suffix == ".cls":
        return tidy_labels(_read_cls(path, len(ids), notes), options, notes)
    names = [*ids, *made_unique(ids)] if repeated(ids) else ids
    entries = read_gmt(path, notes) if suffix == ".gmt" else read_keyed(path, names, column, notes, is_further)
    index = id_index(names)
    claims: list[set[str]] = [set() for _ in ids]
    tidied = tidy_labels([label for _, label in entries], options, notes)
    for (name, _), label in zip(entries, tidied, strict=True):
        for row in index.find(name) if label is not None else ():
            claims[row % len(ids)].add(str(label))
    unknown = list(dict.fromkeys(name for name, _ in entries if not index.find(name)))
    if not any(claims) and len(unknown) == len(dict(entries)):
        raise InputError(f"{path} labels none of the table's rows, whose ids begin {listing(ids, 4)}. Check the ids.")
    if unknown:
        notes.append(f"{path} has {len(unknown):,} ids that are not in the table: {listing(unknown, 30)}.")
    torn = [f"{name} ({' and '.join(sorted(own))})" for name, own in zip(ids, claims, strict=True) if len(own) > 1]
    if torn and suffix != ".gmt":
        raise InputError(f"{path} gives more than one label to {listing(torn)}. Keep one for each id.")
    if torn:
        notes.append(f"Left unlabelled, as members of several sets: {listing(torn)}.")
    return [next(iter(own)) if len(own) == 1 else None for own in claims]


def _lines(path: str, notes: list[str]) -> list[str]:
    return [line.strip() for line in text_lines(path, read_bytes(path), None, notes) if line.strip()]


def read_gmt(path: str, notes: list[str]) -> list[tuple[str, str]]:
    """Each member of each gene set, with the set's name."""
    sets = [[cell.strip().strip('"') for cell in line.split("\t")] for line in _lines(path, notes)]
    if not any(len(cells) > 2 for cells in sets):
        raise InputError(f"{path} is not a GMT file: each line needs a name, a description and ids, split by tabs.")
    return [(member, cells[0]) for cells in sets for member in cells[2:] if member]


def _read_cls(path: str, n_rows: int, notes: list[str]) -> list[str]:
    lines = _lines(path, notes)
    counts = re.match(r"(\d+)\s+(\d+)\s+1\b", lines[0]) if lines else None
    if counts is None or len(lines) < 3 or not lines[1].startswith("#"):
        raise InputError(
            f"{path} is not a CLS file of classes, which has three lines: the numbers of samples and classes and a 1; "
            "a # and the class names; and a label for each sample."
        )
    names, tokens = lines[1][1:].split(), " ".join(lines[2:]).split()
    seen = list(dict.fromkeys(tokens))
    if len(tokens) != int(counts[1]) or not len(seen) <= len(names) == int(counts[2]):
        raise InputError(
            f"{path} announces {counts[1]} samples in {counts[2]} classes, but has {len(tokens)} labels of "
            f"{len(seen)} kinds and {len(names)} class names. Correct the file."
        )
    if len(tokens) != n_rows:
        raise InputError(
            f"{path} has {len(tokens)} labels, but the table has {n_rows} rows to cluster. A CLS file labels every "
            "sample in order; if the samples are the table's columns, give --transpose."
        )
    numbered = {str(number): name for number, name in enumerate(names)}
    by_appearance = dict(zip(seen, names, strict=False))
    if set(map(folded, seen)) <= set(map(folded, names)):
        meaning = {token: token for token in seen}
    else:
        meaning = numbered if set(seen) <= set(numbered) else by_appearance
        notes.append(f"In {path}, {_reading(meaning, seen)}.")
    if set(seen) <= set(numbered) and any(
        numbered[token] != by_appearance[token] or numbered[token] != meaning[token] for token in seen
    ):
        notes.append(
            Caution(
                f"{path} can be read in several ways. GenePattern counts names from 0 ({_reading(numbered, seen)}), "
                f"and GSEA takes them by first appearance ({_reading(by_appearance, seen)}). Here "
                f"{_reading(meaning, seen)}. To settle it, write the classes' names in the third line."
            )
        )
    return [meaning[token] for token in tokens]


def _reading(meaning: dict[str, str], tokens: list[str]) -> str:
    return listing(f"{token} is {meaning[token]}" for token in tokens)
