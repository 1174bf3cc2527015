"""Which clusters there are: the known classes, and any others. A cluster without labels gets rows that stand in."""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from ssfcm.clustering.guided.evidence import FEWEST_MEMBERS, label_by_evidence
from ssfcm.clustering.guided.novelty import find_new_clusters
from ssfcm.clustering.guided.priors import in_no_class, log_priors, with_labels
from ssfcm.clustering.guided.sample import Sample, without_replicates
from ssfcm.clustering.guided.search import TRIAL_STEPS, Count, Search, best_count
from ssfcm.clustering.guided.space import PreparedRows
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import FEWEST_ROWS, one_hot
from ssfcm.utils.side_information import SideInformation


class Partition(NamedTuple):
    start: Matrix  # memberships (n, k); a row that is all zero is yet to be placed
    codes: Indices  # the labels, and the rows that stand in for those that a cluster lacks
    credences: Vector  # the probability that each cluster is one kind of row
    selection: dict[str, Vector]  # the numbers of clusters that were tried, if the fit chose one


def find_partition(
    rows: PreparedRows, sample: Sample, n_new: int | None, rng: RandomState
) -> tuple[Partition, SideInformation, Indices]:
    """The classes and `n_new` further clusters or, for None, as many as there seem to be.

    It also returns what is known of the classes that are present, and their codes.
    """
    side, present = label_by_evidence(rows, sample.side)
    n_rows, n_new = len(rows.Z), n_new if len(present) or n_new else None
    # Replicates would pass for evidence of a cluster, so they wait.
    kept = without_replicates(rows.principal.points, sample.groups, side.codes) if n_new is None else np.arange(n_rows)
    found = _partition(rows if len(kept) == n_rows else rows.of_rows(kept), side.take(kept), n_new, rng)
    found = found if n_new is not None else _with_others(found, side.take(kept))
    start, codes = np.zeros((n_rows, found.start.shape[1])), side.codes.copy()
    start[kept], codes[kept] = found.start, found.codes
    return found._replace(start=start, codes=codes), side, present


def _partition(rows: PreparedRows, side: SideInformation, n_new: int | None, rng: RandomState) -> Partition:
    search, n_classes = Search(rows, side, rng), len(side.classes)
    n_labels = np.bincount(side.codes[side.labelled])
    is_scant = n_labels.sum() < max(2 * n_classes, 1)  # too few for any part of the table to lack them
    if n_new is None and (is_scant or n_classes == 1):  # beside one class, all the rest would lack labels as one
        counts = search.try_numbers()
        memberships = best_count(counts).mixture.memberships
        if is_scant or memberships.shape[1] > 1:
            return _of_search(memberships, side, search.evidence_table(counts))
    if n_new:
        memberships = search.best(n_classes + n_new).memberships
        # The user vouches for these clusters, so they get as many labels for their size as the classes have.
        return _of_search(memberships, side, {}, n_labels.sum() / max(memberships[:, :n_classes].sum(), 1))

    start = one_hot(side.codes, n_classes)
    if n_labels.min() < 3:  # one or two labels may well be odd ones
        start = search.best(n_classes).memberships
    chosen = search.fit(start, TRIAL_STEPS)
    codes = _with_stand_ins(side.codes, chosen.memberships, _underlabelled(chosen.memberships, side.codes))
    if n_new is not None:
        return Partition(start, codes, np.ones(n_classes), {})

    log_prior = log_priors(side, n_classes)
    is_explained = log_prior[:, :-1].max(axis=1) > log_prior[:, -1]
    found, of_new = find_new_clusters(rows, codes, n_classes, is_explained, rng)
    counts = []
    if len(of_new):
        counts, start = [Count(chosen, np.inf)], one_hot(found, n_classes + len(of_new))
        chosen = search.fit(start, 1)
    selection = search.evidence_table([*counts, Count(chosen, search.criterion(chosen))])
    partition = _of_search(start, with_labels(side, codes, n_classes), selection)
    return partition._replace(credences=np.append(np.ones(n_classes), of_new))


def _of_search(memberships: Matrix, side: SideInformation, selection: dict[str, Vector], rate: float = 0) -> Partition:
    n_classes, n_clusters = len(side.classes), memberships.shape[1]
    new = np.arange(n_classes, n_clusters if n_classes else 0)  # without classes, the clusters need no labels
    codes = _with_stand_ins(side.codes, memberships, new, rate)
    return Partition(memberships, codes, np.ones(n_clusters), selection)


def _with_stand_ins(codes: Indices, memberships: Matrix, clusters: Indices, rate: float = 0) -> Indices:
    """Label these clusters' rows, by default at half the table's rate, so that true labels win where the two meet."""
    codes, rate = codes.copy(), rate or np.mean(codes >= 0) / 2
    for cluster in clusters:
        members = np.flatnonzero((memberships[:, cluster] > 0.5) & (codes < 0))
        n_labels = max(round(rate * len(members)), FEWEST_ROWS)
        codes[members[:n_labels]] = cluster  # the rows are in no telling order
    return codes


def _underlabelled(memberships: Matrix, codes: Indices) -> Indices:
    """The classes with under an eighth of their due share of the labels. They would lose their rows to the others."""
    n_labels, n_members = np.bincount(codes[codes >= 0]), memberships[codes < 0].sum(axis=0)
    return np.flatnonzero(8 * (n_labels + 1) < n_members / max(n_members.sum(), 1) * n_labels.sum())


def _with_others(found: Partition, side: SideInformation) -> Partition:
    """Rows of no class label the new cluster that holds them. Those that none holds make one more, of no one kind."""
    is_other, n_classes, n_clusters = in_no_class(side), len(side.classes), found.start.shape[1]
    clusters = found.start.argmax(axis=1)
    codes = np.where(is_other, np.where(clusters >= n_classes, clusters, n_clusters), found.codes)
    if (codes == n_clusters).sum() < FEWEST_MEMBERS:  # so few are left to the background
        return found._replace(codes=np.where(codes == n_clusters, -1, codes))
    start = np.column_stack([found.start * (codes != n_clusters)[:, None], codes == n_clusters])
    return Partition(start, codes, np.append(found.credences, 0), found.selection)
