"""Which clusters there are: the labelled classes, and any others."""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.correlation import CorrelationSearch
from ssfcm.clustering.guided.geometry import one_hot
from ssfcm.clustering.guided.mixture import Supervision, describe_partition, no_supervision
from ssfcm.clustering.guided.novelty import find_novel_rows
from ssfcm.clustering.guided.search import Search
from ssfcm.clustering.guided.selection import (
    FEWEST_ROWS,
    Trial,
    best_trial,
    evidence_table,
    information_criterion,
    try_numbers,
)
from ssfcm.clustering.guided.table import PreparedTable
from ssfcm.clustering.starts import distinct_rows


class Partition(NamedTuple):
    memberships: Matrix  # (n, k); a row that is all zero is yet to be placed
    selection: dict[str, Vector]  # the numbers of clusters that were tried, if the fit chose one


def labels_are_scarce(known: Supervision) -> bool:
    """Whether the classes have under two labelled rows each: too few to place them without a search."""
    return len(known.labelled) < 2 * known.n_classes


def keeps_to_k_means(table: PreparedTable, known: Supervision) -> bool:
    """Whether the table is wide and nothing is known. EM would then spend its clusters on degrees of noisiness."""
    return table.is_wide and known.is_empty


def find_partition(
    table: PreparedTable, known: Supervision, n_clusters: int | None, rows_per_group: float, rng: RandomState
) -> Partition:
    """With `n_clusters=None`, choose the number. All features count alike: labels cannot say where others differ."""
    if n_clusters == known.n_classes and not labels_are_scarce(known):
        return Partition(one_hot(known.codes, known.n_classes), {})
    search = (
        CorrelationSearch(table, known, rng) if keeps_to_k_means(table, known) else Search(table.principal, known, rng)
    )
    if n_clusters is not None:
        fewer = search.best(n_clusters - 1, n_starts=2) if n_clusters > max(known.n_classes, 1) else None
        return Partition(search.best(n_clusters, fewer).memberships, {})
    if known.n_classes and not labels_are_scarce(known):
        trials = _trials_beyond_classes(search, rows_per_group)
    else:
        trials = try_numbers(search, _count_distinct(table.Z), rows_per_group)
    return Partition(best_trial(trials).mixture.memberships, evidence_table(search, trials))


def _trials_beyond_classes(search: Search, rows_per_group: float) -> list[Trial]:
    """The classes alone, and with each number of clusters that was tried among the novel rows."""
    space, known = search.space, search.known
    classes_alone = search.best(known.n_classes)
    is_novel = np.zeros(len(known.codes), dtype=bool)
    if len(known.codes) - len(known.labelled) >= FEWEST_ROWS:
        is_novel = find_novel_rows(space, known, rows_per_group)
    if not is_novel.any():
        return [Trial(classes_alone, information_criterion(classes_alone, known))]

    novel = np.flatnonzero(is_novel)
    among_novel = Search(space.of_rows(novel), no_supervision(len(novel)), search.rng)
    trials = [Trial(classes_alone, np.inf)]
    for mixture, criterion in try_numbers(among_novel, _count_distinct(space.points[novel]), rows_per_group):
        codes = known.codes.copy()
        codes[novel] = known.n_classes + mixture.memberships.argmax(axis=1)
        start = one_hot(codes, known.n_classes + len(mixture.sizes))
        trials.append(Trial(describe_partition(space, known, start), criterion))
    return trials


def _count_distinct(rows: Matrix) -> int:
    return len(distinct_rows(rows, range(len(rows)), len(rows)))


def telling_clusters(memberships: Matrix, known: Supervision) -> Indices:
    """The cluster of each row that feature relevance is judged on, and -1 for the others.

    A labelled class speaks through its labels alone, or the features would only confirm the fit's own guesses.
    """
    nearest = memberships.argmax(axis=1)
    if labels_are_scarce(known):
        return nearest
    return np.where(nearest >= known.n_classes, nearest, known.codes)
