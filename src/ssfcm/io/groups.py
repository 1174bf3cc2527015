"""Rows that belong to one patient or animal, and rows of one batch."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ssfcm.io.labels import spelling_key
from ssfcm.io.names import folded, repeated
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.geometry import sq_distances
from ssfcm.utils.moments import Table, means_and_spreads, standardised
from ssfcm.utils.side_information import MISSING_WORDS, linked_groups

_REPLICATE_SUFFIX = re.compile(r"([\W_]+(\d{1,3}|[a-z]\d?)|[\W_]*rep(licate)?[\W_]*\d+|(?<=\d)[a-z])$", re.IGNORECASE)
_MOST_ROWS, _MOST_COLUMNS = 3000, 500  # that are searched for replicates
_LARGEST_GROUP = 20
_FEWEST_GROUPS = 8


def stated_groups(
    ids: Sequence[str], cells: Sequence[str] | None, column: str | None, pattern: str | None, notes: list[str]
) -> list[str] | None:
    """Each row's group, from a column's `cells` or else from the ids. A row without one is named after its id."""
    if cells is None and pattern is None and not repeated(ids):
        return None
    names = list(ids)
    if cells is not None:
        gaps = {cell for cell in set(cells) if folded(cell) in MISSING_WORDS}
        names = ["" if cell in gaps else cell for cell in _one_spelling(cells)]
    if pattern is not None:
        names = _matched_parts(names, pattern)
    if alone := [row_id for row_id, name in zip(ids, names, strict=True) if not name]:
        notes.append(f"These rows have no group, so each counts as its own: {listing(alone)}.")
    groups = [name or f"row {row_id}" for row_id, name in zip(ids, names, strict=True)]
    source = "--group-pattern" if pattern else "their ids" if cells is None else f"'{column}'"
    if len(set(groups)) == 1 < len(groups):
        raise InputError(
            f"By {source}, all rows are in one group, '{groups[0]}', so none could be held out. Name the column of "
            "patients or animals with --group-column, or give --group-column none."
        )
    notes.append(f"The rows form {len(set(groups)):,} groups by {source}. A group's rows are held out together.")
    return groups


def _matched_parts(names: list[str], pattern: str) -> list[str]:
    """What the pattern matches in each name or, if it has brackets, what those match."""
    matches = [re.search(pattern, name) for name in names]
    parts = ["" if match is None else " ".join(filter(None, match.groups())) or match[0] for match in matches]
    if len(set(parts) - {""}) < 2:
        raise InputError(
            f"--group-pattern '{pattern}' finds fewer than two groups in {listing(names, 4)}. It must match the part "
            "that names the group, as '^[^_]+' does in 309_1."
        )
    return parts


def stated_batches(ids: Sequence[str], cells: Sequence[str], notes: list[str]) -> list[str]:
    if blank := [row_id for row_id, cell in zip(ids, cells, strict=True) if not cell]:
        raise InputError(f"--batch-column is blank for {listing(blank)}. Name their batch, or drop them with --where.")
    batches = _one_spelling(cells)
    notes.append(f"Batches: {listing(f'{name} ({size:,})' for name, size in Counter(batches).items())}.")
    return batches


def _one_spelling(cells: Sequence[str]) -> list[str]:
    first: dict[str, str] = {}
    spelling = {cell: first.setdefault(spelling_key(cell), cell) for cell in dict.fromkeys(cells)}
    return [spelling[cell] for cell in cells]


def group_numbers(groups: Sequence[str] | None) -> Indices | None:
    return None if groups is None else pd.factorize(np.asarray(groups, dtype=object), sort=True)[0]


def replicates_warning(ids: Sequence[str], groups: Sequence[str]) -> str:
    largest = Counter(groups).most_common(1)[0][0]
    example = listing((row_id for row_id, group in zip(ids, groups, strict=True) if group == largest), 3)
    return (
        f"The rows look like replicates in {len(set(groups)):,} groups, such as {example}, and no group was given. "
        "Each such group is held out together, since a replicate would give its fellows' labels away. Say which rows "
        "belong together with --group-column or --group-pattern, or give --group-column none if all are independent."
    )


def likely_replicates(ids: Sequence[str], X: Table, n_classes: int) -> list[str] | None:
    """Groups that nobody stated: rows that lie together and share the stem of their ids, or form tight little sets."""
    n_rows = min(X.shape[0], _MOST_ROWS)  # the first rows, since a sample would part the replicates
    fewest = max(_FEWEST_GROUPS, 2 * n_classes)  # fewer groups may be the classes themselves
    if n_rows < 2 * fewest:
        return None
    stems = list(map(_stem, ids[:n_rows]))
    if n_rows < X.shape[0] and len(set(stems)) == n_rows:
        return None
    most_variable = np.argsort(-means_and_spreads(X[:n_rows])[1], kind="stable")[:_MOST_COLUMNS]
    points = standardised(X[:n_rows][:, most_variable])
    distances = sq_distances(points, points).T
    np.fill_diagonal(distances, np.inf)

    nearest_shares_stem = np.mean([stems[row] == stems[other] for row, other in enumerate(distances.argmin(axis=1))])
    if nearest_shares_stem >= 0.5 and len(set(stems := list(map(_stem, ids)))) >= fewest:
        return stems
    if n_rows < X.shape[0] or points.shape[1] < 5:
        return None
    if np.median([len(np.unique(column)) for column in points.T]) < 10:  # in so coarse a table, rows coincide by chance
        return None
    close = _close_rows(np.sqrt(distances))
    # The rows of a group of replicates all name the same set.
    whole = [size for members, size in Counter(close).items() if size == len(members)]
    if len(whole) < fewest or sum(whole) < 0.7 * n_rows:
        return None
    mutual = [(row, other) for row, members in enumerate(close) for other in members if row in close[other]]
    return [str(number) for number in linked_groups(n_rows, np.array(mutual))]


def _stem(name: str) -> str:
    return _REPLICATE_SUFFIX.sub("", name) or name


def _close_rows(distances: Matrix) -> list[frozenset[int]]:
    """For each row, itself and the rows before the widest gap in its sorted distances."""
    n_nearest = min(_LARGEST_GROUP, len(distances) // _FEWEST_GROUPS + 1)
    neighbours = np.argsort(distances, axis=1)[:, :n_nearest]
    nearest = np.take_along_axis(distances, neighbours, axis=1) + 1e-9
    n_close = (nearest[:, 1:] / nearest[:, :-1]).argmax(axis=1) + 1
    return [frozenset([row, *neighbours[row, :count].tolist()]) for row, count in enumerate(n_close)]
