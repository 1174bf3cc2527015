"""Which clusters there are: the labelled classes, and any others."""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState
from scipy.stats import binom

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.correlation import CorrelationSearch
from ssfcm.clustering.guided.geometry import one_hot
from ssfcm.clustering.guided.mixture import Mixture, Supervision, describe_partition, no_supervision
from ssfcm.clustering.guided.novelty import find_novel_rows
from ssfcm.clustering.guided.search import Search
from ssfcm.clustering.guided.selection import (
    FEWEST_ROWS,
    Trial,
    best_trial,
    evidence_table,
    information_criterion,
    pair_evidence,
    try_numbers,
)
from ssfcm.clustering.guided.table import PreparedTable
from ssfcm.clustering.starts import distinct_rows

MIDST = 0.9  # the share of a cluster's rows, nearest its centre, that make its midst
SKEW, SKEW_P = 8.0, 1e-6  # a class is underlabelled if it has this many times fewer labels than its share


class Partition(NamedTuple):
    memberships: Matrix  # (n, k); a row that is all zero is yet to be placed
    selection: dict[str, Vector]  # the numbers of clusters that were tried, if the fit chose one


def labels_are_scarce(known: Supervision) -> bool:
    """Whether the classes have under two labelled rows each: too few to place them without a search."""
    return len(known.labelled) < 2 * known.n_classes


def labels_are_lopsided(known: Supervision) -> bool:
    """Whether a class has so few of the labels that, if it is in fact large, only a search would show it."""
    n_labels = np.bincount(known.codes[known.labelled])
    return bool(SKEW * n_labels.min() < n_labels.sum() / 2 and n_labels.min() < FEWEST_ROWS)


def underlabelled_classes(memberships: Matrix, known: Supervision) -> Indices:
    """The classes that hold a far larger share of the unlabelled rows than of the labels, and not by chance."""
    n_labels = np.bincount(known.codes[known.labelled], minlength=known.n_classes)
    n_members = memberships[known.codes < 0, : known.n_classes].sum(axis=0)
    shares = n_members / max(n_members.sum(), 1)
    is_far_short = SKEW * n_labels < shares * n_labels.sum()
    return np.flatnonzero(is_far_short & (binom.cdf(n_labels, n_labels.sum(), shares) < SKEW_P))


def keeps_to_k_means(table: PreparedTable, known: Supervision) -> bool:
    """Whether the table is wide and nothing is known. EM would then spend its clusters on degrees of noisiness."""
    return table.is_wide and known.is_empty


def find_partition(table: PreparedTable, known: Supervision, n_clusters: int | None, rng: RandomState) -> Partition:
    """With `n_clusters=None`, choose the number. All features count alike: labels cannot say where others differ."""
    if n_clusters == known.n_classes and not labels_are_scarce(known) and not labels_are_lopsided(known):
        return Partition(one_hot(known.codes, known.n_classes), {})
    search = (
        CorrelationSearch(table, known, rng) if keeps_to_k_means(table, known) else Search(table.principal, known, rng)
    )
    if n_clusters is not None:
        fewer = search.best(n_clusters - 1, n_starts=2) if n_clusters > max(known.n_classes, 1) else None
        best = search.best(n_clusters, fewer)
        if table.is_wide and known.has_only_pairs:
            best = _or_by_correlation(best, table, known, rng)
        return Partition(best.memberships, {})
    if known.n_classes and not labels_are_scarce(known):
        trials = _trials_beyond_classes(search, table.is_wide)
    else:
        trials = try_numbers(search, _count_distinct(table.Z))
    return Partition(best_trial(trials).mixture.memberships, evidence_table(search, trials))


def _or_by_correlation(mixture: Mixture, table: PreparedTable, known: Supervision, rng: RandomState) -> Mixture:
    """The mixture, or the clusters that no pairs would have given, if those predict the pairs better."""
    unpaired = CorrelationSearch(table, no_supervision(len(table.Z)), rng).best(len(mixture.sizes))
    rival = describe_partition(table.principal, known, unpaired.memberships)
    return max(mixture, rival, key=lambda candidate: pair_evidence(candidate, known))


def _trials_beyond_classes(search: Search, is_wide: bool) -> list[Trial]:
    """The classes alone, and with each number of clusters that was tried among the novel rows."""
    space, known = search.space, search.known
    classes_alone = search.best(known.n_classes)
    is_novel = np.zeros(len(known.codes), dtype=bool)
    if not _explains_the_lack_of_labels(classes_alone, known) and len(known.codes) - len(known.labelled) >= FEWEST_ROWS:
        is_novel = find_novel_rows(space, known, is_wide)
    if not is_novel.any():
        return [Trial(classes_alone, information_criterion(classes_alone, known))]

    novel = np.flatnonzero(is_novel)
    among_novel = Search(space.of_rows(novel), no_supervision(len(novel)), search.rng)
    trials = [Trial(classes_alone, np.inf)]
    for mixture, criterion in try_numbers(among_novel, _count_distinct(space.points[novel])):
        codes = known.codes.copy()
        codes[novel] = known.n_classes + mixture.memberships.argmax(axis=1)
        start = one_hot(codes, known.n_classes + len(mixture.sizes))
        trials.append(Trial(describe_partition(space, known, start), criterion))
    return trials


def _explains_the_lack_of_labels(mixture: Mixture, known: Supervision) -> bool:
    """Whether a class is large, though it has few labels, and those few lie in its midst: then it is no new class."""
    sq = mixture.clusters.sq_distances(mixture.space.points)
    for code in underlabelled_classes(mixture.memberships, known):
        is_nearer = sq[:, code] < np.median(sq[known.codes == code, code])
        if np.average(is_nearer, weights=mixture.memberships[:, code]) < MIDST:
            return True
    return False


def _count_distinct(rows: Matrix) -> int:
    return len(distinct_rows(rows, range(len(rows)), len(rows)))


def telling_clusters(memberships: Matrix, known: Supervision) -> Indices:
    """The cluster of each row that feature relevance is judged on, and -1 for the others.

    A labelled class speaks through its labels alone, or the features would only confirm the fit's own guesses.
    """
    nearest = np.where(memberships.any(axis=1), memberships.argmax(axis=1), -1)
    if labels_are_scarce(known) or len(underlabelled_classes(memberships, known)):
        return nearest
    return np.where(nearest >= known.n_classes, nearest, known.codes)
