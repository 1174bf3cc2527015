"""Labels for the rows: from a column, a table keyed by id, a CLS file or gene sets."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from ssfcm.config.table import TableSettings
from ssfcm.io.keyed import read_keyed
from ssfcm.io.memory import InMemory
from ssfcm.io.names import folded, made_unique, repeated
from ssfcm.io.programs import id_index
from ssfcm.io.source import format_suffix, read_bytes, text_lines
from ssfcm.utils.arrays import Indices
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.side_information import no_label_marks

Labels = list[str | None]
REMOVED = "(removed)"  # in a later file it takes a label away, which a blank does not


def labels_of(
    ids: Sequence[str], cells: Sequence[str] | None, places: Indices | None, options: TableSettings, notes: list[str]
) -> Labels | None:
    """Those of the table's column (`cells`), and then of each file. A later label takes the place of an earlier one."""
    has_column = cells is not None
    sources = [] if cells is None else [tidy_labels(cells, options, notes)]
    for path in options.labels:
        if isinstance(path, InMemory) and isinstance(path.data, list) and places is not None:
            sources.append(tidy_labels([path.data[row] for row in places], options, notes))
        else:
            sources.append(read_labels(path, ids, options, notes, is_further=bool(sources)))
    if options.labels and not any(map(any, sources[has_column:])):
        raise InputError(f"{listing(options.labels)} labels none of the table's rows. Fill in some labels.")
    if has_column and not any(map(any, sources)):
        raise InputError(f"'{options.label_column}' holds no labels. Fill in some, or leave out --label-column.")
    if len(sources) < 2:
        return sources[0] if sources else None
    given = [list(filter(None, labels)) for labels in zip(*sources, strict=True)]
    if changed := [name for name, own in zip(ids, given, strict=True) if len(set(map(folded, own))) > 1]:
        notes.append(f"Labelled in two ways, of which the later counts: {listing(changed)}.")
    return tidy_labels([own[-1] if own and own[-1] != REMOVED else "" for own in given], options, notes)


def tidy_labels(cells: Sequence[str], options: TableSettings, notes: list[str]) -> Labels:
    """None for what means no label, and one spelling, the commonest, for each class."""
    counts = Counter(cells)
    stated = {folded(word) for item in options.missing_words for word in item.split(",")}
    absent = {cell for cell in counts if cell in ("", "NA") or folded(cell) in stated}
    if options.exact_labels:
        return [None if cell in absent else cell for cell in cells]
    remedy = "Give --exact-labels if it is a class, or else leave the label of those rows blank."
    absent |= no_label_marks(counts.keys() - absent, remedy)
    n_notes = len(notes)
    spelling = common_spellings([cell for cell in cells if cell not in absent], notes)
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
    index = id_index(names)
    entries = read_gmt(path, notes) if suffix == ".gmt" else read_keyed(path, index, names, column, notes, is_further)
    claims: dict[int, set[str]] = defaultdict(set)
    tidied = tidy_labels([label for _, label in entries], options, notes)
    for (name, _), label in zip(entries, tidied, strict=True):
        for row in index.find(name) if label is not None else ():
            claims[row % len(ids)].add(str(label))
    unknown = list(dict.fromkeys(name for name, _ in entries if not index.find(name)))
    if not claims and len(unknown) == len(dict(entries)):
        raise InputError(f"{path} labels none of the table's rows, whose ids begin {listing(ids, 4)}. Check the ids.")
    if unknown:
        notes.append(f"{path} has {len(unknown):,} ids that are not in the table: {listing(unknown, 30)}.")
    torn = [f"{ids[row]} ({' and '.join(sorted(own))})" for row, own in sorted(claims.items()) if len(own) > 1]
    if torn and suffix != ".gmt":
        raise InputError(f"{path} gives more than one label to {listing(torn)}. Keep one for each id.")
    if torn:
        notes.append(f"Left unlabelled, as members of several sets: {listing(torn)}.")
    return [min(claims[row]) if len(claims.get(row, ())) == 1 else None for row in range(len(ids))]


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
    by_appearance = dict(zip(seen, names, strict=False))
    are_names = set(map(folded, seen)) <= set(map(folded, names))
    readings = [{token: token for token in seen} if are_names else by_appearance]
    if all(token.isdecimal() for token in seen):
        # GenePattern counts the names from 0, and GSEA takes them in the order in which the numbers first appear.
        first = 0 if max(map(int, seen)) < len(names) else 1
        if all(0 <= int(token) - first < len(names) for token in seen):
            readings += [by_appearance, {token: names[int(token) - first] for token in seen}]
    if other := next((reading for reading in readings if reading != readings[0]), None):
        raise InputError(
            f"Programs read {path} in two ways: {_reading(readings[0])}; or {_reading(other)}. Write the classes' "
            "names in its third line, or give --labels a table of id and label."
        )
    if not are_names:
        notes.append(f"In {path}, {_reading(by_appearance)}.")
    return [readings[0][token] for token in tokens]


def _reading(meaning: dict[str, str]) -> str:
    return listing(f"{token} is {name}" for token, name in meaning.items())
